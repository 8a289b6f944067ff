package tailseal

import (
	"bytes"
	"math"
	"math/rand"
	"strings"
	"testing"
	"unicode/utf8"
)

func mustSplit(t *testing.T, whole string, maxBytes int) []string {
	t.Helper()
	parts, err := SplitString(whole, maxBytes)
	if err != nil {
		t.Fatal(err)
	}
	return parts
}

// checkSplit checks every rule under "Splitting" in spec/parts.md.
func checkSplit(t *testing.T, whole string, maxBytes int) {
	t.Helper()
	parts := mustSplit(t, whole, maxBytes)
	rest, isText := []byte(whole), utf8.ValidString(whole)
	for i, message := range parts {
		partBody, err := OpenBytes([]byte(message))
		p, ok := parsePart(partBody)
		if err != nil || !ok || p.number != int64(i+1) || len(message) > maxBytes || !bytes.HasPrefix(rest, p.slice) {
			t.Fatalf("cap %d: part %d is wrong: %q", maxBytes, i+1, message)
		}
		if isText && !utf8.Valid(p.slice) {
			t.Fatalf("cap %d: part %d cuts a character", maxBytes, i+1)
		}
		if i+1 < len(parts) && !bytes.HasSuffix(p.slice, []byte("\n")) {
			header, fits := partHeader(p.set, p.number), len(p.slice)
			for fits < len(rest) && len(SealString(header+string(rest[:fits+1]))) <= maxBytes {
				fits++
			}
			if bytes.Contains(rest[fits-16:fits], []byte("\n")) || fits-len(p.slice) >= utf8.UTFMax {
				t.Fatalf("cap %d: part %d passes over an LF, or wastes room", maxBytes, i+1)
			}
		}
		rest = rest[len(p.slice):]
	}
	if got, err := JoinStrings(parts); got != whole || err != nil {
		t.Fatalf("cap %d: joined %d of %d bytes, %v", maxBytes, len(got), len(whole), err)
	}
}

func TestSplitKeepsTheRules(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	var text strings.Builder
	for text.Len() < 20000 {
		text.WriteString(strings.Repeat([]string{"a", "é", "€", "𝄞"}[random.Intn(4)], random.Intn(90)) + "\n")
	}
	// Near 1,130 the length of a part's body gains a digit.
	for _, maxBytes := range []int{400, 401, 402, 1000, 1001, 1125, 1126, 1127, 1128, 1129, 1130, math.MaxInt} {
		for _, whole := range []string{"", text.String(), strings.Repeat("\x80", 5000), strings.Repeat("\n", 5000)} {
			checkSplit(t, whole, maxBytes)
		}
	}
}

func TestSplitWhereTheCountGainsADigit(t *testing.T) {
	for size := 1400; size < 1500; size++ {
		checkSplit(t, strings.Repeat("x", size), MinPartSize)
	}
	fewest := len(mustSplit(t, strings.Repeat("x", 1400), MinPartSize))
	most := len(mustSplit(t, strings.Repeat("x", 1499), MinPartSize))
	if fewest != 9 || most != 10 {
		t.Errorf("the sizes give %d to %d parts, and miss the step from 9 to 10", fewest, most)
	}
}

func TestSplitRefusesASmallCap(t *testing.T) {
	for _, maxBytes := range []int{-1, 0, MinPartSize - 1} {
		if parts, err := Split(nil, maxBytes); parts != nil || err != ErrCapTooSmall {
			t.Errorf("cap %d: got %q, %v", maxBytes, parts, err)
		}
	}
}

func TestSplitEachStopsAtAnError(t *testing.T) {
	calls := 0
	err := SplitEach(make([]byte, 1000), MinPartSize, func(_, _ int, _ []byte) error {
		calls++
		return errBroken
	})
	if calls != 1 || err != errBroken {
		t.Errorf("got %d calls, %v", calls, err)
	}
}
