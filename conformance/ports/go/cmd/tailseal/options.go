package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strconv"

	"example.com/tailseal"
)

const usage = `usage: tailseal-go verify|open|seal < input
       tailseal-go verify|open|seal --stream < input
       tailseal-go split --max-bytes N -o DIR < input
       tailseal-go join PATH...
       tailseal-go join --stream [--id ID] PATH...
       tailseal-go adapter
`

type options struct {
	command  string
	isStream bool
	maxBytes int
	folder   string
	receiver *tailseal.StreamReceiver
	paths    []string
}

// parseOptions fails only on wrong usage.
func parseOptions(args []string) (options, error) {
	if len(args) == 0 {
		return options{}, errors.New("no command given")
	}
	o := options{command: args[0], receiver: new(tailseal.StreamReceiver)}
	flags := flag.NewFlagSet(o.command, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	switch o.command {
	case "verify", "open", "seal":
		flags.BoolVar(&o.isStream, "stream", false, "")
	case "split":
		flags.Func("max-bytes", "", o.setMaxBytes)
		flags.StringVar(&o.folder, "o", "", "")
	case "join":
		flags.BoolVar(&o.isStream, "stream", false, "")
		flags.Func("id", "", o.setID)
	case "adapter":
	case "-h", "--help":
		return options{}, flag.ErrHelp
	default:
		return options{}, fmt.Errorf("unknown command %q", o.command)
	}
	if err := flags.Parse(args[1:]); err != nil {
		return options{}, err
	}
	o.paths = flags.Args()
	if late := lateOption(args, o.paths); late != "" {
		return options{}, fmt.Errorf("option %q has to come before %q", late, o.paths[0])
	}

	given := map[string]bool{}
	flags.Visit(func(f *flag.Flag) { given[f.Name] = true })
	switch {
	case o.command == "join" && len(o.paths) == 0:
		return options{}, errors.New("join needs at least one path")
	case o.command != "join" && len(o.paths) > 0:
		return options{}, fmt.Errorf("%s reads standard input, and takes no argument %q", o.command, o.paths[0])
	case o.command == "split" && (!given["max-bytes"] || o.folder == ""):
		return options{}, errors.New("split needs --max-bytes and -o")
	case given["id"] && !o.isStream:
		return options{}, errors.New("--id needs --stream")
	}
	return o, nil
}

// lateOption finds an option that package flag took for a path. Left there, a
// late --id would let the frames of another stream through before it failed.
func lateOption(args, paths []string) string {
	if beforePaths := args[len(args)-len(paths)-1]; beforePaths == "--" {
		return ""
	}
	for _, path := range paths {
		if len(path) > 1 && path[0] == '-' {
			return path
		}
	}
	return ""
}

// setMaxBytes stands in for flag.Int, which would read 0500 as octal.
func (o *options) setMaxBytes(text string) (err error) {
	o.maxBytes, err = strconv.Atoi(text)
	// Out of range, Atoi gives the nearest int, which caps parts just as well.
	if errors.Is(err, strconv.ErrSyntax) {
		return errors.New("not a whole number")
	}
	return nil
}

func (o *options) setID(id string) (err error) {
	o.receiver, err = tailseal.NewStreamReceiver(id)
	return err
}
