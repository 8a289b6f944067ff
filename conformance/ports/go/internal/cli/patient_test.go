package cli

import (
	"bytes"
	"io"
	"syscall"
	"testing"
)

// busyPipe moves one byte at a time, and is not ready in between.
type busyPipe struct {
	content bytes.Buffer
	isReady bool
}

func (b *busyPipe) Read(p []byte) (int, error) {
	if b.isReady = !b.isReady; !b.isReady {
		return 0, syscall.EAGAIN
	}
	return b.content.Read(p[:1])
}

func (b *busyPipe) Write(p []byte) (int, error) {
	if len(p) <= 1 {
		return b.content.Write(p)
	}
	b.content.WriteByte(p[0])
	return 1, syscall.EAGAIN
}

func TestANonBlockingPipeIsWaitedOn(t *testing.T) {
	var pipe busyPipe
	if n, err := io.WriteString(PatientWriter{&pipe}, "hello"); n != 5 || err != nil {
		t.Fatalf("wrote %d bytes, %v", n, err)
	}
	if got, err := io.ReadAll(PatientReader{&pipe}); string(got) != "hello" || err != nil {
		t.Errorf("read %q, %v", got, err)
	}
}
