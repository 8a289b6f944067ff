// Package vectors runs the shared vectors through the library's API. That shows
// what the conformance runner cannot see from a command, such as missing ranges.
package vectors

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/tailseal"
)

const vectorsFolder = "../../../../../vectors"

type vector struct {
	ID       string
	File     string
	Roles    []string
	Expected struct {
		Verdict    tailseal.Verdict
		ExitCode   int `json:"exit_code"`
		BodyOffset int `json:"body_offset"`
		BodyBytes  int `json:"body_bytes"`
	}
	content []byte // of File
}

// forEachVector runs check as a subtest for each vector that has the role.
func forEachVector(t *testing.T, suite, role string, check func(*testing.T, vector)) {
	var manifest struct{ Vectors []vector }
	decode(t, readFile(t, suite, "manifest.json"), &manifest)
	count := 0
	for _, v := range manifest.Vectors {
		if slices.Contains(v.Roles, role) {
			count++
			t.Run(v.ID, func(t *testing.T) {
				v.content = readFile(t, suite, v.File)
				check(t, v)
			})
		}
	}
	if count == 0 {
		t.Errorf("the suite %s has no vector for the role %s", suite, role)
	}
}

func readFile(t *testing.T, suite, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(vectorsFolder, suite, name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func decode(t *testing.T, text []byte, into any) {
	t.Helper()
	if err := json.Unmarshal(text, into); err != nil {
		t.Fatal(err)
	}
}

// blob is bytes in any of the four notations of spec/conformance.md.
type blob []byte

func (b *blob) UnmarshalJSON(text []byte) error {
	switch text[0] {
	case '[':
		var pieces []blob
		err := json.Unmarshal(text, &pieces)
		*b = bytes.Join(plain(pieces), nil)
		return err
	case '{':
		var object struct {
			Base64 []byte
			Repeat string
			Times  int
		}
		err := json.Unmarshal(text, &object)
		*b = append(object.Base64, bytes.Repeat([]byte(object.Repeat), object.Times)...)
		return err
	default:
		var s string
		err := json.Unmarshal(text, &s)
		*b = blob(s)
		return err
	}
}

func plain(blobs []blob) [][]byte {
	all := make([][]byte, len(blobs))
	for i, b := range blobs {
		all[i] = b
	}
	return all
}

// checkOutcome compares what a call returned with the vector's verdict and bytes.
func checkOutcome(t *testing.T, v vector, got []byte, err error, want []byte) {
	t.Helper()
	if tailseal.VerdictOf(err) != v.Expected.Verdict {
		t.Errorf("got the error %v, want the verdict %s", err, v.Expected.Verdict)
	}
	if !bytes.Equal(got, want) {
		t.Errorf("got %d bytes %.60q, want %d bytes %.60q", len(got), got, len(want), want)
	}
}
