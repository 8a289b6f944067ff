package tailseal

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// NoEnd is the Last of a [Range] whose end is not known.
const NoEnd int64 = math.MaxInt64

// A Range is the numbers of parts or frames from First to Last, both included.
type Range struct {
	First, Last int64
}

// String gives "2", "2 to 3" or "5 onwards".
func (r Range) String() string {
	switch r.Last {
	case r.First:
		return fmt.Sprint(r.First)
	case NoEnd:
		return fmt.Sprintf("%d onwards", r.First)
	default:
		return fmt.Sprintf("%d to %d", r.First, r.Last)
	}
}

// gaps lists the numbers from first to last that are not keys of present, all
// of which lie in that span. It visits the keys and never the span, because a
// header can declare 10^15 numbers.
func gaps[V any](present map[int64]V, first, last int64) []Range {
	var missing []Range
	next := first
	for _, number := range sortedNumbers(present) {
		if number > next {
			missing = append(missing, Range{next, number - 1})
		}
		next = number + 1
	}
	if next <= last {
		missing = append(missing, Range{next, last})
	}
	return missing
}

func sortedNumbers[V any](present map[int64]V) []int64 {
	numbers := make([]int64, 0, len(present))
	for number := range present {
		numbers = append(numbers, number)
	}
	slices.Sort(numbers)
	return numbers
}

func formatRanges(ranges []Range) string {
	texts := make([]string, len(ranges))
	for i, r := range ranges {
		texts[i] = r.String()
	}
	return strings.Join(texts, ", ")
}
