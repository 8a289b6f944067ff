// Splitting a whole into parts (spec/parts.md).
//
// Each part's header states the count of parts, and the count depends on how
// much room the headers leave. So the cuts are planned before anything is
// written: first for a count of one digit, then of two, and so on until the
// planned count has no more digits than were allowed for.

package tailseal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"unicode/utf8"
)

// MinPartSize is the smallest cap that [Split] accepts. The envelope and the
// header take about 250 bytes of each part.
const MinPartSize = 400

// ErrCapTooSmall reports a cap under [MinPartSize].
var ErrCapTooSmall = fmt.Errorf("a cap under %d bytes leaves no useful room in a part", MinPartSize)

// Split cuts whole into parts of at most maxBytes each, for a channel that
// caps the size of a message. Each part is an envelope, and [Join] puts them
// together again. It cuts after a line where one ends near the cap, and cuts
// valid UTF-8 only between characters.
//
// It fails with [ErrCapTooSmall], or with [ErrTooLarge] for a whole over
// [MaxBodySize], which Join would refuse.
func Split(whole []byte, maxBytes int) ([][]byte, error) {
	var parts [][]byte
	err := SplitEach(whole, maxBytes, func(_, _ int, part []byte) error {
		parts = append(parts, part)
		return nil
	})
	return parts, err
}

// SplitString is [Split] for strings.
func SplitString(whole string, maxBytes int) ([]string, error) {
	var parts []string
	err := SplitEach([]byte(whole), maxBytes, func(_, _ int, part []byte) error {
		parts = append(parts, string(part))
		return nil
	})
	return parts, err
}

// SplitEach is like [Split], but makes one part at a time and passes it to
// send, numbered from 1 to count. It stops at send's first error and returns it.
func SplitEach(whole []byte, maxBytes int, send func(number, count int, part []byte) error) error {
	if maxBytes < MinPartSize {
		return ErrCapTooSmall
	}
	if len(whole) > MaxBodySize {
		return ErrTooLarge
	}
	digest := sha256.Sum256(whole)
	s := splitter{
		whole: whole,
		// Any higher cap gives the same single part, and could overflow a sum.
		maxBytes: min(maxBytes, len(whole)+MinPartSize),
		isText:   utf8.Valid(whole),
		set:      partSet{size: int64(len(whole)), digest: hex.EncodeToString(digest[:])},
	}
	pieces := s.plan()
	for i, piece := range pieces {
		if err := send(i+1, len(pieces), sealWithHeader(partHeader(s.set, int64(i+1)), piece)); err != nil {
			return err
		}
	}
	return nil
}

type splitter struct {
	whole    []byte
	maxBytes int
	isText   bool
	set      partSet
}

// plan returns the slices, and leaves their count in s.set.
func (s *splitter) plan() [][]byte {
	for s.set.count = 9; ; s.set.count = s.set.count*10 + 9 {
		if pieces, ok := s.cutWithinCount(); ok {
			s.set.count = int64(len(pieces))
			return pieces
		}
	}
}

// cutWithinCount gives up if the whole needs more than s.set.count parts.
func (s *splitter) cutWithinCount() (pieces [][]byte, ok bool) {
	rest := s.whole
	for number := int64(1); number <= s.set.count; number++ {
		room := s.room(number)
		if len(rest) <= room {
			return append(pieces, rest), true
		}
		cut := s.bestCut(rest, room)
		pieces, rest = append(pieces, rest[:cut]), rest[cut:]
	}
	return nil, false
}

// room is the size of the longest slice that fits. It has to be exact: a safe
// guess could miss an LF in "the last 16 bytes that would fit" (PART-LINES).
func (s *splitter) room(number int64) int {
	maxEnvelope := s.maxBytes - len("\n")
	bodySize := maxEnvelope - (envelopeSize(maxEnvelope) - maxEnvelope)
	// The body's length can have one digit fewer than was just allowed for.
	for envelopeSize(bodySize+1) <= maxEnvelope {
		bodySize++
	}
	return bodySize - len(partHeader(s.set, number))
}

// bestCut gives up at most an eighth of the cap to keep a line whole.
func (s *splitter) bestCut(rest []byte, room int) int {
	from := room - s.maxBytes/8
	if i := bytes.LastIndexByte(rest[from:room], '\n'); i >= 0 {
		return from + i + 1
	}
	cut := room
	for s.isText && !utf8.RuneStart(rest[cut]) {
		cut--
	}
	return cut
}
