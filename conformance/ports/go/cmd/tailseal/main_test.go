package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"example.com/tailseal"

	"example.com/tailseal/internal/cli"
)

type result struct {
	code           int
	stdout, stderr string
}

func runWith(stdin string, args ...string) result {
	var stdout, stderr strings.Builder
	code := run(args, strings.NewReader(stdin), &stdout, &stderr)
	return result{code, stdout.String(), stderr.String()}
}

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func filesIn(folder string) []string {
	paths, _ := filepath.Glob(filepath.Join(folder, "*"))
	return paths
}

func TestEnvelopeCommandsKeepTheirCodesAndWords(t *testing.T) {
	sealed := tailseal.SealString("hello")
	for _, test := range []struct {
		command, stdin string
		want           result
	}{
		{"seal", "hello", result{0, sealed, ""}},
		{"open", sealed, result{0, "hello", ""}},
		{"verify", sealed, result{0, "", ""}},
		{"open", sealed[:40], result{20, "", "tailseal-go: input is truncated\n"}},
		{"open", sealed + "x", result{21, "", "tailseal-go: input is altered\n"}},
		{"verify", "hello", result{22, "", "tailseal-go: input is unsealed\n"}},
		{"verify", "TAILSEAL/2", result{23, "", "tailseal-go: input is unsupported\n"}},
	} {
		if got := runWith(test.stdin, test.command); got != test.want {
			t.Errorf("%s of %q: got %+v", test.command, test.stdin, got)
		}
	}
}

func TestWrongUsage(t *testing.T) {
	for _, line := range []string{
		"", "--help", "mend", "adapter x", "verify file", "open --id 0000000000000000", "split", "split -o x",
		"split --max-bytes 500", "split --max-bytes 1k -o x", "split --stream", "join", "join --stream",
		"join --id 0000000000000000 x", "join --stream --id ABC x",
	} {
		if got := runWith("", strings.Fields(line)...); got.code != cli.ExitUsage || got.stdout != "" || !strings.HasSuffix(got.stderr, usage) {
			t.Errorf("%q: got %+v", line, got)
		}
	}
}

func TestHelpIsOnlyTheUsage(t *testing.T) {
	for _, args := range [][]string{{"--help"}, {"verify", "-h"}} {
		if got := runWith("", args...); got != (result{cli.ExitUsage, "", usage}) {
			t.Errorf("%q: got %+v", args, got)
		}
	}
}

func TestAnOptionAfterAPathIsWrongUsage(t *testing.T) {
	older := writeFile(t, filepath.Join(t.TempDir(), "older"), runWith("", "seal", "--stream").stdout)
	got := runWith("", "join", "--stream", older, "--id", "0000000000000000")
	if got.code != cli.ExitUsage || !strings.Contains(got.stderr, `option "--id" has to come before`) {
		t.Errorf("got %+v", got)
	}
	if got := runWith("", "join", "--", "-absent"); got.code != cli.ExitFailure || !strings.Contains(got.stderr, "open -absent") {
		t.Errorf("a path after --: got %+v", got)
	}
}

func TestFailuresAreNoVerdict(t *testing.T) {
	folder := t.TempDir()
	for _, args := range [][]string{
		{"seal"}, {"open"}, {"verify"}, {"seal", "--stream"}, {"open", "--stream"}, {"verify", "--stream"},
		{"split", "--max-bytes", "500", "-o", folder},
		{"join", filepath.Join(folder, "absent")}, {"join", folder}, {"join", "--stream", folder},
	} {
		if code := run(args, iotest.ErrReader(errors.New("broken")), io.Discard, io.Discard); code != cli.ExitFailure {
			t.Errorf("%q: exit code %d", args, code)
		}
	}
}

type closesWith struct{ err error }

func (c closesWith) Close() error { return c.err }

func TestAFailedCloseIsNoVerdict(t *testing.T) {
	for err, want := range map[error]int{nil: 20, syscall.EBADF: 20, syscall.ENOSPC: cli.ExitFailure} {
		if got := closeOutput(20, closesWith{err}, io.Discard); got != want {
			t.Errorf("%v: exit code %d", err, got)
		}
	}
}

func TestSplitAndJoin(t *testing.T) {
	folder, whole := filepath.Join(t.TempDir(), "new"), strings.Repeat("a line\n", 300)
	if got := runWith(whole, "split", "--max-bytes", "0400", "-o", folder); got != (result{}) {
		t.Fatalf("split: got %+v", got)
	}
	paths := filesIn(folder)
	if got := runWith("", append([]string{"join"}, paths...)...); got != (result{0, whole, ""}) {
		t.Errorf("join: got %+v", got)
	}
	writeFile(t, paths[1], "TAILSEAL/1 BEG")
	got := runWith("", append([]string{"join"}, paths...)...)
	if got.code != 20 || got.stdout != "" || !strings.Contains(got.stderr, "missing parts: 2; "+paths[1]) {
		t.Errorf("join with a cut part: got %+v", got)
	}
}

func TestFailedSplitLeavesTheFolderAsItWas(t *testing.T) {
	folder := t.TempDir()
	inTheWay := writeFile(t, filepath.Join(folder, partName(2, 2)), "mine")
	for _, maxBytes := range []string{"199", "400"} {
		got := runWith(strings.Repeat("x", 200), "split", "--max-bytes", maxBytes, "-o", folder)
		if kept, _ := os.ReadFile(inTheWay); got.code != cli.ExitFailure || len(filesIn(folder)) != 1 || string(kept) != "mine" {
			t.Errorf("cap %s: got %+v, and the files %q", maxBytes, got, filesIn(folder))
		}
	}
}

func TestStreamCommands(t *testing.T) {
	stream := runWith("hello", "seal", "--stream").stdout
	cut := strings.LastIndex(stream, "TAILSEAL/1 BEGIN")
	folder := t.TempDir()
	first := writeFile(t, filepath.Join(folder, "first"), stream[:cut])
	last := writeFile(t, filepath.Join(folder, "last"), stream[cut:])
	older := writeFile(t, filepath.Join(folder, "older"), runWith("", "seal", "--stream").stdout)
	_, afterID, _ := strings.Cut(stream, "id=")

	for _, test := range []struct {
		got  result
		want result // with only a piece of stderr
	}{
		{runWith(stream, "open", "--stream"), result{0, "hello", ""}},
		{runWith(stream, "verify", "--stream"), result{0, "", ""}},
		{runWith(stream[:cut], "open", "--stream"), result{20, "hello", "missing frames: 2 onwards"}},
		{runWith("", "join", "--stream", last), result{20, "", "missing frames: 1\n"}},
		{runWith("", "join", "--stream", "--id", afterID[:16], older, last, first), result{0, "hello", older + ": "}},
	} {
		if test.got.code != test.want.code || test.got.stdout != test.want.stdout || !strings.Contains(test.got.stderr, test.want.stderr) {
			t.Errorf("got %+v, want %+v", test.got, test.want)
		}
	}
}
