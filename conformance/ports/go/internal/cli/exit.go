// Package cli holds what the port's commands share: their exit codes, and
// standard streams that wait when they are not ready.
package cli

import (
	"errors"
	"io"
	"syscall"

	"example.com/tailseal"
)

// The exit codes that are no verdict.
const (
	ExitFailure = 1
	ExitUsage   = 2
)

var exitCodes = map[tailseal.Verdict]int{
	tailseal.Intact:      0,
	tailseal.Truncated:   20,
	tailseal.Altered:     21,
	tailseal.Unsealed:    22,
	tailseal.Unsupported: 23,
}

// ExitCode returns the code of a verdict, or ExitFailure if there is none.
func ExitCode(verdict tailseal.Verdict) int {
	if code, isVerdict := exitCodes[verdict]; isVerdict {
		return code
	}
	return ExitFailure
}

// CloseOutput is the last check on an output, since some file systems report a
// full disk only on close. An output that was never open has lost nothing unnoticed.
func CloseOutput(output io.Closer) error {
	if err := output.Close(); !errors.Is(err, syscall.EBADF) {
		return err
	}
	return nil
}
