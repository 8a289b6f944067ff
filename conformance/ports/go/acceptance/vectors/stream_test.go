package vectors

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"example.com/tailseal"
)

type streamCase struct {
	Input    blob   // for a reader
	Messages []blob // for a receiver
	ID       string // given to the receiver beforehand
	Data     blob   // for a writer
	Released blob
	Missing  [][2]*int64 // first and last; a last of null has no end
	Pauses   []pause
}

// A pause holds back the input from offset At, until the data Until has come out.
type pause struct {
	At    int
	Until blob
}

func forEachStreamCase(t *testing.T, role string, check func(*testing.T, vector, streamCase)) {
	forEachVector(t, "stream", role, func(t *testing.T, v vector) {
		var c streamCase
		decode(t, v.content, &c)
		check(t, v, c)
	})
}

func (c streamCase) missing() []tailseal.Range {
	var ranges []tailseal.Range
	for _, ends := range c.Missing {
		r := tailseal.Range{First: *ends[0], Last: tailseal.NoEnd}
		if ends[1] != nil {
			r.Last = *ends[1]
		}
		ranges = append(ranges, r)
	}
	return ranges
}

func checkStream(t *testing.T, v vector, c streamCase, released []byte, err error) {
	t.Helper()
	checkOutcome(t, v, released, err, c.Released)
	if v.Expected.Verdict == tailseal.Intact {
		return
	}
	var failed *tailseal.StreamError
	if !errors.As(err, &failed) {
		t.Fatalf("got %v, want a *StreamError", err)
	}
	if !slices.Equal(failed.Missing, c.missing()) {
		t.Errorf("the error names %v as missing, want %v", failed.Missing, c.missing())
	}
	if failed.ReleasedBytes != int64(len(c.Released)) {
		t.Errorf("the error counts %d bytes as released, want %d", failed.ReleasedBytes, len(c.Released))
	}
}

// checkpoint is an empty reader that runs when it is read.
type checkpoint func()

func (check checkpoint) Read([]byte) (int, error) {
	check()
	return 0, io.EOF
}

// withPauses needs no clock: asking for input past a pause is what would block
// on a pipe, so all that is due has to be out by then.
func withPauses(t *testing.T, input []byte, pauses []pause, outSoFar func() []byte) io.Reader {
	var pieces []io.Reader
	start := 0
	for _, p := range pauses {
		p := p // Go 1.21 shares the loop's variable between closures
		pieces = append(pieces, bytes.NewReader(input[start:p.At]), checkpoint(func() {
			if got := outSoFar(); !bytes.Equal(got, p.Until) {
				t.Errorf("waited at offset %d with %.60q out, want %.60q", p.At, got, p.Until)
			}
		}))
		start = p.At
	}
	return io.MultiReader(append(pieces, bytes.NewReader(input[start:]))...)
}

// The vectors for verify-stream are among those for open-stream, and the
// library has one reader for both.
func TestStreamReader(t *testing.T) {
	forEachStreamCase(t, "open-stream", func(t *testing.T, v vector, c streamCase) {
		var released bytes.Buffer
		sources := []io.Reader{withPauses(t, c.Input, c.Pauses, released.Bytes)}
		// Longer inputs would take seconds this way, and add no new place to cut.
		if len(c.Input) <= 64<<10 {
			sources = append(sources, iotest.OneByteReader(bytes.NewReader(c.Input)))
		}
		for _, source := range sources {
			released.Reset()
			_, err := released.ReadFrom(tailseal.NewStreamReader(source))
			checkStream(t, v, c, released.Bytes(), err)
		}
	})
}

func TestStreamReceiver(t *testing.T) {
	forEachStreamCase(t, "join-stream", func(t *testing.T, v vector, c streamCase) {
		receiver := new(tailseal.StreamReceiver)
		if c.ID != "" {
			var err error
			if receiver, err = tailseal.NewStreamReceiver(c.ID); err != nil {
				t.Fatal(err)
			}
		}
		var released []byte
		for i, message := range c.Messages {
			data, err := receiver.Receive(message)
			if err != nil && len(data) > 0 {
				t.Errorf("message %d released data, though it failed: %v", i+1, err)
			}
			released = append(released, data...)
		}
		checkStream(t, v, c, released, receiver.Err())
		if receiver.Verdict() != v.Expected.Verdict {
			t.Errorf("Verdict gives %s, want %s", receiver.Verdict(), v.Expected.Verdict)
		}
		// The spec names no missing numbers after a conflict.
		if v.Expected.Verdict != tailseal.Altered && !slices.Equal(receiver.Missing(), c.missing()) {
			t.Errorf("Missing gives %v, want %v", receiver.Missing(), c.missing())
		}
	})
}

// frameSink takes each Write for one message, as a queue would.
type frameSink struct {
	t        *testing.T
	isText   bool
	receiver tailseal.StreamReceiver
	data     bytes.Buffer
}

func (s *frameSink) Write(message []byte) (int, error) {
	data, err := s.receiver.Receive(message)
	if len(data) > tailseal.MaxFrameData || s.isText && !utf8.Valid(message) {
		s.t.Errorf("the frame at offset %d, of %d bytes, is too long or cuts a character", s.data.Len(), len(data))
	}
	s.data.Write(data)
	return len(message), err
}

func TestSealStream(t *testing.T) {
	forEachStreamCase(t, "seal-stream", func(t *testing.T, _ vector, c streamCase) {
		sink := &frameSink{t: t, isText: utf8.Valid(c.Data)}
		err := tailseal.SealStream(sink, withPauses(t, c.Data, c.Pauses, sink.data.Bytes))
		if err := errors.Join(err, sink.receiver.Err()); err != nil || !bytes.Equal(sink.data.Bytes(), c.Data) {
			t.Errorf("received %d of %d bytes, %v", sink.data.Len(), len(c.Data), err)
		}
	})
}
