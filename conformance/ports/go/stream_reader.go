// Reading frames that follow each other in a pipe or a file (spec/stream.md).
//
// Read takes one envelope at a time, and only when it has no released data
// left to return. So data never waits for more input, and a fault is reported
// only after all the data that was proved before it.

package tailseal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// A StreamReader returns the data of a stream whose frames follow each other
// in a pipe or a file. It is not safe for concurrent use.
//
// Every byte that it returns is right and in its place, but only [io.EOF] says
// that it was all. Any other verdict ends the data with a [*StreamError]. A
// read error or [ErrStreamLimit] ends it with no verdict.
type StreamReader struct {
	in       input
	order    frameOrder
	place    int64         // of the envelope being read, from 1; a damaged one has no number to trust
	body     limitedBuffer // of the envelope being read
	released bytes.Buffer  // proved, and not yet returned
	end      error         // what Read returns once released is empty
}

// NewStreamReader returns a reader of the stream in r. It reads r to the end,
// since anything but padding or repeats after the last frame is damage.
func NewStreamReader(r io.Reader) *StreamReader {
	return &StreamReader{in: input{source: r}, body: newFrameBuffer()}
}

// ID returns the stream's id, or "" until a frame has been read.
func (s *StreamReader) ID() string { return s.order.id }

// Read returns data as soon as its frame, and all before it, are proved.
func (s *StreamReader) Read(p []byte) (int, error) {
	for len(p) > 0 && s.released.Len() == 0 && s.end == nil {
		s.end = s.readFrame()
	}
	if s.released.Len() > 0 {
		return s.released.Read(p)
	}
	return 0, s.end
}

// readFrame returns nil if the stream goes on, and otherwise how it ended.
func (s *StreamReader) readFrame() error {
	s.body.held.Reset()
	s.place++
	var verdict Verdict
	if s.place == 1 {
		verdict = s.in.readFirstEnvelope(&s.body)
	} else if s.in.skipPadding(); s.in.fill(1) {
		verdict = s.in.readLaterEnvelope(&s.body)
	} else {
		return s.stop(s.order.verdict(), nil)
	}

	switch {
	case verdict == Truncated && s.order.verdict() == Intact:
		return s.stop(Altered, errors.New("an unfinished envelope follows the whole stream"))
	case verdict == Altered:
		return s.stop(Altered, fmt.Errorf("envelope %d of the input is damaged, or other text stands in its place", s.place))
	case verdict == Unsealed:
		return s.stop(Unsealed, errors.New("the input has no trace of an envelope"))
	case verdict == Unsupported:
		return s.stop(Unsupported, errors.New("the first envelope is not of version 1"))
	case verdict != Intact:
		return s.stop(verdict, nil)
	}
	err := s.order.take(s.body.held.Bytes(), &s.released)
	if errors.Is(err, ErrAltered) {
		return s.stop(Altered, err)
	}
	return err
}

// readLaterEnvelope knows no Unsealed and no Unsupported: once a frame has
// arrived, other text and other versions are damage to the stream.
func (in *input) readLaterEnvelope(sink io.Writer) Verdict {
	if !in.match(magic) {
		return in.mismatch()
	}
	if verdict := in.readAfterMagic(sink); verdict != Unsupported {
		return verdict
	}
	return Altered
}

// stop turns a verdict into the error that ends Read. A failure comes first,
// because the grammar took it for the end of the input.
func (s *StreamReader) stop(verdict Verdict, cause error) error {
	switch err := s.in.failure(); {
	case errors.Is(err, io.EOF):
		// A failure that wraps io.EOF must not pass for an intact stream.
		return fmt.Errorf("reading the stream: %v", err)
	case err != nil:
		return err
	case verdict == Intact:
		return io.EOF
	default:
		return s.order.errorFor(verdict, cause)
	}
}
