// The examples are in the package itself, not in tailseal_test. There they
// would import example.com/tailseal, and "go mod tidy", which follows the
// imports of tests, would fail in projects that know this module as "tailseal".

package tailseal

import (
	"errors"
	"fmt"
	"strings"
)

func ExampleSealString() {
	fmt.Print(SealString("Do not publish.\n"))
	// Output:
	// TAILSEAL/1 BEGIN bytes=16
	//
	// Do not publish.
	//
	// TAILSEAL/1 END bytes=16 sha256=1b6fe5a4ac0aa4b97a0a99f0b04937daf292060472fe48d2e0475c290b996d75
}

func ExampleOpenString() {
	message := SealString("Do not publish.")
	fmt.Println(OpenString(message))

	_, err := OpenString(message[:33])
	fmt.Println(errors.Is(err, ErrTruncated), err)
	// Output:
	// Do not publish. <nil>
	// true message is truncated: 6 of 15 bytes arrived
}

func ExampleEnvelopeError() {
	_, err := OpenBytes([]byte("TAILSEAL/1 BEGIN bytes=16\n\nDo not"))
	var damage *EnvelopeError
	if errors.As(err, &damage) {
		fmt.Println(damage.Verdict, damage.DeclaredBytes, damage.ReceivedBytes)
	}
	// Output: truncated 16 6
}

func ExampleInspect() {
	report, err := Inspect(strings.NewReader("Do not publish."))
	if err != nil {
		fmt.Println("could not read:", err)
		return
	}
	fmt.Println(report.Verdict)
	// Output: unsealed
}
