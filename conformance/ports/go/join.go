// Joining parts (spec/parts.md).
//
// A Joiner keeps the slices of the first set that it meets, by number, and
// notes a Fault for every input that it cannot use. Nothing is decided until
// the whole is asked for, because a damaged part can still be sent again. Only
// two faults cannot be mended that way: a second set, and two different slices
// with one number. After either, nobody can know which whole was meant.

package tailseal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
)

// Join returns the whole that parts were split from. They can be in any order
// and be repeated, and a damaged one does no harm if a good copy is there too.
//
// Unless the whole is proved, it returns nil and a [*JoinError], which calls
// the parts "input 1", "input 2" and so on. Past [MaxBodySize] it fails with
// [ErrTooLarge].
func Join(parts [][]byte) ([]byte, error) {
	return joinAll(len(parts), func(i int) io.Reader { return bytes.NewReader(parts[i]) })
}

// JoinStrings is [Join] for strings.
func JoinStrings(parts []string) (string, error) {
	whole, err := joinAll(len(parts), func(i int) io.Reader { return strings.NewReader(parts[i]) })
	return string(whole), err
}

func joinAll(count int, input func(i int) io.Reader) ([]byte, error) {
	var joiner Joiner
	for i := 0; i < count; i++ {
		if err := joiner.Add(fmt.Sprint("input ", i+1), input(i)); err != nil {
			return nil, err
		}
	}
	whole := bytes.NewBuffer(make([]byte, 0, joiner.heldBytes))
	if _, err := joiner.WriteTo(whole); err != nil {
		return nil, err
	}
	return whole.Bytes(), nil
}

// A Joiner collects parts as they arrive. Its zero value is ready to use. It
// is not safe for concurrent use.
type Joiner struct {
	set         partSet          // of the first part
	slices      map[int64][]byte // by number; nil before the first part
	heldBytes   int
	inputs      int
	faults      []Fault
	isAmbiguous bool
}

// Add reads one input. Its name, such as a path, is only for [Fault].
//
// A damaged input is no error here, since a good copy can follow. An error is
// a failure to read or [ErrTooLarge], and the input then counts as not added.
func (j *Joiner) Add(name string, r io.Reader) error {
	// MinPartSize is more than any header needs.
	body := limitedBuffer{limit: MaxBodySize + MinPartSize, tooLarge: ErrTooLarge}
	report, err := inspect(r, &body)
	if err != nil {
		return err
	}
	fault := report.Err()
	if fault == nil {
		if fault = j.take(body.held.Bytes()); fault == ErrTooLarge {
			return fault
		}
	}
	if fault != nil {
		j.faults = append(j.faults, Fault{Index: j.inputs, Name: name, Err: fault})
	}
	j.inputs++
	return nil
}

// take keeps the slice in an intact body, or says why not.
func (j *Joiner) take(body []byte) error {
	p, ok := parsePart(body)
	if !ok {
		return ErrNotPart
	}
	return j.takePart(p)
}

func (j *Joiner) takePart(p part) error {
	if j.slices != nil && p.set != j.set {
		j.isAmbiguous = true
		return fmt.Errorf("part %d of %d: %w", p.number, p.set.count, ErrOtherSet)
	}
	if earlier, isRepeat := j.slices[p.number]; isRepeat {
		if bytes.Equal(earlier, p.slice) {
			return nil
		}
		j.isAmbiguous = true
		return fmt.Errorf("part %d of %d: %w", p.number, p.set.count, ErrPartConflict)
	}
	if len(p.slice) > MaxBodySize-j.heldBytes {
		return ErrTooLarge
	}
	if j.slices == nil {
		j.set, j.slices = p.set, map[int64][]byte{}
	}
	// The buffer that the body grew in can be twice its size.
	j.slices[p.number] = bytes.Clone(p.slice)
	j.heldBytes += len(p.slice)
	return nil
}

// Complete reports, in constant time, whether no part is missing. It tells a
// loop when to stop waiting; only [Joiner.WriteTo] proves the whole.
func (j *Joiner) Complete() bool {
	return j.slices != nil && int64(len(j.slices)) == j.set.count
}

// Missing lists the numbers of the parts to ask for again. Before the first
// good part the count is unknown, so they are "1 onwards".
func (j *Joiner) Missing() []Range {
	if j.slices == nil {
		return []Range{{1, NoEnd}}
	}
	return gaps(j.slices, 1, j.set.count)
}

// Faults lists the inputs that were of no use, also if the whole is proved.
func (j *Joiner) Faults() []Fault {
	return append([]Fault(nil), j.faults...)
}

// WriteTo writes the whole to w if its length and SHA-256 are proved.
// Otherwise it writes nothing and returns a [*JoinError]; more parts can then
// be added for another try.
func (j *Joiner) WriteTo(w io.Writer) (written int64, err error) {
	if err := j.prove(); err != nil {
		return 0, err
	}
	for number := int64(1); number <= j.set.count && err == nil; number++ {
		var n int
		n, err = w.Write(j.slices[number])
		written += int64(n)
	}
	return written, err
}

func (j *Joiner) prove() error {
	mismatch := j.Complete() && !j.matchesHeader()
	if j.Complete() && !mismatch && !j.isAmbiguous {
		return nil
	}
	verdict := Truncated
	if mismatch {
		verdict = Altered
	}
	for _, fault := range j.faults {
		if VerdictOf(fault.Err) != Truncated {
			verdict = Altered
		}
	}
	return &JoinError{Verdict: verdict, Missing: j.Missing(), Faults: j.Faults(), Mismatch: mismatch}
}

func (j *Joiner) matchesHeader() bool {
	hash := sha256.New()
	for number := int64(1); number <= j.set.count; number++ {
		hash.Write(j.slices[number])
	}
	return int64(j.heldBytes) == j.set.size && hex.EncodeToString(hash.Sum(nil)) == j.set.digest
}
