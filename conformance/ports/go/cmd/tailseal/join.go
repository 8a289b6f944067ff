package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"example.com/tailseal"
)

func joinParts(paths []string, stdout, stderr io.Writer) error {
	var joiner tailseal.Joiner
	err := forEachFile(paths, func(file *os.File) error { return joiner.Add(file.Name(), file) })
	if err != nil {
		return err
	}
	if _, err := joiner.WriteTo(stdout); err != nil {
		return err
	}
	for _, fault := range joiner.Faults() {
		warn(stderr, "ignored "+fault.String())
	}
	return nil
}

// joinFrames reports each bad message and goes on (STREAM-GO-ON). A file that
// cannot be read is no message, so that stops it with no verdict.
func joinFrames(receiver *tailseal.StreamReceiver, paths []string, stdout, stderr io.Writer) error {
	err := forEachFile(paths, func(file *os.File) error {
		data, err := receiver.ReceiveFrom(file)
		switch {
		case err == nil:
			_, err = stdout.Write(data)
		case tailseal.VerdictOf(err) != "" || errors.Is(err, tailseal.ErrStreamLimit):
			warn(stderr, fmt.Sprintf("%s: %v", file.Name(), err))
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	if err = receiver.Err(); err != nil && receiver.ID() != "" {
		// The sender needs the id as well as the numbers to resend.
		return fmt.Errorf("id %s: %w", receiver.ID(), err)
	}
	return err
}

// forEachFile keeps one file open at a time, however many there are.
func forEachFile(paths []string, use func(*os.File) error) error {
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		err = use(file)
		file.Close()
		if err != nil {
			return err
		}
	}
	return nil
}
