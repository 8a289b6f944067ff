// The header lines that make an envelope's body a part or a frame.

package tailseal

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	ordinalPattern = `([1-9][0-9]{0,14})`
	idPattern      = `[0-9a-f]{16}`
)

var partPattern = regexp.MustCompile(`^TAILSEAL-PART/1 number=` + ordinalPattern + ` count=` + ordinalPattern +
	` bytes=(0|[1-9][0-9]{0,14}) sha256=([0-9a-fA-F]{64})\n\n`)

var framePattern = regexp.MustCompile(`^TAILSEAL-STREAM/1 id=(` + idPattern + `) number=` + ordinalPattern +
	`( last)?\n\n`)

// partSet is what all the parts of one whole agree in.
type partSet struct {
	count  int64
	size   int64
	digest string // in lower case, so that sets compare with ==
}

type part struct {
	set    partSet
	number int64
	slice  []byte
}

func partHeader(set partSet, number int64) string {
	return fmt.Sprintf("TAILSEAL-PART/1 number=%d count=%d bytes=%d sha256=%s\n\n",
		number, set.count, set.size, set.digest)
}

// parsePart returns a part whose slice shares the memory of body.
func parsePart(body []byte) (p part, ok bool) {
	fields := partPattern.FindSubmatch(body)
	if fields == nil {
		return part{}, false
	}
	set := partSet{count: decimal(fields[2]), size: decimal(fields[3]), digest: strings.ToLower(string(fields[4]))}
	p = part{set: set, number: decimal(fields[1]), slice: body[len(fields[0]):]}
	return p, p.number <= set.count
}

type frame struct {
	id     string
	number int64
	isLast bool
	data   []byte
}

func frameHeader(id string, number int64, isLast bool) string {
	mark := ""
	if isLast {
		mark = " last"
	}
	return fmt.Sprintf("TAILSEAL-STREAM/1 id=%s number=%d%s\n\n", id, number, mark)
}

// parseFrame returns a frame whose data shares the memory of body.
func parseFrame(body []byte) (f frame, ok bool) {
	fields := framePattern.FindSubmatch(body)
	if fields == nil {
		return frame{}, false
	}
	return frame{
		id:     string(fields[1]),
		number: decimal(fields[2]),
		isLast: len(fields[3]) > 0,
		data:   body[len(fields[0]):],
	}, true
}

// decimal cannot fail, since the patterns allow only 1 to 15 digits.
func decimal(digits []byte) int64 {
	n, _ := strconv.ParseInt(string(digits), 10, 64)
	return n
}
