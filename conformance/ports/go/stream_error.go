package tailseal

import (
	"errors"
	"fmt"
)

// MaxStreamBuffer is the most bytes that a [StreamReader] or a
// [StreamReceiver] allows for the body of one frame. They allow as much again
// for all the envelopes that wait for a frame of lower number.
const MaxStreamBuffer = 16 << 20

// ErrStreamLimit reports that frames passed [MaxStreamBuffer]. It is a failure
// to do the job, and carries no verdict.
var ErrStreamLimit = errors.New("over the stream's limit of 16 MiB")

// Why an intact envelope was not taken into a stream. Each also matches
// [ErrAltered] under [errors.Is].
var (
	ErrNotFrame      error = alteredError("the envelope is intact, but holds no frame")
	ErrOtherStream   error = alteredError("the frame belongs to another stream")
	ErrFrameConflict error = alteredError("the frames disagree on where the stream ends")
)

// A StreamError reports a stream that is not intact. The data that was
// released before it is right, but may not be all.
type StreamError struct {
	Verdict       Verdict
	Missing       []Range // the numbers to ask for again, if the verdict is [Truncated]
	ReleasedBytes int64   // how much data was released
	Cause         error   // what else is known, such as [ErrOtherStream]; can be nil
}

func (e *StreamError) Error() string {
	text := fmt.Sprintf("stream is %s after %d bytes", e.Verdict, e.ReleasedBytes)
	if len(e.Missing) > 0 {
		text += ": missing frames: " + formatRanges(e.Missing)
	}
	if e.Cause != nil {
		text += ": " + e.Cause.Error()
	}
	return text
}

// Unwrap returns the error for the verdict, and the cause if there is one.
func (e *StreamError) Unwrap() []error {
	if e.Cause == nil {
		return []error{verdictError(e.Verdict)}
	}
	return []error{verdictError(e.Verdict), e.Cause}
}
