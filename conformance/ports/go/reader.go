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
	in := &input{source: r, buffer: make([]byte, chunkSize)}
	verdict := in.readMessage(sink)
	if in.err != nil && in.err != io.EOF {
		return "", in.err
	}
	return verdict, nil
}

// input treats any error as its end, which keeps the grammar free of error
// checks; judge then drops the verdict unless that error was io.EOF.
type input struct {
	source io.Reader
	buffer []byte
	unread []byte
	err    error
}

// fill reports whether n bytes are unread, and reads more if it has to.
func (in *input) fill(n int) bool {
	for len(in.unread) < n && in.err == nil {
		kept := copy(in.buffer, in.unread)
		var added int
		added, in.err = in.source.Read(in.buffer[kept:])
		in.unread = in.buffer[:kept+added]
	}
	return len(in.unread) >= n
}

func (in *input) skip(n int) { in.unread = in.unread[n:] }

func (in *input) readMessage(sink io.Writer) Verdict {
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

	hash := sha256.New()
	if !in.copyBody(io.MultiWriter(sink, hash), length) {
		return Truncated
	}
	if !in.match(endBeforeDigest(length)) || !in.matchDigest(hash.Sum(nil)) {
		return in.mismatch()
	}
	in.skipPadding()
	if in.fill(1) {
		return Altered
	}
	return Intact
}

// accept consumes all of text or nothing.
func (in *input) accept(text string) bool {
	if !in.fill(len(text)) || string(in.unread[:len(text)]) != text {
		return false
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
