package vectors

import (
	"bytes"
	"testing"

	"example.com/tailseal"
)

// body is empty unless the vector is intact.
func (v vector) body() []byte {
	return v.content[v.Expected.BodyOffset:][:v.Expected.BodyBytes]
}

func TestOpenBytes(t *testing.T) {
	forEachVector(t, "envelope", "open", func(t *testing.T, v vector) {
		got, err := tailseal.OpenBytes(v.content)
		checkOutcome(t, v, got, err, v.body())
	})
}

func TestSealBytes(t *testing.T) {
	forEachVector(t, "envelope", "seal", func(t *testing.T, v vector) {
		if got := tailseal.SealBytes(v.body()); !bytes.Equal(got, v.content) {
			t.Errorf("got %.200q", got)
		}
	})
}
