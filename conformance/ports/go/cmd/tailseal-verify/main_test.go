package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"example.com/tailseal"
)

var sealed = tailseal.SealString("hello\n")

// enterFolder makes a new folder of these files the current one.
func enterFolder(t *testing.T, files map[string]string) {
	before, err := os.Getwd()
	must(t, err)
	must(t, os.Chdir(t.TempDir()))
	t.Cleanup(func() { must(t, os.Chdir(before)) })
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect wants the output, both streams together, to start with start.
func expect(t *testing.T, c command, args string, code int, start string) string {
	t.Helper()
	var output strings.Builder
	c.stdout, c.stderr = &output, &output
	got := c.run(strings.Fields(args))
	if got != code || !strings.HasPrefix(filepath.ToSlash(output.String()), start) {
		t.Errorf("%q: got %d, %q; want %d, %q", args, got, output.String(), code, start)
	}
	return output.String()
}

// expectStreams wants all of each stream, from a command that expands wildcards.
func expectStreams(t *testing.T, args string, code int, stdout, stderr string) {
	t.Helper()
	var out, notices strings.Builder
	c := command{stdout: &out, stderr: &notices, expandsWildcards: true}
	got := c.run(strings.Fields(args))
	if got != code || filepath.ToSlash(out.String()) != stdout || filepath.ToSlash(notices.String()) != stderr {
		t.Errorf("%q: got %d, %q, %q; want %d, %q, %q", args, got, out.String(), notices.String(), code, stdout, stderr)
	}
}

func TestVerdictsAndExitCodes(t *testing.T) {
	parts, err := tailseal.SplitString(strings.Repeat("x", 400), 400)
	must(t, err)
	enterFolder(t, map[string]string{
		"good": sealed, "cut": sealed[:29], "changed": strings.Replace(sealed, "hello", "jello", 1),
		"plain": "hello", "newer": "TAILSEAL/9", "-q": sealed,
		"frame":   tailseal.SealString("TAILSEAL-STREAM/1 id=0123456789abcdef number=2\n\n"),
		"parts/1": parts[0], "parts/more/2": parts[1], "parts/more/3": parts[2],
		"empty/.hidden": sealed,
	})
	for _, test := range []struct {
		args  string
		code  int
		start string
	}{
		{"", 0, "standard input: intact (6 bytes)\n"},
		{"good -", 0, "good: intact (6 bytes)\nstandard input: intact"},
		{"-- -q", 0, "-q: intact"},
		{"cut changed", 20, "cut: truncated: 3 of 6 bytes arrived. Do not act"},
		{"changed cut good", 21, "changed: altered: "},
		{"plain", 22, "plain: unsealed: "},
		{"newer", 23, "newer: unsupported: "},
		{"parts", 0, "parts/1 and 2 more files: intact (3 parts)\n"},
		{"parts/1", 20, "parts/1: truncated: missing parts 2 to 3 of 3. "},
		{"parts/more/", 20, "parts/more/2 and 1 more file: truncated: missing part 1 of 3. "},
		{"frame", 20, "frame: truncated: missing frames 1, 3 onwards of stream 0123456789abcdef. "},
		{"cut absent", 1, "tailseal-verify: absent: "},
		{"good empty", 1, "tailseal-verify: empty: found no file"},
		{"g*", 1, "tailseal-verify: g*: "},
		{"--help", 0, "usage: "},
		{"--version", 0, "tailseal-verify development\n"},
		{"cut --help", 2, "tailseal-verify: --help takes no"},
		{"-x", 2, "tailseal-verify: unknown option -x"},
		{"- -", 2, "tailseal-verify: standard input can"},
	} {
		expect(t, command{stdin: strings.NewReader(sealed)}, test.args, test.code, test.start)
	}
	if output := expect(t, command{}, "cut -q", 20, ""); output != "" {
		t.Errorf("-q printed %q", output)
	}
}

func TestATerminalIsReadOnlyOnRequest(t *testing.T) {
	c := command{stdin: strings.NewReader(sealed), stdinIsTerminal: true}
	expect(t, c, "", 2, "tailseal-verify: name a file")
	expect(t, c, "-", 0, "standard input: intact")

	null, err := os.Open(os.DevNull)
	must(t, err)
	defer null.Close()
	if isTerminal(null) {
		t.Error("the null device counts as a terminal")
	}
}

func TestFailedInputOrOutputIsNoVerdict(t *testing.T) {
	broken := io.MultiReader(strings.NewReader(sealed), iotest.ErrReader(errors.New("reset")))
	expect(t, command{stdin: broken}, "", 1, "tailseal-verify: standard input: reset\n")

	reader, closed := io.Pipe()
	reader.Close()
	c := command{stdin: strings.NewReader(sealed), stdout: closed, stderr: io.Discard}
	if code := c.run(nil); code != 1 {
		t.Errorf("a failed write gave exit code %d", code)
	}
}

func TestLinksInAFolder(t *testing.T) {
	enterFolder(t, map[string]string{"in/good": sealed, "out/cut": ""})
	if err := os.Symlink(".", "in/loop"); err != nil {
		t.Skip(err)
	}
	must(t, os.Symlink("../out", "in/more"))
	expect(t, command{}, "in", 20, "in/good: intact (6 bytes)\nin/more/cut: truncated")
	must(t, os.Symlink("absent", "in/broken"))
	expect(t, command{}, "in", 1, "tailseal-verify: in/broken: ")
}

func TestAFolderSaysWhatWasLeftOut(t *testing.T) {
	enterFolder(t, map[string]string{
		"in/good": sealed, "in/a/.git/x": "x", "in/a/.git/y": "x", "in/b/.cut": "", "in/c": "",
		"on/.cut": "", "on/good": sealed, "all/good": sealed, "bad/.good": sealed, "bad/cut": "",
	})
	hide(t, "in/c")
	const (
		in = "tailseal-verify: in: left out 3 hidden or special items, starting with in/a/.git\n"
		on = "tailseal-verify: on: left out 1 hidden or special item, starting with on/.cut\n"
	)
	expectStreams(t, "in all on", 0, "in/good: intact (6 bytes)\nall/good: intact (6 bytes)\non/good: intact (6 bytes)\n", in+on)
	expectStreams(t, "-q in", 0, "", in)
	expectStreams(t, "-q ?n", 0, "", in+on)
	expectStreams(t, "-q all", 0, "", "")
	expectStreams(t, "-q bad", 20, "", "tailseal-verify: bad: left out 1 hidden or special item, starting with bad/.good\n")
	expectStreams(t, "in/b", 1, "", "tailseal-verify: in/b: found no file to verify in this folder\n"+
		"tailseal-verify: in/b: left out 1 hidden or special item, starting with in/b/.cut\n")
}

func TestAWildcardIgnoresTheHiddenAttribute(t *testing.T) {
	enterFolder(t, map[string]string{"a.sealed": sealed, "b.sealed": "", ".c.sealed": "x", "in/d": sealed})
	hide(t, "b.sealed")
	hide(t, "in")
	expectStreams(t, "-q *.sealed", 20, "", "")
	expectStreams(t, "*/d", 0, "in/d: intact (6 bytes)\n", "")
}

func TestWildcards(t *testing.T) {
	enterFolder(t, map[string]string{"a[1].TXT": sealed, ".a.txt": "x", "in/b": sealed, "on/c": sealed})
	c := command{expandsWildcards: true}
	for pattern, start := range map[string]string{
		"*.txt": "a[1].TXT: intact", "a[?].*": "a[1].TXT: intact", "*/c": "on/c: intact",
		"?n/*.*": "in/b: intact (6 bytes)\non/c: intact", "i*/": "in/b: intact",
	} {
		expect(t, c, pattern, 0, start)
	}
	expect(t, c, ".*", 22, ".a.txt: unsealed")
	expect(t, c, "in *.md", 1, "tailseal-verify: *.md: no file matches")
}

func TestNamesCannotControlATerminal(t *testing.T) {
	for name, want := range map[string]string{
		`C:\in\é 1.txt`: `C:\in\é 1.txt`, "a\x1b[2K\r\n": `"a\x1b[2K\r\n"`, "\u009b\u202e": `"\u009b\u202e"`,
		"\x9b": `"\x9b"`, "a: intact": `"a: intact"`, "": `""`,
	} {
		if got := printable(name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if output := expect(t, command{}, "absent\x1b", 1, ""); strings.Contains(output, "\x1b") {
		t.Errorf("an error shows the raw name: %q", output)
	}
}
