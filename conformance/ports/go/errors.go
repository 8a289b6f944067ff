package tailseal

import "errors"

// Every error that carries a verdict matches one of these under [errors.Is].
var (
	ErrTruncated   error = verdictError(Truncated)
	ErrUnsupported error = verdictError(Unsupported)
	ErrAltered     error = verdictError(Altered)
	ErrUnsealed    error = verdictError(Unsealed)
)

type verdictError Verdict

func (e verdictError) Error() string { return string(e) }

// alteredError is one particular reason for the verdict Altered.
type alteredError string

func (e alteredError) Error() string { return string(e) }
func (e alteredError) Unwrap() error { return ErrAltered }

// VerdictOf returns the verdict that err carries, however it is wrapped. That
// is [Intact] for nil, and the zero Verdict for a failure such as a read error.
//
// [Verify], [Open] and [Inspect] return their verdict beside the error, not in
// it, so a nil error from them does not mean Intact.
func VerdictOf(err error) Verdict {
	if err == nil {
		return Intact
	}
	var verdict verdictError
	if errors.As(err, &verdict) {
		return Verdict(verdict)
	}
	return ""
}

// An EnvelopeError reports an input that is not an intact envelope.
type EnvelopeError struct {
	Report
}

func (e *EnvelopeError) Error() string { return "message is " + e.Report.String() }

// Unwrap returns the error for the verdict, such as [ErrTruncated].
func (e *EnvelopeError) Unwrap() error { return verdictError(e.Verdict) }
