// The pieces of one message, as a Survey keeps them: parts in a Joiner, and
// frames in a frameOrder, without their data.

package tailseal

import (
	"bytes"
	"errors"
)

const (
	// longestHeader is more than the header of any part or frame needs.
	longestHeader = 256

	// emptyFrameCost lets about a million frames wait for an earlier one.
	emptyFrameCost = 16
)

// A piece is a part or a frame. The other field is zero.
type piece struct {
	part  part
	frame frame
}

// pieceKey is what the pieces of one message agree in.
type pieceKey struct {
	set      partSet
	streamID string
}

func (p piece) key() pieceKey { return pieceKey{p.part.set, p.frame.id} }

// pieceBuffer keeps the whole body of a part, and only the start of any other.
type pieceBuffer struct {
	limitedBuffer
	isPart bool
}

func newPieceBuffer() *pieceBuffer {
	return &pieceBuffer{limitedBuffer: limitedBuffer{limit: MaxBodySize + longestHeader, tooLarge: ErrTooLarge}}
}

func (b *pieceBuffer) Write(p []byte) (int, error) {
	rest := p
	if room := longestHeader - b.held.Len(); room > 0 {
		n := min(room, len(p))
		b.held.Write(p[:n])
		rest = p[n:]
		_, b.isPart = parsePart(b.held.Bytes())
	}
	if b.isPart {
		if _, err := b.limitedBuffer.Write(rest); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (b *pieceBuffer) piece() (piece, bool) {
	if p, ok := parsePart(b.held.Bytes()); ok {
		return piece{part: p}, true
	}
	f, ok := parseFrame(b.held.Bytes())
	f.data = nil
	return piece{frame: f}, ok
}

type pieceGroup struct {
	key      pieceKey
	names    []string
	parts    Joiner
	frames   frameOrder
	conflict error // the first disagreement among the pieces, which nothing can mend
}

func (g *pieceGroup) isStream() bool { return g.key.streamID != "" }

// take fails only at a limit.
func (g *pieceGroup) take(p piece) (err error) {
	switch {
	case g.conflict != nil:
	case g.isStream():
		err = g.frames.takeFrame(p.frame, emptyFrameCost, new(bytes.Buffer))
	default:
		err = g.parts.takePart(p.part)
	}
	if errors.Is(err, ErrAltered) {
		g.conflict = err
		return nil
	}
	return err
}

// merge takes the pieces of other, which has the same key and no conflict.
func (g *pieceGroup) merge(other *pieceGroup) (err error) {
	take := func(p piece) {
		if err == nil {
			err = g.take(p)
		}
	}
	takeFrame := func(number int64) {
		take(piece{frame: frame{id: g.key.streamID, number: number, isLast: number == other.frames.last}})
	}
	for _, number := range sortedNumbers(other.parts.slices) {
		take(piece{part: part{g.key.set, number, other.parts.slices[number]}})
	}
	for number := int64(1); number <= other.frames.released; number++ {
		takeFrame(number)
	}
	for _, number := range sortedNumbers(other.frames.held) {
		takeFrame(number)
	}
	return err
}

func (g *pieceGroup) finding() Finding {
	f := Finding{Names: append([]string(nil), g.names...)}
	if g.isStream() {
		f.Form, f.ID, f.Count, f.Missing = InFrames, g.key.streamID, g.frames.last, g.frames.missing()
		f.Verdict = g.frames.verdict()
	} else {
		f.Form, f.ID, f.Count, f.Missing = InParts, g.key.set.digest, g.key.set.count, g.parts.Missing()
		if f.Verdict = VerdictOf(g.parts.prove()); f.Verdict == Altered {
			f.Cause = errPartsMismatch
		}
	}
	if g.conflict != nil {
		f.Verdict, f.Missing, f.Cause = Altered, nil, g.conflict
	}
	return f
}

// endedBy judges an input in which a fault follows these pieces. A cut is
// Truncated only while the message lacks something (STREAM-CUT).
func (g *pieceGroup) endedBy(fault Verdict, cause error) Finding {
	f := g.finding()
	if fault != Truncated || f.Verdict != Truncated {
		f.Verdict, f.Missing = Altered, nil
	}
	f.Cause = cause
	return f
}
