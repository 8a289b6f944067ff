package tailseal

import (
	"crypto/sha256"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
)

func surveyFrame(number int64, isLast bool) string {
	return SealString(frameHeader("0123456789abcdef", number, isLast) + "data")
}

func surveyPart(number int64, slice, whole string) string {
	set := partSet{2, int64(len(whole)), fmt.Sprintf("%x", sha256.Sum256([]byte(whole)))}
	return SealString(partHeader(set, number) + slice)
}

func TestSurveyJudgesWholeMessages(t *testing.T) {
	long := strings.Repeat("a", 3*longestHeader)
	p1, p2 := surveyPart(1, long, long+"b"), surveyPart(2, "b", long+"b")
	wrong, otherSet := surveyPart(2, "c", long+"b"), surveyPart(2, "y", "xy")
	f1, f2, f3 := surveyFrame(1, false), surveyFrame(2, false), surveyFrame(3, true)
	otherStream := SealString(frameHeader("ffffffffffffffff", 1, true))
	plain := SealString("hello")
	for _, test := range []struct {
		name, want string
		inputs     []string
	}{
		{"plain envelopes", "intact; altered; altered", []string{plain, plain + plain, plain + f1}},
		{"a lone part", "truncated 2", []string{p1}},
		{"parts in any order", "intact; intact", []string{p2, plain, p1, p2}},
		{"parts in one input", "intact", []string{p2 + p1}},
		{"two sets", "intact; truncated 1", []string{p1, otherSet, p2}},
		{"two sets in one input", "altered", []string{p1 + p2 + otherSet}},
		{"a wrong slice", "altered", []string{p1, wrong}},
		{"parts that disagree", "altered", []string{p1, p2, wrong}},
		{"a cut part", "truncated 2; truncated", []string{p1, p2[:200]}},
		{"a stream", "intact", []string{byteOrderMark + f1 + f2 + f3}},
		{"frames over several inputs", "intact", []string{f3, f1 + f2, f1}},
		{"no last frame", "truncated 3 onwards", []string{f1 + f2}},
		{"a gap", "truncated 2", []string{f1, f3}},
		{"a cut frame", "truncated 2 onwards", []string{f1 + f2[:40]}},
		{"a cut after the whole", "altered", []string{f1 + f2 + f3 + "T"}},
		{"damage counts for nothing", "altered; truncated 2 onwards", []string{f1 + f2 + f3 + "x", f1}},
		{"a frame after the last", "altered", []string{f1 + f2 + f3, surveyFrame(4, false)}},
		{"two streams", "truncated 2 onwards; intact", []string{f1, otherStream}},
		{"two streams in one input", "altered", []string{otherStream + f1}},
		{"no frame in a stream", "altered", []string{otherStream + plain}},
		{"a huge number", "truncated 1 to 999999999999998", []string{surveyFrame(999999999999999, true)}},
		{"other versions", "unsupported; unsupported", []string{SealString("TAILSEAL-PART/9 x"), SealString("TAILSEAL-STREAM/12 x") + plain}},
		{"prose about headers", "intact", []string{SealString("TAILSEAL-PART/1 starts a part")}},
	} {
		for _, wrap := range []func(io.Reader) io.Reader{iotest.DataErrReader, iotest.OneByteReader} {
			var survey Survey
			for _, text := range test.inputs {
				if err := survey.Add("input", wrap(strings.NewReader(text))); err != nil {
					t.Fatal(err)
				}
			}
			var lines []string
			for _, f := range survey.Findings() {
				lines = append(lines, strings.TrimSpace(string(f.Verdict)+" "+formatRanges(f.Missing)))
			}
			if got := strings.Join(lines, "; "); got != test.want {
				t.Errorf("%s: got %q, want %q", test.name, got, test.want)
			}
		}
	}
}

func TestSurveyKeepsNothingOfAnUnreadableInput(t *testing.T) {
	var survey Survey
	broken := io.MultiReader(strings.NewReader(surveyFrame(1, true)), iotest.ErrReader(io.ErrClosedPipe))
	if err := survey.Add("input", broken); err == nil || len(survey.Findings()) > 0 {
		t.Errorf("got %v and %v", err, survey.Findings())
	}
}

func TestSurveyHoldsNoPlainBodyAndNoFrame(t *testing.T) {
	for _, header := range []string{"", "TAILSEAL-PART/1 ", frameHeader("0123456789abcdef", 1, true)} {
		message := SealString(header + strings.Repeat("x", MaxStreamBuffer+1))
		var survey Survey
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := survey.Add("input", strings.NewReader(message))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err != nil || used > 1<<20 || survey.Findings()[0].Verdict != Intact {
			t.Errorf("%q: allocated %d bytes; %v, %v", header, used, err, survey.Findings())
		}
	}
}
