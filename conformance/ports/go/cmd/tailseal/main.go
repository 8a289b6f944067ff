// Command tailseal seals, verifies and opens envelopes and streams, and splits
// and joins parts. Run it with no arguments for its usage.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"example.com/tailseal"
	"example.com/tailseal/internal/cli"
)

func main() {
	// A closed pipe must be a write error, not death by signal.
	signal.Ignore(syscall.SIGPIPE)
	code := run(os.Args[1:], cli.PatientReader{Reader: os.Stdin}, cli.PatientWriter{Writer: os.Stdout}, os.Stderr)
	os.Exit(closeOutput(code, os.Stdout, os.Stderr))
}

// closeOutput gives the final exit code.
func closeOutput(code int, stdout io.Closer, stderr io.Writer) int {
	if err := cli.CloseOutput(stdout); err != nil {
		warn(stderr, err)
		return cli.ExitFailure
	}
	return code
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	options, err := parseOptions(args)
	if err != nil {
		// Even --help is no exit 0, which a script would take for intact.
		if err != flag.ErrHelp {
			warn(stderr, err)
		}
		fmt.Fprint(stderr, usage)
		return cli.ExitUsage
	}
	if err = perform(options, stdin, stdout, stderr); err != nil {
		warn(stderr, err)
	}
	return cli.ExitCode(tailseal.VerdictOf(err))
}

// perform returns nil, an error that carries a verdict, or a failure.
func perform(o options, stdin io.Reader, stdout, stderr io.Writer) error {
	switch {
	case o.command == "adapter":
		return serve(stdin, stdout, stderr)
	case o.command == "split":
		return splitIntoFolder(stdin, o.maxBytes, o.folder)
	case o.command == "join" && o.isStream:
		return joinFrames(o.receiver, o.paths, stdout, stderr)
	case o.command == "join":
		return joinParts(o.paths, stdout, stderr)
	case o.command == "seal" && o.isStream:
		return tailseal.SealStream(stdout, stdin)
	case o.command == "seal":
		return tailseal.Seal(stdout, stdin)
	case o.command == "open" && o.isStream:
		return copyStream(stdout, stdin)
	case o.command == "open":
		return asError(tailseal.Open(stdout, stdin))
	case o.isStream:
		return copyStream(io.Discard, stdin)
	default:
		return asError(tailseal.Verify(stdin))
	}
}

func copyStream(w io.Writer, r io.Reader) error {
	_, err := io.Copy(w, tailseal.NewStreamReader(r))
	return err
}

var verdictErrors = map[tailseal.Verdict]error{
	tailseal.Truncated:   tailseal.ErrTruncated,
	tailseal.Altered:     tailseal.ErrAltered,
	tailseal.Unsealed:    tailseal.ErrUnsealed,
	tailseal.Unsupported: tailseal.ErrUnsupported,
}

// asError keeps to the words "input is VERDICT", which scripts can rely on.
func asError(verdict tailseal.Verdict, err error) error {
	if err != nil || verdict == tailseal.Intact {
		return err
	}
	return fmt.Errorf("input is %w", verdictErrors[verdict])
}

func warn(stderr io.Writer, message any) {
	fmt.Fprintln(stderr, "tailseal-go:", message)
}
