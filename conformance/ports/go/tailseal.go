// Verify, Open and Seal on readers and writers. Projects copy this file and
// reader.go on their own, so these two use nothing from the other files.

package tailseal

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
)

// MaxBodySize is the most bytes of body that Open and Seal will hold.
const MaxBodySize = 1 << 30

// ErrTooLarge reports that more than MaxBodySize bytes of body arrived.
var ErrTooLarge = errors.New("body is over the limit of 1 GiB")

// A Verdict says what became of a message. The zero value is no verdict, so an
// ignored error is never mistaken for Intact.
type Verdict string

// The five verdicts. Only Intact says anything about the body.
const (
	Intact      Verdict = "intact"      // all of the body arrived, unchanged
	Truncated   Verdict = "truncated"   // the input ends before it should
	Unsupported Verdict = "unsupported" // another version of the format
	Altered     Verdict = "altered"     // something changed the envelope
	Unsealed    Verdict = "unsealed"    // no trace of an envelope
)

const (
	magic        = "TAILSEAL/"
	afterVersion = " BEGIN bytes="
	afterLength  = "\n\n"
)

func endBeforeDigest(length int64) string {
	return fmt.Sprintf("\n%s1 END bytes=%d sha256=", magic, length)
}

// Verify gives r its verdict, in constant memory. It may stop reading once the
// verdict is certain. An error comes with no verdict.
func Verify(r io.Reader) (Verdict, error) {
	return judge(r, io.Discard)
}

// Open is like Verify, and also writes the body to w if the verdict is Intact.
// It writes nothing before r has ended.
func Open(w io.Writer, r io.Reader) (Verdict, error) {
	var body heldBody
	if verdict, err := judge(r, &body); verdict != Intact {
		return verdict, err
	}
	if err := body.releaseTo(w); err != nil {
		return "", err
	}
	return Intact, nil
}

// Seal writes to w the envelope of all the bytes in r, and a final LF. It
// writes nothing before r has ended.
func Seal(w io.Writer, r io.Reader) error {
	var body heldBody
	hash := sha256.New()
	length, err := io.Copy(io.MultiWriter(&body, hash), r)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "%s1%s%d%s", magic, afterVersion, length, afterLength); err != nil {
		return err
	}
	if err := body.releaseTo(w); err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%x\n", endBeforeDigest(length), hash.Sum(nil))
	return err
}

// heldBody keeps chunks, since regrowing one slice would multiply peak memory.
type heldBody struct {
	chunks [][]byte
	size   int
}

func (b *heldBody) Write(p []byte) (int, error) {
	if len(p) > MaxBodySize-b.size {
		return 0, ErrTooLarge
	}
	for rest := p; len(rest) > 0; {
		used := b.size % chunkSize
		if used == 0 {
			b.chunks = append(b.chunks, make([]byte, 0, chunkSize))
		}
		last := &b.chunks[len(b.chunks)-1]
		n := min(len(rest), chunkSize-used)
		*last = append(*last, rest[:n]...)
		b.size += n
		rest = rest[n:]
	}
	return len(p), nil
}

func (b *heldBody) releaseTo(w io.Writer) error {
	for _, chunk := range b.chunks {
		if _, err := w.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}
