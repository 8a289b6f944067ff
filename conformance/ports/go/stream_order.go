// Putting frames in order: "What a reader does with a frame" in spec/stream.md.
// StreamReader and StreamReceiver share this, and differ only in how they find
// frames and in what they do about a bad one.
//
// Frames 1 to released have been handed on, and nothing of them is kept. A
// frame further ahead is held, by number, until the gap before it closes. So a
// number has been read if it is at most released or is held, and frames that
// come in order need constant memory.

package tailseal

import (
	"bytes"
	"fmt"
)

type frameOrder struct {
	id            string // empty until it is given, or a frame is taken
	released      int64  // the number of the latest frame handed on
	releasedBytes int64
	highest       int64 // the highest number read
	last          int64 // the last frame's number, or 0 until that is taken
	held          map[int64]heldFrame
	heldBytes     int
	conflict      error // the first one; nothing is taken after it
}

type heldFrame struct {
	data []byte
	cost int // its whole envelope, so that empty frames count against the limit too
}

func newFrameBuffer() limitedBuffer {
	return limitedBuffer{limit: MaxStreamBuffer, tooLarge: errFrameTooLarge}
}

var errFrameTooLarge = fmt.Errorf("one frame is %w", ErrStreamLimit)

// take deals with the body of an intact envelope, and appends to out the data
// that this releases. An error says why the frame was not taken. A repeat is
// no error. It keeps no reference to body.
func (o *frameOrder) take(body []byte, out *bytes.Buffer) error {
	f, ok := parseFrame(body)
	if !ok {
		return ErrNotFrame
	}
	return o.takeFrame(f, envelopeSize(len(body)), out)
}

// takeFrame counts cost against the limit for as long as it holds the frame.
func (o *frameOrder) takeFrame(f frame, cost int, out *bytes.Buffer) error {
	_, isHeld := o.held[f.number]
	switch {
	case o.id != "" && f.id != o.id:
		return fmt.Errorf("%w: its id is %s, not %s", ErrOtherStream, f.id, o.id)
	case f.number <= o.released || isHeld:
		return nil
	case o.conflict != nil:
		return o.conflict
	case o.last != 0 && f.number > o.last:
		return o.noteConflict(o.last, f.number)
	case f.isLast && f.number < o.highest:
		return o.noteConflict(f.number, o.highest)
	case f.number == o.released+1:
		o.release(f.data, out)
		o.releaseHeld(out)
	default:
		if err := o.hold(f, cost); err != nil {
			return err
		}
	}
	o.id, o.highest = f.id, max(o.highest, f.number)
	if f.isLast {
		o.last = f.number
	}
	return nil
}

func (o *frameOrder) noteConflict(last, higher int64) error {
	o.conflict = fmt.Errorf("%w: frame %d is marked last, but there is a frame %d", ErrFrameConflict, last, higher)
	return o.conflict
}

func (o *frameOrder) hold(f frame, cost int) error {
	if cost > MaxStreamBuffer-o.heldBytes {
		return fmt.Errorf("the frames that wait for frame %d are %w", o.released+1, ErrStreamLimit)
	}
	if o.held == nil {
		o.held = map[int64]heldFrame{}
	}
	o.held[f.number] = heldFrame{bytes.Clone(f.data), cost}
	o.heldBytes += cost
	return nil
}

func (o *frameOrder) release(data []byte, out *bytes.Buffer) {
	out.Write(data)
	o.released++
	o.releasedBytes += int64(len(data))
}

func (o *frameOrder) releaseHeld(out *bytes.Buffer) {
	for {
		next, ok := o.held[o.released+1]
		if !ok {
			return
		}
		delete(o.held, o.released+1)
		o.heldBytes -= next.cost
		o.release(next.data, out)
	}
}

func (o *frameOrder) verdict() Verdict {
	switch {
	case o.conflict != nil:
		return Altered
	case o.last != 0 && o.released == o.last:
		return Intact
	default:
		return Truncated
	}
}

func (o *frameOrder) missing() []Range {
	if o.last == 0 {
		return gaps(o.held, o.released+1, NoEnd)
	}
	return gaps(o.held, o.released+1, o.last)
}

// errorFor describes the stream so far, under a verdict other than Intact.
func (o *frameOrder) errorFor(verdict Verdict, cause error) error {
	err := &StreamError{Verdict: verdict, ReleasedBytes: o.releasedBytes, Cause: cause}
	if verdict == Truncated {
		err.Missing = o.missing()
	}
	return err
}
