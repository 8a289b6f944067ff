// Command tailseal verifies, opens or seals standard input.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"example.com/tailseal"
)

const (
	exitFailure = 1
	exitUsage   = 2
	retryDelay  = time.Millisecond
)

var exitCodes = map[tailseal.Verdict]int{
	tailseal.Intact:      0,
	tailseal.Truncated:   20,
	tailseal.Altered:     21,
	tailseal.Unsealed:    22,
	tailseal.Unsupported: 23,
}

func main() {
	// A closed pipe must be a write error, not death by signal.
	signal.Ignore(syscall.SIGPIPE)
	os.Exit(run(os.Args[1:], patientReader{os.Stdin}, patientWriter{os.Stdout}, os.Stderr))
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var role string
	if len(args) == 1 {
		role = args[0]
	}
	var verdict tailseal.Verdict
	var err error
	switch role {
	case "verify":
		verdict, err = tailseal.Verify(stdin)
	case "open":
		verdict, err = tailseal.Open(stdout, stdin)
	case "seal":
		verdict, err = tailseal.Intact, tailseal.Seal(stdout, stdin)
	default:
		fmt.Fprintln(stderr, "usage: tailseal-go verify|open|seal < input")
		return exitUsage
	}
	if err != nil {
		fmt.Fprintln(stderr, "tailseal-go:", err)
		return exitFailure
	}
	if verdict != tailseal.Intact {
		fmt.Fprintln(stderr, "tailseal-go: input is", verdict)
	}
	return exitCodes[verdict]
}

// Go waits on a stream that was non-blocking at start-up, but reports EAGAIN
// if a process that shares the stream makes it so later.
type (
	patientReader struct{ io.Reader }
	patientWriter struct{ io.Writer }
)

func (r patientReader) Read(p []byte) (int, error) {
	for {
		n, err := r.Reader.Read(p)
		if !errors.Is(err, syscall.EAGAIN) {
			return n, err
		}
		time.Sleep(retryDelay)
	}
}

func (w patientWriter) Write(p []byte) (written int, err error) {
	for {
		n, err := w.Writer.Write(p[written:])
		written += n
		if !errors.Is(err, syscall.EAGAIN) {
			return written, err
		}
		time.Sleep(retryDelay)
	}
}
