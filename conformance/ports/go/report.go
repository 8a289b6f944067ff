package tailseal

import (
	"fmt"
	"io"
)

// A Report is an input's verdict, and how much of its body arrived.
type Report struct {
	Verdict Verdict

	// DeclaredBytes is the length that the begin line states, or -1 if the
	// input does not start with a whole begin line and the blank line after it.
	DeclaredBytes int64

	// ReceivedBytes counts the bytes that arrived in the body's place, so it is
	// never more than the declared length. After a cut from the middle, the
	// end line has moved into that place and is counted too.
	ReceivedBytes int64
}

// Inspect is like [Verify], and also counts the body's bytes. An error is a
// failure to read, and comes with no verdict.
func Inspect(r io.Reader) (Report, error) {
	return inspect(r, io.Discard)
}

// Err returns nil if the verdict is [Intact], and otherwise an [*EnvelopeError].
func (r Report) Err() error {
	if r.Verdict == Intact {
		return nil
	}
	return &EnvelopeError{r}
}

// String gives the verdict, with the counts where they explain it.
func (r Report) String() string {
	switch {
	case r.Verdict == "":
		return "without a verdict"
	case r.Verdict != Truncated || r.DeclaredBytes < 0:
		return string(r.Verdict)
	case r.ReceivedBytes == r.DeclaredBytes:
		return "truncated: the end line is unfinished"
	default:
		return fmt.Sprintf("truncated: %d of %d bytes arrived", r.ReceivedBytes, r.DeclaredBytes)
	}
}

// inspect copies the body, not yet verified, to sink on its way to a report.
func inspect(r io.Reader, sink io.Writer) (Report, error) {
	in := &input{source: r}
	verdict := in.readMessage(sink)
	if err := in.failure(); err != nil {
		return Report{DeclaredBytes: -1}, err
	}
	return in.report(verdict), nil
}

func (in *input) report(verdict Verdict) Report {
	if !in.hasBegun {
		return Report{Verdict: verdict, DeclaredBytes: -1}
	}
	return Report{Verdict: verdict, DeclaredBytes: in.declared, ReceivedBytes: in.received}
}
