package tailseal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

var errBroken = errors.New("broken")

// failingAfter reads as text, and then fails with errBroken.
func failingAfter(text string) io.Reader {
	return io.MultiReader(strings.NewReader(text), iotest.ErrReader(errBroken))
}

func TestSealBytesAgreesWithSeal(t *testing.T) {
	for _, size := range []int{0, 9, 10, 511, 512, 3 * chunkSize} {
		text := strings.Repeat("\xff", size)
		var want bytes.Buffer
		if err := Seal(&want, strings.NewReader(text)); err != nil {
			t.Fatal(err)
		}
		if SealString(text) != want.String() || envelopeSize(size)+1 != want.Len() {
			t.Errorf("%d bytes: the envelope or its predicted size differs", size)
		}
		if got, err := OpenString(want.String()); got != text || err != nil {
			t.Errorf("%d bytes: opened %d bytes, %v", size, len(got), err)
		}
	}
}

func TestOpenErrorsCarryOnlyTheirOwnVerdict(t *testing.T) {
	sentinels := map[Verdict]error{
		Truncated: ErrTruncated, Altered: ErrAltered, Unsealed: ErrUnsealed, Unsupported: ErrUnsupported,
	}
	for want := range sentinels {
		for _, text := range examples[want] {
			got, err := OpenBytes([]byte(text))
			err = fmt.Errorf("wrapped: %w", err)
			var details *EnvelopeError
			if got != nil || VerdictOf(err) != want || !errors.As(err, &details) || details.Verdict != want {
				t.Errorf("%q: got %q, %v; want %s", text, got, err, want)
			}
			for verdict, sentinel := range sentinels {
				if errors.Is(err, sentinel) != (verdict == want) {
					t.Errorf("%q: errors.Is is wrong about %s", text, verdict)
				}
			}
		}
	}
}

func TestReportCounts(t *testing.T) {
	for text, want := range map[string]Report{
		envelope:                          {Intact, 16, 16},
		envelope + "x":                    {Altered, 16, 16},
		upToHash:                          {Truncated, 16, 16},
		beginLine + "16\n\nDo not":        {Truncated, 16, 6},
		beginLine + "0\n\n":               {Truncated, 0, 0},
		beginLine + "16":                  {Truncated, -1, 0},
		beginLine + "999999999999999\n\n": {Truncated, 999999999999999, 0},
		body:                              {Unsealed, -1, 0},
	} {
		slow, err := Inspect(iotest.OneByteReader(strings.NewReader(text)))
		if slow != want || err != nil || VerifyString(text) != want || VerifyBytes([]byte(text)) != want {
			t.Errorf("%q: got %#v, %v; want %#v", text, slow, err, want)
		}
	}
}

func TestFailedInspectionIsNoVerdict(t *testing.T) {
	report, err := Inspect(failingAfter(envelope))
	if err != errBroken || VerdictOf(err) != "" || report.Err() == nil || VerdictOf(report.Err()) != "" {
		t.Errorf("got %#v, %v", report, err)
	}
}
