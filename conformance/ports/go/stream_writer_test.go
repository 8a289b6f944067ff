package tailseal

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

type writerFunc func(p []byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// recordData returns a stream that appends each frame's data to sent. It fails
// unless each Write is one frame.
func recordData(t *testing.T, sent *[]string) *StreamWriter {
	return NewStreamWriter(writerFunc(func(p []byte) (int, error) {
		frameBody, err := OpenBytes(p)
		f, ok := parseFrame(frameBody)
		if err != nil || !ok || f.number != int64(len(*sent)+1) {
			t.Errorf("not frame %d: %q", len(*sent)+1, p)
		}
		*sent = append(*sent, string(f.data))
		return len(p), nil
	}))
}

func TestOnlyFinishMakesAStreamWhole(t *testing.T) {
	for name, test := range map[string]struct {
		end  func() error
		want Verdict
	}{
		"success": {func() error { return nil }, Intact},
		"error":   {func() error { return errBroken }, Truncated},
		"panic":   {func() error { panic("producer died") }, Truncated},
	} {
		var pipe bytes.Buffer
		func() {
			defer func() { _ = recover() }()
			_ = WriteStream(&pipe, func(w io.Writer) error {
				io.WriteString(w, body)
				return test.end()
			})
		}()
		if got, err := io.ReadAll(NewStreamReader(&pipe)); string(got) != body || VerdictOf(err) != test.want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestSealStreamDoesNotFinishAfterAReadError(t *testing.T) {
	var pipe strings.Builder
	if err := SealStream(&pipe, failingAfter(body)); err != errBroken || strings.Contains(pipe.String(), " last") {
		t.Errorf("got %v, %q", err, pipe.String())
	}
}

func TestNothingIsWrittenAfterTheEnd(t *testing.T) {
	var none, one []string
	abandoned, finished := recordData(t, &none), recordData(t, &one)
	if err := errors.Join(finished.Finish(), finished.Close()); err != nil || abandoned.Close() != ErrUnfinished {
		t.Fatalf("closing gave the wrong errors: %v", err)
	}
	for _, stream := range []*StreamWriter{abandoned, finished} {
		if _, err := stream.Write([]byte("x")); err != ErrClosed || stream.Finish() != ErrClosed || stream.Heartbeat() != ErrClosed {
			t.Error("a closed stream went on")
		}
	}
	if len(none) != 0 || len(one) != 1 || abandoned.ID() == finished.ID() {
		t.Errorf("got the frames %q and %q, with the ids %s and %s", none, one, abandoned.ID(), finished.ID())
	}
}

func TestAFailedWriteIsFinal(t *testing.T) {
	for name, fail := range map[string]func() (int, error){
		"error": func() (int, error) { return 0, errBroken },
		"short": func() (int, error) { return 1, nil },
		"panic": func() (int, error) { panic("destination died") },
	} {
		calls := 0
		stream := NewStreamWriter(writerFunc(func([]byte) (int, error) { calls++; return fail() }))
		func() {
			defer func() { _ = recover() }()
			if n, err := stream.Write([]byte(body)); n != 0 || err == nil {
				t.Errorf("%s: Write gave %d, %v", name, n, err)
			}
		}()
		if err := stream.Finish(); err == nil || calls != 1 {
			t.Errorf("%s: Finish gave %v after %d writes", name, err, calls)
		}
	}
}

func TestOnlyTheStartOfACharacterIsHeldBack(t *testing.T) {
	var sent []string
	stream := recordData(t, &sent)
	for _, text := range []string{"a\xf0", "\x9d", "", "\x84", "\x9eb", "\xff", "\xe0\x80", "\xe2\x82"} {
		io.WriteString(stream, text)
	}
	stream.Heartbeat()
	stream.Finish()
	if want := []string{"a", "𝄞b", "\xff", "\xe0\x80", "", "\xe2\x82"}; !slices.Equal(sent, want) {
		t.Errorf("got %q, want %q", sent, want)
	}
}

func TestALongWriteIsCutBetweenCharacters(t *testing.T) {
	var sent []string
	text := strings.Repeat("€", MaxFrameData)
	if n, err := io.WriteString(recordData(t, &sent), text); n != len(text) || err != nil || strings.Join(sent, "") != text {
		t.Fatalf("wrote %d bytes, %v", n, err)
	}
	for i, data := range sent {
		if len(data) > MaxFrameData || !utf8.ValidString(data) {
			t.Errorf("frame %d, of %d bytes, is too long or cuts a character", i+1, len(data))
		}
	}
}

func TestHeartbeatsCanComeFromAnotherGoroutine(t *testing.T) {
	var sent []string
	stream := recordData(t, &sent)
	var beating sync.WaitGroup
	for i := 0; i < 100; i++ {
		beating.Add(1)
		go func() { defer beating.Done(); stream.Heartbeat() }()
		io.WriteString(stream, "x")
	}
	beating.Wait()
	if len(sent) != 200 || strings.Join(sent, "") != strings.Repeat("x", 100) {
		t.Errorf("got %q", sent)
	}
}
