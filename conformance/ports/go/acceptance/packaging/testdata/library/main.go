// A program that uses envelopes, parts and streams from outside the module.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"example.com/tailseal"
)

func main() {
	fmt.Println(tailseal.OpenString(tailseal.SealString("an envelope")))

	whole := strings.Repeat("Do not publish.\n", 100)
	parts, err := tailseal.SplitString(whole, 1000)
	fmt.Println(len(parts), "parts", err)
	joined, err := tailseal.JoinStrings(parts)
	fmt.Println(joined == whole, err)
	var failed *tailseal.JoinError
	if _, err := tailseal.JoinStrings(parts[:1]); errors.As(err, &failed) {
		fmt.Println(failed.Verdict, failed.Missing)
	}

	var pipe bytes.Buffer
	fmt.Println(tailseal.SealStream(&pipe, strings.NewReader("a stream")))
	data, err := io.ReadAll(tailseal.NewStreamReader(&pipe))
	fmt.Println(string(data), err)
}
