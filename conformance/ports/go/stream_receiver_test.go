package tailseal

import (
	"errors"
	"strings"
	"testing"
)

func TestReceiverGoesOnAfterBadMessages(t *testing.T) {
	var receiver StreamReceiver
	for i, step := range []struct {
		message, released string
		err               error
		missing           string
		verdict           Verdict
	}{
		{foreignFrame[:90], "", ErrTruncated, "1 onwards", Truncated},
		{SealString(frameHeader(otherID, 1, true) + strings.Repeat("x", MaxStreamBuffer)), "", ErrStreamLimit, "1 onwards", Truncated},
		{frameA + frameB, "", ErrAltered, "1 onwards", Truncated},
		{envelope, "", ErrNotFrame, "1 onwards", Truncated},
		{frameB, "", nil, "1, 3 onwards", Truncated},
		{foreignFrame, "", ErrOtherStream, "1, 3 onwards", Truncated},
		{frameC, "", nil, "1", Truncated},
		{frameA, "abc", nil, "", Intact},
		{lastFrameOf(2, "x"), "", nil, "", Intact},
		{frameOf(4, "d"), "", ErrFrameConflict, "", Altered},
	} {
		got, err := receiver.ReceiveString(step.message)
		if got != step.released || !errors.Is(err, step.err) || formatRanges(receiver.Missing()) != step.missing ||
			receiver.Verdict() != step.verdict || VerdictOf(receiver.Err()) != step.verdict {
			t.Errorf("step %d: got %q, %v; then %v", i, got, err, receiver.Err())
		}
	}
	if receiver.ID() != streamID {
		t.Errorf("took the id %q", receiver.ID())
	}
}

func TestNothingIsReleasedAfterAConflict(t *testing.T) {
	var receiver StreamReceiver
	receiver.ReceiveString(lastFrameOf(2, "b"))
	receiver.ReceiveString(frameOf(999999999999999, "z"))
	if got, err := receiver.ReceiveString(frameA); got != "" || !errors.Is(err, ErrFrameConflict) || receiver.Verdict() != Altered {
		t.Errorf("got %q, %v, %s", got, err, receiver.Verdict())
	}
}

func TestReceiverKeepsToTheGivenID(t *testing.T) {
	receiver, err := NewStreamReceiver(streamID)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := receiver.ReceiveString(foreignFrame); !errors.Is(err, ErrOtherStream) {
		t.Errorf("an older stream's frame gave %v", err)
	}
	for _, id := range []string{"", strings.ToUpper(streamID), streamID + "0", streamID + "\n"} {
		if _, err := NewStreamReceiver(id); err == nil {
			t.Errorf("took the id %q", id)
		}
	}
}
