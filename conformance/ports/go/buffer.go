package tailseal

import "bytes"

// limitedBuffer holds the body of a part or a frame in one piece. It grows
// with the bytes that arrive, and never from a declared length.
type limitedBuffer struct {
	held     bytes.Buffer
	limit    int
	tooLarge error // what a write past the limit fails with
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if len(p) > b.limit-b.held.Len() {
		return 0, b.tooLarge
	}
	return b.held.Write(p)
}
