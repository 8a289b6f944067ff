package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
)

// serve answers the conformance runner's requests until they end. The protocol
// is "A long-lived adapter" in spec/conformance.md.
func serve(stdin io.Reader, stdout, stderr io.Writer) error {
	requests := bufio.NewReader(stdin)
	_, err := io.WriteString(stdout, "TAILSEAL-ADAPTER/1\n")
	for err == nil {
		if _, err = requests.Peek(1); err == io.EOF {
			return nil
		} else if err == nil {
			err = answer(requests, stdout, stderr)
		}
	}
	return fmt.Errorf("adapter: %w", err)
}

func answer(requests *bufio.Reader, replies, stderr io.Writer) error {
	var count, length int64
	head, err := requests.ReadString('\n')
	if err != nil {
		return err
	}
	if _, err := fmt.Sscanf(head, "%d %d\n", &count, &length); err != nil || count < 0 || length < 0 {
		return fmt.Errorf("malformed request %q", head)
	}
	var args []string
	for ; count > 0; count-- {
		line, err := requests.ReadString('\n')
		if err != nil {
			return err
		}
		args = append(args, strings.TrimSuffix(line, "\n"))
	}
	// A role can stop reading early, so take all of its input first.
	var input, output bytes.Buffer
	if _, err := io.CopyN(&input, requests, length); err != nil {
		return err
	}
	code := run(args, &input, &output, stderr)
	_, err = fmt.Fprintf(replies, "%d %d\n%s", code, output.Len(), output.Bytes())
	return err
}
