package tailseal

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

const streamID, otherID = "5f0c2a9e41d7b368", "0000000000000000"

func frameOf(number int64, data string) string {
	return SealString(frameHeader(streamID, number, false) + data)
}

func lastFrameOf(number int64, data string) string {
	return SealString(frameHeader(streamID, number, true) + data)
}

var (
	frameA, frameB, frameC = frameOf(1, "a"), frameOf(2, "b"), lastFrameOf(3, "c")
	foreignFrame           = SealString(frameHeader(otherID, 2, false) + "x")
)

func TestStreamVerdicts(t *testing.T) {
	whole := frameA + frameB + frameC
	for name, test := range map[string]struct {
		input, released string
		want            error
	}{
		"padded":          {byteOrderMark + frameA + " \r\n" + frameB + strings.TrimSpace(frameC), "abc", nil},
		"shuffled":        {frameC + frameB + frameB + frameA + lastFrameOf(1, "x"), "abc", nil},
		"gap":             {frameA + frameC, "a", ErrTruncated},
		"plain text":      {body, "", ErrUnsealed},
		"version first":   {"TAILSEAL/2", "", ErrUnsupported},
		"version later":   {frameA + "TAILSEAL/2", "a", ErrAltered},
		"BOM later":       {frameA + byteOrderMark + frameB, "a", ErrAltered},
		"cut after whole": {whole + "TAIL", "abc", ErrAltered},
		"no frame":        {envelope, "", ErrNotFrame},
		"another id":      {frameA + foreignFrame + frameB, "a", ErrOtherStream},
		"past the last":   {whole + frameOf(4, "d"), "abc", ErrFrameConflict},
		"early last":      {frameB + lastFrameOf(1, "a"), "", ErrFrameConflict},
	} {
		for _, r := range []io.Reader{strings.NewReader(test.input), iotest.OneByteReader(strings.NewReader(test.input))} {
			if got, err := io.ReadAll(NewStreamReader(r)); string(got) != test.released || !errors.Is(err, test.want) {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
		}
	}
}

func TestStreamErrorsNameTheCause(t *testing.T) {
	for input, want := range map[string]string{
		"plain text":                   "no trace of an envelope",
		"TAILSEAL/2":                   "not of version 1",
		frameB + frameB + "x" + frameA: "envelope 3 of the input is damaged",
		frameC + frameOf(7, ""):        "frame 3 is marked last, but there is a frame 7",
		frameOf(7, "") + frameC:        "frame 3 is marked last, but there is a frame 7",
		frameA + foreignFrame:          "its id is " + otherID + ", not " + streamID,
		frameA + frameOf(4, ""):        "missing frames: 2 to 3, 5 onwards",
	} {
		if _, err := io.ReadAll(NewStreamReader(strings.NewReader(input))); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}

func TestEveryPrefixOfAStreamIsTruncated(t *testing.T) {
	whole := strings.TrimSpace(frameA + frameB + frameC)
	for cut := range whole {
		got, err := io.ReadAll(NewStreamReader(strings.NewReader(whole[:cut])))
		var failed *StreamError
		if !errors.As(err, &failed) || failed.Verdict != Truncated || failed.ReleasedBytes != int64(len(got)) ||
			fmt.Sprint(failed.Missing) != fmt.Sprintf("[%d onwards]", len(got)+1) {
			t.Errorf("cut at %d: got %q, %v", cut, got, err)
		}
	}
}

func TestStreamReaderIsAProperReader(t *testing.T) {
	if err := iotest.TestReader(NewStreamReader(strings.NewReader(frameOf(1, body)+lastFrameOf(2, ""))), []byte(body)); err != nil {
		t.Error(err)
	}
}

func TestDataIsReleasedOnTheLastDigit(t *testing.T) {
	// On a pipe, a read past that digit could block for ever.
	source := strings.NewReader(frameA + frameB)
	stream := NewStreamReader(iotest.OneByteReader(source))
	for _, wantUnread := range []int{len("\n" + frameB), len("\n")} {
		if n, err := stream.Read(make([]byte, 10)); n != 1 || err != nil || source.Len() != wantUnread {
			t.Errorf("got %d, %v, with %d bytes unread", n, err, source.Len())
		}
	}
}

func TestAReadErrorIsNeverTheEndOfAStream(t *testing.T) {
	whole := frameA + frameB + frameC
	for _, source := range []io.Reader{
		failingAfter(whole),
		iotest.DataErrReader(failingAfter(whole)),
		failingAfter(whole + "TAIL"),
		io.MultiReader(strings.NewReader(whole), iotest.ErrReader(fmt.Errorf("connection lost: %w", io.EOF))),
	} {
		if got, err := io.ReadAll(NewStreamReader(source)); string(got) != "abc" || VerdictOf(err) != "" || errors.Is(err, io.EOF) {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestStreamLimits(t *testing.T) {
	// With its header and envelope, a frame of this data is exactly the limit.
	overhead := envelopeSize(MaxStreamBuffer) - MaxStreamBuffer + len(frameHeader(streamID, 2, false))
	full := strings.Repeat("x", MaxStreamBuffer-overhead)
	held := frameOf(2, full)
	if len(held) != MaxStreamBuffer+len("\n") {
		t.Fatalf("the frame has %d bytes", len(held))
	}
	for name, test := range map[string]struct {
		frames []string
		want   error
	}{
		"both full":  {[]string{held, held, frameOf(1, full), lastFrameOf(4, ""), frameOf(3, "")}, nil},
		"held over":  {[]string{held, frameOf(3, "")}, ErrStreamLimit},
		"frame over": {[]string{frameOf(1, full+strings.Repeat("x", 200))}, ErrStreamLimit},
		"declared":   {[]string{beginLine + "999999999999999\n\n"}, ErrTruncated},
	} {
		_, err := io.Copy(io.Discard, NewStreamReader(strings.NewReader(strings.Join(test.frames, ""))))
		if !errors.Is(err, test.want) || VerdictOf(err) != VerdictOf(test.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestManyFramesCostLittleEach(t *testing.T) {
	const count = 20000
	var backwards strings.Builder
	backwards.WriteString(lastFrameOf(count, "x"))
	for number := int64(count - 1); number > 0; number-- {
		backwards.WriteString(frameOf(number, "x"))
	}
	allocated := allocatedBy(func() {
		if n, err := io.Copy(io.Discard, NewStreamReader(strings.NewReader(backwards.String()))); n != count || err != nil {
			t.Errorf("got %d bytes, %v", n, err)
		}
	})
	if each := allocated / count; each > 16<<10 {
		t.Errorf("allocated %d bytes for each frame", each)
	}
}
