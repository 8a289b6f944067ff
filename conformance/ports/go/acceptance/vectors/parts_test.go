package vectors

import (
	"bytes"
	"errors"
	"testing"

	"example.com/tailseal"
)

type partsCase struct {
	Parts    []blob
	Whole    blob
	MaxBytes int `json:"max_bytes"`
}

func TestJoin(t *testing.T) {
	forEachVector(t, "parts", "join", func(t *testing.T, v vector) {
		var c partsCase
		decode(t, v.content, &c)
		if v.Expected.Verdict != tailseal.Intact {
			c.Whole = nil
		}
		got, err := tailseal.Join(plain(c.Parts))
		checkOutcome(t, v, got, err, c.Whole)
	})
}

func TestSplit(t *testing.T) {
	forEachVector(t, "parts", "split", func(t *testing.T, v vector) {
		var c partsCase
		decode(t, v.content, &c)
		parts, err := tailseal.Split(c.Whole, c.MaxBytes)
		if v.Expected.ExitCode != 0 {
			if parts != nil || !errors.Is(err, tailseal.ErrCapTooSmall) {
				t.Errorf("got %d parts, %v", len(parts), err)
			}
			return
		}
		for i, part := range parts {
			if len(part) > c.MaxBytes {
				t.Errorf("part %d has %d bytes", i+1, len(part))
			}
		}
		got, joinErr := tailseal.Join(parts)
		if err := errors.Join(err, joinErr); err != nil || !bytes.Equal(got, c.Whole) {
			t.Errorf("joined %d of %d bytes, %v", len(got), len(c.Whole), err)
		}
	})
}
