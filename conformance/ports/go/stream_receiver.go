package tailseal

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
)

var validID = regexp.MustCompile(`^` + idPattern + `$`)

// A StreamReceiver puts together a stream whose frames arrive as separate
// messages, as over a queue or a chat. They can be out of order, repeated or
// damaged. Its zero value takes the id of the first good frame. It is not safe
// for concurrent use.
type StreamReceiver struct {
	order frameOrder
}

// NewStreamReceiver returns a receiver that takes only the frames of the
// stream with this id. Use it on a shared channel, where a frame of an older
// stream can come first. It fails unless id is 16 lower-case hexadecimal digits.
func NewStreamReceiver(id string) (*StreamReceiver, error) {
	if !validID.MatchString(id) {
		return nil, fmt.Errorf("stream id %q is not 16 lower-case hexadecimal digits", id)
	}
	return &StreamReceiver{frameOrder{id: id}}, nil
}

// Receive judges one message, and returns the data that it releases. That is
// none for a repeat or an early frame, and several frames' if it closes a gap.
//
// An error is about this message, not the stream: an [*EnvelopeError],
// [ErrNotFrame], [ErrOtherStream] or [ErrStreamLimit]. Report it and go on,
// since a resent frame can still make the stream whole. Only
// [ErrFrameConflict] is final.
func (s *StreamReceiver) Receive(message []byte) ([]byte, error) {
	return s.ReceiveFrom(bytes.NewReader(message))
}

// ReceiveString is [StreamReceiver.Receive] for strings.
func (s *StreamReceiver) ReceiveString(message string) (string, error) {
	data, err := s.Receive([]byte(message))
	return string(data), err
}

// ReceiveFrom is like [StreamReceiver.Receive], with all of r as the message.
// After a read error, the message counts as not received.
func (s *StreamReceiver) ReceiveFrom(r io.Reader) ([]byte, error) {
	body := newFrameBuffer()
	report, err := inspect(r, &body)
	if err != nil {
		return nil, err
	}
	if err := report.Err(); err != nil {
		return nil, err
	}
	var released bytes.Buffer
	err = s.order.take(body.held.Bytes(), &released)
	return released.Bytes(), err
}

// ID returns the id that was given or taken, or "" if there is none yet.
func (s *StreamReceiver) ID() string { return s.order.id }

// Verdict returns, in constant time, the stream's verdict so far: [Altered]
// after a conflict, [Intact] if the stream is whole, and otherwise [Truncated].
func (s *StreamReceiver) Verdict() Verdict { return s.order.verdict() }

// Missing lists the numbers of the frames to ask for again. Until the last
// frame has arrived, the final range ends at [NoEnd].
func (s *StreamReceiver) Missing() []Range { return s.order.missing() }

// Err returns nil if the stream is intact so far, and otherwise a [*StreamError].
func (s *StreamReceiver) Err() error {
	switch s.Verdict() {
	case Intact:
		return nil
	case Altered:
		return s.order.errorFor(Altered, s.order.conflict)
	default:
		return s.order.errorFor(Truncated, nil)
	}
}
