// Writing a stream (spec/stream.md).
//
// Each Write becomes frames at once. The writer cannot know which data is the
// final piece, so the last frame is a separate one that only Finish sends. The
// first failure is kept, and blocks every later frame: a stream that lost data
// can then never be marked as whole.

package tailseal

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"
)

// MaxFrameData is the most bytes of data that a [StreamWriter] puts in a frame.
const MaxFrameData = 1 << 20

var (
	// ErrUnfinished is what [StreamWriter.Close] returns if no last frame was written.
	ErrUnfinished = errors.New("stream was closed without Finish, so its reader will say truncated")

	// ErrClosed reports the use of a [StreamWriter] after Finish or Close.
	ErrClosed = errors.New("stream is closed")
)

// WriteStream sends to w, as a stream, what produce writes. It finishes the
// stream only if produce returns nil. After an error or a panic, the stream's
// reader says [Truncated].
func WriteStream(w io.Writer, produce func(stream io.Writer) error) error {
	stream := NewStreamWriter(w)
	defer stream.Close()
	if err := produce(stream); err != nil {
		return err
	}
	return stream.Finish()
}

// SealStream sends all of r to w as a stream. It finishes the stream at the
// end of r, and not after a read error.
func SealStream(w io.Writer, r io.Reader) error {
	return WriteStream(w, func(stream io.Writer) error {
		_, err := io.Copy(stream, r)
		return err
	})
}

// A StreamWriter sends data as it is made, in numbered frames.
//
// Only [StreamWriter.Finish] marks the stream as whole. [StreamWriter.Close]
// never does, so it is safe to defer. Never defer Finish: it would also run
// after an error or a panic.
//
// Each frame is one Write to the destination, which can therefore send each as
// a message of its own. A frame adds about 180 bytes, so put a [bufio.Writer]
// in front of very small writes, and flush it before Finish.
//
// It is safe for concurrent use, so that a timer can send heartbeats.
type StreamWriter struct {
	destination io.Writer
	id          string

	mutex      sync.Mutex
	written    int64  // the number of the latest frame
	heldBack   []byte // the start of a character whose rest has not come
	isFinished bool
	err        error // once set, nothing more is written
}

// NewStreamWriter starts a stream with a new random id. It writes nothing yet.
func NewStreamWriter(w io.Writer) *StreamWriter {
	var id [8]byte
	if _, err := rand.Read(id[:]); err != nil {
		return &StreamWriter{err: fmt.Errorf("drawing a stream id: %w", err)}
	}
	return &StreamWriter{destination: w, id: hex.EncodeToString(id[:])}
}

// ID returns the stream's id, to give to [NewStreamReceiver].
func (s *StreamWriter) ID() string { return s.id }

// Write sends p at once, in as few frames as it fits in. It holds back only an
// unfinished UTF-8 character, so that each frame of a text is text too.
// After a failed write, the stream can no longer be finished.
func (s *StreamWriter) Write(p []byte) (n int, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.err == nil && n < len(p) {
		size := min(len(p)-n, MaxFrameData-len(s.heldBack))
		data := p[n : n+size]
		if len(s.heldBack) > 0 {
			data = append(s.heldBack, data...)
		}
		ready := startOfUnfinishedCharacter(data)
		if ready > 0 && s.writeFrame(data[:ready], false) != nil {
			break
		}
		s.heldBack = append([]byte(nil), data[ready:]...)
		n += size
	}
	return n, s.err
}

// Heartbeat sends a frame with no data, to show that the producer is alive.
func (s *StreamWriter) Heartbeat() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.writeFrame(nil, false)
}

// Finish writes the last frame, which tells readers that this was all. Call it
// only when the producer has finished well.
func (s *StreamWriter) Finish() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err := s.writeFrame(s.heldBack, true); err != nil {
		return err
	}
	s.isFinished, s.err = true, ErrClosed
	return nil
}

// Close abandons the stream and returns [ErrUnfinished], unless Finish has
// succeeded. It writes nothing, and does not close the destination.
func (s *StreamWriter) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.err = ErrClosed
	if !s.isFinished {
		return ErrUnfinished
	}
	return nil
}

func (s *StreamWriter) writeFrame(data []byte, isLast bool) error {
	if s.err != nil {
		return s.err
	}
	s.written++
	message := sealWithHeader(frameHeader(s.id, s.written, isLast), data)
	// Set first, so that the stream stays failed if the destination panics.
	s.err = io.ErrShortWrite
	if n, err := s.destination.Write(message); err != nil || n == len(message) {
		s.err = err
	}
	return s.err
}

// startOfUnfinishedCharacter returns len(data) unless data ends in bytes that
// more bytes could make into a valid character.
func startOfUnfinishedCharacter(data []byte) int {
	for i := max(0, len(data)-(utf8.UTFMax-1)); i < len(data); i++ {
		// FullRune counts an invalid sequence as full, since waiting cannot mend it.
		if !utf8.FullRune(data[i:]) {
			return i
		}
	}
	return len(data)
}
