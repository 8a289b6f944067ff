package tailseal

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

const (
	body      = "Do not publish.\n"
	digest    = "1b6fe5a4ac0aa4b97a0a99f0b04937daf292060472fe48d2e0475c290b996d75"
	beginLine = "TAILSEAL/1 BEGIN bytes="
	upToHash  = beginLine + "16\n\n" + body + "\nTAILSEAL/1 END bytes=16 sha256="
	envelope  = upToHash + digest
)

var examples = map[Verdict][]string{
	Intact: {envelope, "\xef\xbb\xbf \t" + envelope + "\r\n", upToHash + strings.ToUpper(digest)},
	Truncated: {
		"\xef\xbb", "\xef\xbb\xbf\n", upToHash + "1b6F", beginLine + "999999999999999\n\n",
	},
	Altered: {
		upToHash + "1b6e", envelope + "0", envelope + "\f", "\n\xef\xbb\xbf" + envelope,
		beginLine + "016", beginLine + "16\r", beginLine + "\n", beginLine + "1000000000000000",
		"TAILSEAL/1.1", "TAILSEAL/ ", "see TAILSEAL/2", "TAILTAILSEAL/",
		"T\x00A\x00I\x00L\x00S\x00E\x00A\x00L\x00/",
	},
	Unsupported: {"TAILSEAL/12", "\xef\xbb\xbf\nTAILSEAL/01"},
	Unsealed:    {body, "TAILSEAL\n", "\xef\xbbTAIL", "\n\xef", "\xef\xbb\xbf\xef"},
}

func TestExamplesSplitAtEveryByte(t *testing.T) {
	for want, texts := range examples {
		wantBody := ""
		if want == Intact {
			wantBody = body
		}
		for _, text := range texts {
			readers := []io.Reader{iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(text)))}
			for cut := 0; cut <= len(text); cut++ {
				readers = append(readers, io.MultiReader(strings.NewReader(text[:cut]), strings.NewReader(text[cut:])))
			}
			for i, r := range readers {
				var out strings.Builder
				if got, err := Open(&out, r); got != want || err != nil || out.String() != wantBody {
					t.Errorf("%q, reader %d: got %q, %v, body %q; want %q", text, i, got, err, out.String(), want)
				}
			}
		}
	}
}

func TestEveryPrefixIsTruncated(t *testing.T) {
	for cut := range envelope {
		if got, err := Verify(strings.NewReader(envelope[:cut])); got != Truncated {
			t.Errorf("%q: got %q, %v", envelope[:cut], got, err)
		}
	}
}

func TestSealWritesTheExample(t *testing.T) {
	var out strings.Builder
	if err := Seal(&out, strings.NewReader(body)); err != nil || out.String() != envelope+"\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestRoundTrip(t *testing.T) {
	for _, want := range []string{"", strings.Repeat(envelope, 1000)} {
		var sealed, opened strings.Builder
		if err := Seal(&sealed, strings.NewReader(want)); err != nil {
			t.Fatal(err)
		}
		if got, err := Open(&opened, strings.NewReader(sealed.String())); got != Intact || opened.String() != want {
			t.Errorf("%d bytes: got %q, %v, %d bytes", len(want), got, err, opened.Len())
		}
	}
}

func TestReadErrorIsNoVerdict(t *testing.T) {
	broken := errors.New("broken")
	var out strings.Builder
	got, err := Open(&out, io.MultiReader(strings.NewReader(envelope), iotest.ErrReader(broken)))
	if got != "" || !errors.Is(err, broken) || out.Len() > 0 {
		t.Errorf("got %q, %v, body %q", got, err, out.String())
	}
}
