package tailseal

import (
	"fmt"
	"strings"
)

// Why a [Joiner] could not use an intact envelope. Each also matches
// [ErrAltered] under [errors.Is].
var (
	ErrNotPart      error = alteredError("the envelope is intact, but holds no part")
	ErrOtherSet     error = alteredError("it belongs to another set than the first part")
	ErrPartConflict error = alteredError("it differs from an earlier part with that number")
)

var errPartsMismatch error = alteredError("the parts do not have the length and SHA-256 that they state")

// A Fault is an input that a [Joiner] could not use. A damaged input is known
// by its place and name only, since the number inside it cannot be trusted.
type Fault struct {
	Index int    // its place among the inputs, from 0
	Name  string // as given to [Joiner.Add]
	Err   error  // an [*EnvelopeError], [ErrNotPart], [ErrOtherSet] or [ErrPartConflict]
}

// String gives the input's name and what is wrong with it.
func (f Fault) String() string { return fmt.Sprintf("%s: %v", f.Name, f.Err) }

// A JoinError says why parts did not make a whole.
type JoinError struct {
	Verdict  Verdict // [Truncated] if parts are only absent or cut short, and otherwise [Altered]
	Missing  []Range // the numbers with no good part, in the set of the first part
	Faults   []Fault // the inputs that are damaged or do not belong
	Mismatch bool    // no part is missing, but they do not make the whole that they state
}

func (e *JoinError) Error() string {
	var reasons []string
	if len(e.Missing) > 0 {
		reasons = append(reasons, "missing parts: "+formatRanges(e.Missing))
	}
	if e.Mismatch {
		reasons = append(reasons, errPartsMismatch.Error())
	}
	for _, fault := range e.Faults {
		reasons = append(reasons, fault.String())
	}
	return fmt.Sprintf("whole is %s: %s", e.Verdict, strings.Join(reasons, "; "))
}

// Unwrap returns the error for the verdict. It leaves out the faults, so that
// one JoinError never matches two verdicts.
func (e *JoinError) Unwrap() error { return verdictError(e.Verdict) }
