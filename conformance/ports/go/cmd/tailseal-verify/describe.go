// The line that is printed for each message.

package main

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/tailseal"
)

func describe(f tailseal.Finding) string {
	name := printable(f.Names[0])
	if more := len(f.Names) - 1; more > 0 {
		name += " and " + counted(int64(more), "more file")
	}
	if f.Verdict == tailseal.Intact {
		return fmt.Sprintf("%s: intact (%s)", name, size(f))
	}
	return fmt.Sprintf("%s: %s: %s. %s", name, f.Verdict, reason(f), advice(f))
}

func size(f tailseal.Finding) string {
	switch f.Form {
	case tailseal.InParts:
		return counted(f.Count, "part")
	case tailseal.InFrames:
		return counted(f.Count, "frame")
	default:
		return counted(f.Envelope.DeclaredBytes, "byte")
	}
}

func reason(f tailseal.Finding) string {
	declared, received := f.Envelope.DeclaredBytes, f.Envelope.ReceivedBytes
	switch {
	case len(f.Missing) > 0 && f.Cause != nil:
		return fmt.Sprintf("%v; %s", f.Cause, missing(f))
	case len(f.Missing) > 0:
		return missing(f)
	case f.Cause != nil:
		return f.Cause.Error()
	case f.Verdict == tailseal.Unsealed:
		return "it has no seal, so nothing shows whether it is whole"
	case f.Verdict == tailseal.Unsupported:
		return "it is sealed in another version than 1"
	case f.Verdict == tailseal.Altered && declared < 0:
		return "it does not start with a sound begin line, as when text is added or line ends are converted"
	case f.Verdict == tailseal.Altered:
		return "it is not the " + counted(declared, "byte") + " and the end line that were sealed"
	case declared < 0:
		return "it is empty, or ends before its body starts"
	case received == declared:
		return "the end line is missing or unfinished"
	default:
		return fmt.Sprintf("%d of %s arrived", received, counted(declared, "byte"))
	}
}

func missing(f tailseal.Finding) string {
	ranges := make([]string, len(f.Missing))
	for i, r := range f.Missing {
		ranges[i] = r.String()
	}
	noun, whole := "part", fmt.Sprint(f.Count)
	if f.Form == tailseal.InFrames {
		noun, whole = "frame", "stream "+f.ID
	}
	if len(f.Missing) > 1 || f.Missing[0].First != f.Missing[0].Last {
		noun += "s"
	}
	return fmt.Sprintf("missing %s %s of %s", noun, strings.Join(ranges, ", "), whole)
}

func advice(f tailseal.Finding) string {
	switch {
	case f.Verdict == tailseal.Unsupported:
		return "Get a newer tailseal-verify, or ask the sender for version 1."
	case f.Verdict == tailseal.Unsealed:
		return "If you expected a seal, do not act on it, and ask the sender for a sealed copy."
	case len(f.Missing) > 0:
		return "Do not act on it. Ask the sender for the rest, and verify all the files together."
	default:
		return "Do not act on it. Ask the sender to send it again."
	}
}

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// printable quotes a name that could control a terminal, or pass for a verdict.
// It leaves others alone, so that a Windows path keeps its single backslashes.
func printable(name string) string {
	isPlain := name != "" && name[0] != '"' && utf8.ValidString(name) && !strings.Contains(name, ": ") &&
		!strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) })
	if isPlain {
		return name
	}
	return strconv.Quote(name)
}
