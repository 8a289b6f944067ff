package tailseal

import (
	"errors"
	"io"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// partOf makes a part that claims to be of the whole called body.
func partOf(number, count int64, slice string) string {
	return SealString(partHeader(partSet{count, int64(len(body)), digest}, number) + slice)
}

// allocatedBy counts all the bytes that work allocates, also those it frees.
func allocatedBy(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

var partOne, partTwo, partThree = partOf(1, 3, "Do "), partOf(2, 3, "not "), partOf(3, 3, "publish.\n")

func TestJoinLooksPastRepeatsAndDamage(t *testing.T) {
	upperCase := SealString(partHeader(partSet{3, 16, strings.ToUpper(digest)}, 1) + "Do ")
	got, err := JoinStrings([]string{partThree, partTwo[:50], "hello", envelope, upperCase, partTwo, partOne})
	if got != body || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestJoinErrorNamesTheFaults(t *testing.T) {
	const huge = 999999999999999
	for name, test := range map[string]struct {
		parts   []string
		verdict Verdict
		missing []Range
		fault   error // of the last input
	}{
		"nothing":      {nil, Truncated, []Range{{1, NoEnd}}, nil},
		"absent":       {[]string{partTwo}, Truncated, []Range{{1, 1}, {3, 3}}, nil},
		"huge count":   {[]string{partOf(2, huge, "")}, Truncated, []Range{{1, 1}, {3, huge}}, nil},
		"cut":          {[]string{partOne, partTwo[:50]}, Truncated, []Range{{2, 3}}, ErrTruncated},
		"plain text":   {[]string{partOne, "hello"}, Altered, []Range{{2, 3}}, ErrUnsealed},
		"past count":   {[]string{partOne, partOf(4, 3, "")}, Altered, []Range{{2, 3}}, ErrNotPart},
		"another set":  {[]string{partOf(1, 1, body), partOne}, Altered, nil, ErrOtherSet},
		"two versions": {[]string{partOf(1, 1, body), partOf(1, 1, "x")}, Altered, nil, ErrPartConflict},
		"wrong whole":  {[]string{partOne, partOf(2, 3, "now "), partThree}, Altered, nil, nil},
	} {
		got, err := JoinStrings(test.parts)
		var failed *JoinError
		if got != "" || !errors.As(err, &failed) {
			t.Fatalf("%s: got %q, %v", name, got, err)
		}
		if VerdictOf(err) != test.verdict || !reflect.DeepEqual(failed.Missing, test.missing) ||
			failed.Mismatch != (name == "wrong whole") {
			t.Errorf("%s: got %v", name, err)
		}
		if test.fault == nil && len(failed.Faults) == 0 {
			continue
		}
		if len(failed.Faults) != 1 || failed.Faults[0].Index != 1 || !errors.Is(failed.Faults[0].Err, test.fault) {
			t.Errorf("%s: got the faults %v", name, failed.Faults)
		}
	}
}

func TestJoinerCanTryAgain(t *testing.T) {
	var joiner Joiner
	var out strings.Builder
	for i, message := range []string{partThree, partOne, partTwo} {
		if _, err := joiner.WriteTo(&out); !errors.Is(err, ErrTruncated) || joiner.Complete() || out.Len() > 0 {
			t.Fatalf("with %d parts: got %q, %v", i, out.String(), err)
		}
		if err := joiner.Add("unreadable", failingAfter(message)); err != errBroken {
			t.Fatalf("a read error gave %v", err)
		}
		if err := joiner.Add("good", strings.NewReader(message)); err != nil {
			t.Fatal(err)
		}
	}
	if n, err := joiner.WriteTo(&out); n != 16 || err != nil || out.String() != body || joiner.Faults() != nil {
		t.Errorf("got %q, %d, %v", out.String(), n, err)
	}
}

func TestJoinerKeepsToItsLimit(t *testing.T) {
	// Starting nearly full spares the test a gibibyte.
	joiner := Joiner{heldBytes: MaxBodySize - len("Do ")}
	add := func(message string) error { return joiner.Add("", strings.NewReader(message)) }
	if first, repeat, over := add(partOne), add(partOne), add(partTwo); first != nil || repeat != nil || over != ErrTooLarge {
		t.Errorf("got %v, %v, %v", first, repeat, over)
	}
	if _, err := joiner.WriteTo(io.Discard); !errors.Is(err, ErrTruncated) {
		t.Errorf("got %v", err)
	}
}

func TestManyPartsCostLittleEach(t *testing.T) {
	whole := strings.Repeat("x", 3<<20)
	parts := mustSplit(t, whole, MinPartSize)
	slices.Reverse(parts)
	allocated := allocatedBy(func() {
		if got, err := JoinStrings(parts); got != whole || err != nil {
			t.Errorf("joined %d bytes, %v", len(got), err)
		}
	})
	if each := allocated / len(parts); each > 16<<10 {
		t.Errorf("allocated %d bytes for each of %d parts", each, len(parts))
	}
}
