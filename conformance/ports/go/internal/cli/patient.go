package cli

import (
	"errors"
	"io"
	"syscall"
	"time"
)

const retryDelay = time.Millisecond

// Go waits on a stream that was non-blocking at start-up, but reports EAGAIN
// if a process that shares the stream makes it so later.
type (
	PatientReader struct{ io.Reader }
	PatientWriter struct{ io.Writer }
)

func (r PatientReader) Read(p []byte) (int, error) {
	for {
		n, err := r.Reader.Read(p)
		if !errors.Is(err, syscall.EAGAIN) {
			return n, err
		}
		time.Sleep(retryDelay)
	}
}

func (w PatientWriter) Write(p []byte) (written int, err error) {
	for {
		n, err := w.Writer.Write(p[written:])
		written += n
		if !errors.Is(err, syscall.EAGAIN) {
			return written, err
		}
		time.Sleep(retryDelay)
	}
}
