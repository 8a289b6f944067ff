// The envelope's grammar, as one pass over the input in constant memory. It
// follows "One way to read" in spec/envelope.md: each step consumes the bytes
// that it expects, and the first step that cannot do so decides the verdict.
// If a byte is there, it is a wrong one: altered. If none is: truncated.
//
// No step waits for a byte that it does not need, because a stream has to
// release a frame on the last digit of its digest.

package tailseal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"strings"
)

const (
	byteOrderMark   = "\xef\xbb\xbf"
	utf16Magic      = "T\x00A\x00I\x00L\x00S\x00E\x00A\x00L\x00/"
	maxLengthDigits = 15
	chunkSize       = 64 << 10
)

// judge copies the body, not yet verified, to sink on its way to a verdict.
func judge(r io.Reader, sink io.Writer) (Verdict, error) {
	in := &input{source: r}
	verdict := in.readMessage(sink)
	if err := in.failure(); err != nil {
		return "", err
	}
	return verdict, nil
}

// input treats any error as its end, which keeps the grammar free of error
// checks; the caller then drops the verdict if failure reports an error.
type input struct {
	source io.Reader
	buffer []byte
	unread []byte
	err    error
	isBusy bool // the last read filled the buffer

	hasBegun bool  // a whole begin line was read
	declared int64 // the length in that line
	received int64 // how much of that length arrived
}

func (in *input) failure() error {
	if in.err == io.EOF {
		return nil
	}
	return in.err
}

// fill reports whether n bytes are unread, and reads more if it has to.
func (in *input) fill(n int) bool {
	for len(in.unread) < n && in.err == nil {
		in.growBuffer()
		kept := copy(in.buffer, in.unread)
		var added int
		added, in.err = in.source.Read(in.buffer[kept:])
		in.unread = in.buffer[:kept+added]
		in.isBusy = len(in.unread) == len(in.buffer)
	}
	return len(in.unread) >= n
}

// growBuffer starts small, so that each of very many short messages does not
// pay for a buffer that suits a long one.
func (in *input) growBuffer() {
	const firstSize = 512
	if in.buffer == nil {
		in.buffer = make([]byte, firstSize)
	} else if in.isBusy && len(in.buffer) < chunkSize {
		in.buffer = make([]byte, 2*len(in.buffer))
	}
}

func (in *input) skip(n int) { in.unread = in.unread[n:] }

// readMessage judges an input that should hold one envelope and nothing else.
func (in *input) readMessage(sink io.Writer) Verdict {
	if verdict := in.readFirstEnvelope(sink); verdict != Intact {
		return verdict
	}
	in.skipPadding()
	if in.fill(1) {
		return Altered
	}
	return Intact
}

// readFirstEnvelope reads from offset 0 to the last digit of the digest.
func (in *input) readFirstEnvelope(sink io.Writer) Verdict {
	if !in.accept(byteOrderMark) && in.endsWithin(byteOrderMark) {
		return Truncated
	}
	in.skipPadding()
	if !in.accept(magic) {
		if in.endsWithin(magic) {
			return Truncated
		}
		return in.searchForTrace()
	}
	return in.readAfterMagic(sink)
}

func (in *input) readAfterMagic(sink io.Writer) Verdict {
	isVersionOne := in.accept("1")
	if in.atDigit() {
		return Unsupported
	}
	if !isVersionOne || !in.match(afterVersion) {
		return in.mismatch()
	}
	length, ok := in.readLength()
	if !ok || !in.match(afterLength) {
		return in.mismatch()
	}
	in.hasBegun, in.declared, in.received = true, length, 0

	hash := sha256.New()
	if !in.copyBody(io.MultiWriter(sink, hash), length) {
		return Truncated
	}
	if !in.match(endBeforeDigest(length)) || !in.matchDigest(hash.Sum(nil)) {
		return in.mismatch()
	}
	return Intact
}

// accept consumes all of text or nothing.
func (in *input) accept(text string) bool {
	for i := 0; i < len(text); i++ {
		if !in.fill(i+1) || in.unread[i] != text[i] {
			return false
		}
	}
	in.skip(len(text))
	return true
}

// match consumes text up to the first wrong byte, which it leaves for mismatch.
func (in *input) match(text string) bool {
	for i := range text {
		if !in.accept(text[i : i+1]) {
			return false
		}
	}
	return true
}

func (in *input) matchDigest(digest []byte) bool {
	for _, digit := range hex.EncodeToString(digest) {
		if !in.accept(string(digit)) && !in.accept(strings.ToUpper(string(digit))) {
			return false
		}
	}
	return true
}

// mismatch tells a wrong byte from a missing one.
func (in *input) mismatch() Verdict {
	if in.fill(1) {
		return Altered
	}
	return Truncated
}

func (in *input) endsWithin(text string) bool {
	return !in.fill(len(text)) && strings.HasPrefix(text, string(in.unread))
}

func (in *input) atDigit() bool {
	return in.fill(1) && '0' <= in.unread[0] && in.unread[0] <= '9'
}

// readLength leaves a surplus digit unread, so that the next match fails on it.
func (in *input) readLength() (length int64, ok bool) {
	if in.accept("0") {
		return 0, true
	}
	for digits := 0; digits < maxLengthDigits && in.atDigit(); digits++ {
		length = length*10 + int64(in.unread[0]-'0')
		in.skip(1)
	}
	return length, length > 0
}

func (in *input) copyBody(w io.Writer, length int64) bool {
	for length > 0 && in.fill(1) {
		n := min(length, int64(len(in.unread)))
		if _, err := w.Write(in.unread[:n]); err != nil {
			in.err = err
			return false
		}
		in.skip(int(n))
		in.received += n
		length -= n
	}
	return length == 0
}

func (in *input) skipPadding() {
	for in.fill(1) {
		if in.unread = bytes.TrimLeft(in.unread, " \t\r\n"); len(in.unread) > 0 {
			return
		}
	}
}

// searchForTrace can ignore what was consumed: no trace starts in a BOM or padding.
func (in *input) searchForTrace() Verdict {
	for {
		if bytes.Contains(in.unread, []byte(magic)) || bytes.Contains(in.unread, []byte(utf16Magic)) {
			return Altered
		}
		// A trace can straddle two reads.
		overlap := min(len(in.unread), len(utf16Magic)-1)
		in.skip(len(in.unread) - overlap)
		if !in.fill(overlap + 1) {
			return Unsealed
		}
	}
}
