// Verdicts on whole messages, among inputs of any kind (ENV-WHOLE).
//
// Each input is first read alone. It is a plain envelope, or is damaged, or is
// a run of pieces of one message. Only the last kind is merged with other
// inputs, so no verdict of intact rests on a damaged or unreadable one.

package tailseal

import (
	"errors"
	"fmt"
	"io"
	"regexp"
)

// A Form is the way in which a message travels.
type Form string

// The three forms. An input whose first envelope is damaged counts as
// OneEnvelope, since a header in it proves nothing.
const (
	OneEnvelope Form = "envelope"
	InParts     Form = "parts"
	InFrames    Form = "frames"
)

// A Finding is the verdict on one message of a [Survey].
type Finding struct {
	Names   []string // of the inputs that hold it, at least one
	Verdict Verdict
	Form    Form

	Envelope Report  // for OneEnvelope: the envelope's own verdict and counts
	ID       string  // the stream's id, or the SHA-256 of the parts' whole
	Count    int64   // how many pieces the message has, or 0 if that is not known
	Missing  []Range // the pieces to ask for, if the verdict is [Truncated]
	Cause    error   // what else is known; can be nil
}

// A Survey gives a verdict to each message among its inputs. It recognises
// parts and frames, and judges the whole that they belong to. Its zero value is
// ready to use. It is not safe for concurrent use.
//
// It holds the slices of parts, up to [MaxBodySize] for each set, and no other data.
type Survey struct {
	messages []func() Finding // in the order of their first inputs
	groups   map[pieceKey]*pieceGroup
}

// Add reads one input, which can hold several pieces of one message in a row.
// An error is a failure to read, [ErrTooLarge] or [ErrStreamLimit].
func (s *Survey) Add(name string, r io.Reader) error {
	in := &input{source: r}
	group, alone, err := readInput(in)
	if err = errors.Join(in.failure(), err); err != nil {
		return err
	}
	if group == nil {
		alone.Names = []string{name}
		s.messages = append(s.messages, func() Finding { return alone })
		return nil
	}
	if earlier := s.groups[group.key]; earlier != nil {
		earlier.names = append(earlier.names, name)
		return earlier.merge(group)
	}
	if s.groups == nil {
		s.groups = map[pieceKey]*pieceGroup{}
	}
	group.names = []string{name}
	s.groups[group.key] = group
	s.messages = append(s.messages, group.finding)
	return nil
}

// Findings judges the messages so far, in the order of their first inputs.
func (s *Survey) Findings() []Finding {
	findings := make([]Finding, len(s.messages))
	for i, judge := range s.messages {
		findings[i] = judge()
	}
	return findings
}

// readInput returns a group if the input is nothing but sound pieces of one
// message, and otherwise the input's own finding.
func readInput(in *input) (*pieceGroup, Finding, error) {
	body := newPieceBuffer()
	verdict := in.readFirstEnvelope(body)
	if verdict == Intact {
		if first, ok := body.piece(); ok {
			return readPieces(in, first)
		}
		if version := pieceVersion.FindSubmatch(body.held.Bytes()); version != nil && string(version[1]) != "1" {
			cause := errors.New("it is a part or a frame of another version than 1")
			return nil, Finding{Verdict: Unsupported, Form: OneEnvelope, Envelope: in.report(Intact), Cause: cause}, nil
		}
		if in.skipPadding(); in.fill(1) {
			cause := errors.New("other text follows the end line")
			return nil, Finding{Verdict: Altered, Form: OneEnvelope, Envelope: in.report(Altered), Cause: cause}, nil
		}
	}
	return nil, Finding{Verdict: verdict, Form: OneEnvelope, Envelope: in.report(verdict)}, nil
}

var pieceVersion = regexp.MustCompile(`^TAILSEAL-(?:PART|STREAM)/([0-9]+)`)

// readPieces applies the rules for frames in a pipe (STREAM-PIPE), to parts too.
func readPieces(in *input, p piece) (*pieceGroup, Finding, error) {
	group := &pieceGroup{key: p.key()}
	for place := 2; ; place++ {
		if err := group.take(p); err != nil {
			return nil, Finding{}, err
		}
		if group.conflict != nil {
			return nil, group.finding(), nil
		}
		if in.skipPadding(); !in.fill(1) {
			return group, Finding{}, nil
		}
		body := newPieceBuffer()
		verdict := in.readLaterEnvelope(body)
		next, isPiece := body.piece()
		switch {
		case verdict == Truncated:
			return nil, group.endedBy(Truncated, fmt.Errorf("envelope %d of the input is cut off", place)), nil
		case verdict != Intact:
			return nil, group.endedBy(Altered, fmt.Errorf("the input is damaged after envelope %d", place-1)), nil
		case !isPiece || next.key() != group.key:
			return nil, group.endedBy(Altered, fmt.Errorf("envelope %d of the input belongs to another message", place)), nil
		}
		p = next
	}
}
