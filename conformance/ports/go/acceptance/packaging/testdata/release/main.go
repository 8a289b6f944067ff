// A program that uses all of the API of the first release. Do not adapt it to a
// change in the library: it stands for programs that nobody will adapt.
package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"tailseal"
)

var (
	verify func(io.Reader) (tailseal.Verdict, error)            = tailseal.Verify
	open   func(io.Writer, io.Reader) (tailseal.Verdict, error) = tailseal.Open
	seal   func(io.Writer, io.Reader) error                     = tailseal.Seal
)

// These compile only while the names are constants, and the limit has no type.
const (
	limit    uint32 = tailseal.MaxBodySize
	verdicts        = tailseal.Intact + " " + tailseal.Truncated + " " + tailseal.Altered + " " +
		tailseal.Unsealed + " " + tailseal.Unsupported
)

func main() {
	fmt.Println(limit, verdicts)
	fmt.Println(tailseal.ErrTooLarge)

	var sealed strings.Builder
	fmt.Println(seal(&sealed, strings.NewReader("Do not publish.\n")))
	message := sealed.String()
	fmt.Print(message)

	for _, input := range []string{message, message[:40], message + "x", "hello", "TAILSEAL/2"} {
		fmt.Println(verify(strings.NewReader(input)))
		fmt.Println(open(os.Stdout, strings.NewReader(input)))
	}
}
