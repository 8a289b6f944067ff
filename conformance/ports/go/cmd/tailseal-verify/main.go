// Command tailseal-verify says whether sealed messages arrived whole. It does
// nothing else, so that it can be handed out as one static program.
package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"example.com/tailseal"
	"example.com/tailseal/internal/cli"
)

// A release sets this with -ldflags '-X main.version=...'.
var version = "development"

const usage = `usage: tailseal-verify [-q] [FILE...]

Says whether each sealed message arrived whole and unchanged. Give all the parts
or frames of a message together: they get the verdict of the whole.

  FILE         a file, or a folder for the files under it that are not hidden;
               with no FILE, or for -, it reads standard input
  -q, --quiet  print no verdicts, and answer by the exit code
  -h, --help   print this help
  --version    print the version

The exit code is 0 if all is intact, and otherwise that of the first other
verdict: 20 truncated, 21 altered, 22 unsealed, 23 unsupported. It is 1 if any
file could not be read, and 2 for wrong usage.

example: tailseal-verify message.txt
`

// A command is one run's surroundings, and what it has found so far.
type command struct {
	stdin            io.Reader
	stdout, stderr   io.Writer
	stdinIsTerminal  bool
	expandsWildcards bool

	survey    tailseal.Survey
	hasFailed bool
}

func main() {
	// A closed pipe must be a write error, not death by signal.
	signal.Ignore(syscall.SIGPIPE)
	c := command{
		stdin:            cli.PatientReader{Reader: os.Stdin},
		stdout:           cli.PatientWriter{Writer: os.Stdout},
		stderr:           os.Stderr,
		stdinIsTerminal:  isTerminal(os.Stdin),
		expandsWildcards: runtime.GOOS == "windows",
	}
	code := c.run(os.Args[1:])
	if err := cli.CloseOutput(os.Stdout); err != nil {
		c.fail("standard output", err)
		code = cli.ExitFailure
	}
	os.Exit(code)
}

func (c *command) run(args []string) int {
	verdict := tailseal.Intact
	switch {
	case slices.Equal(args, []string{"--help"}), slices.Equal(args, []string{"-h"}):
		c.print(usage)
	case slices.Equal(args, []string{"--version"}):
		c.print("tailseal-verify " + version + "\n")
	default:
		paths, isQuiet, err := parseArguments(args, c.stdinIsTerminal)
		if err != nil {
			fmt.Fprintf(c.stderr, "tailseal-verify: %v\n\n%s", err, usage)
			return cli.ExitUsage
		}
		verdict = c.verify(paths, isQuiet)
	}
	if c.hasFailed {
		return cli.ExitFailure
	}
	return cli.ExitCode(verdict)
}

func parseArguments(args []string, stdinIsTerminal bool) (paths []string, isQuiet bool, err error) {
	optionsEnded := false
	for _, arg := range args {
		switch {
		case arg == "-" && slices.Contains(paths, "-"):
			return nil, false, errors.New("standard input can be read only once")
		case optionsEnded || arg == "-" || !strings.HasPrefix(arg, "-"):
			paths = append(paths, arg)
		case arg == "--":
			optionsEnded = true
		case arg == "-q" || arg == "--quiet":
			isQuiet = true
		case arg == "-h" || arg == "--help" || arg == "--version":
			// Beside a file, their exit code of 0 would pass for intact.
			return nil, false, fmt.Errorf("%s takes no other arguments", arg)
		default:
			return nil, false, fmt.Errorf("unknown option %s", printable(arg))
		}
	}
	if len(paths) > 0 {
		return paths, isQuiet, nil
	}
	if stdinIsTerminal {
		return nil, false, errors.New("name a file to verify")
	}
	return []string{"-"}, isQuiet, nil
}

// verify returns the first verdict that is not intact, if there is one.
func (c *command) verify(paths []string, isQuiet bool) tailseal.Verdict {
	for _, path := range paths {
		c.addArgument(path)
	}
	verdict := tailseal.Intact
	var lines strings.Builder
	for _, finding := range c.survey.Findings() {
		if verdict == tailseal.Intact {
			verdict = finding.Verdict
		}
		lines.WriteString(describe(finding) + "\n")
	}
	if !isQuiet {
		c.print(lines.String())
	}
	return verdict
}

func (c *command) print(text string) {
	if _, err := io.WriteString(c.stdout, text); err != nil {
		c.fail("standard output", err)
	}
}

func (c *command) fail(name string, err error) {
	// The text of a PathError repeats the name, unescaped.
	var pathError *fs.PathError
	if errors.As(err, &pathError) {
		err = pathError.Err
	}
	c.notify(name, err.Error())
	c.hasFailed = true
}

// notify writes even with -q, which silences only the verdicts.
func (c *command) notify(name, text string) {
	fmt.Fprintf(c.stderr, "tailseal-verify: %s: %s\n", printable(name), text)
}
