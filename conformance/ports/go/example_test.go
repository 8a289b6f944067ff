// The examples are in the package itself, not in tailseal_test. There they
// would import example.com/tailseal, and "go mod tidy", which follows the
// imports of tests, would fail in projects that know this module as "tailseal".

package tailseal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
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

func ExampleSplit() {
	whole := []byte(strings.Repeat("Do not publish.\n", 100))
	parts, err := Split(whole, 1000)
	if err != nil {
		fmt.Println(err)
		return
	}
	joined, err := Join(parts)
	fmt.Println(len(parts), "parts make", len(joined), "bytes;", err)
	// Output: 3 parts make 1600 bytes; <nil>
}

func ExampleJoinError() {
	parts, _ := SplitString(strings.Repeat("Do not publish.\n", 100), 1000)

	_, err := JoinStrings([]string{parts[0], parts[1][:500]})
	var failed *JoinError
	if errors.As(err, &failed) {
		fmt.Println("send again:", failed.Missing)
		fmt.Println("damaged:", failed.Faults)
	}
	// Output:
	// send again: [2 to 3]
	// damaged: [input 2: message is truncated: 472 of 869 bytes arrived]
}

func ExampleStreamWriter() {
	var pipe bytes.Buffer
	send := func() error {
		stream := NewStreamWriter(&pipe)
		defer stream.Close() // never marks the stream as whole
		if _, err := io.WriteString(stream, "Do not publish.\n"); err != nil {
			return err
		}
		return stream.Finish()
	}
	fmt.Println(send())

	data, err := io.ReadAll(NewStreamReader(&pipe))
	fmt.Printf("%q %v\n", data, err)
	// Output:
	// <nil>
	// "Do not publish.\n" <nil>
}

func ExampleWriteStream() {
	var pipe bytes.Buffer
	err := WriteStream(&pipe, func(stream io.Writer) error {
		fmt.Fprint(stream, "Publish it")
		return errors.New("the producer died")
	})
	fmt.Println(err)

	data, err := io.ReadAll(NewStreamReader(&pipe))
	fmt.Printf("%q %v\n", data, err)
	// Output:
	// the producer died
	// "Publish it" stream is truncated after 10 bytes: missing frames: 2 onwards
}

// messageQueue keeps each frame as a message of its own.
type messageQueue []string

func (q *messageQueue) Write(frame []byte) (int, error) {
	*q = append(*q, string(frame))
	return len(frame), nil
}

func ExampleStreamReceiver() {
	var queue messageQueue
	_ = WriteStream(&queue, func(stream io.Writer) error {
		fmt.Fprint(stream, "Do not ")
		fmt.Fprint(stream, "publish.")
		return nil
	})

	var receiver StreamReceiver
	for _, message := range []string{queue[1], queue[2], queue[0]} {
		data, err := receiver.ReceiveString(message)
		if err != nil {
			fmt.Println("bad message:", err)
		}
		fmt.Printf("%q %s, missing %v\n", data, receiver.Verdict(), receiver.Missing())
	}
	// Output:
	// "" truncated, missing [1 3 onwards]
	// "" truncated, missing [1]
	// "Do not publish." intact, missing []
}
