package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"example.com/tailseal"
)

// splitIntoFolder writes each part to a new file. After a failure it removes
// those that it wrote, so that nobody sends half a set.
func splitIntoFolder(stdin io.Reader, maxBytes int, folder string) error {
	// Checked here too, so as not to use up an input that cannot be split.
	if maxBytes < tailseal.MinPartSize {
		return tailseal.ErrCapTooSmall
	}
	// One byte past the limit is enough for SplitEach to refuse.
	whole, err := io.ReadAll(io.LimitReader(stdin, tailseal.MaxBodySize+1))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	var created []string
	err = tailseal.SplitEach(whole, maxBytes, func(number, count int, part []byte) error {
		path := filepath.Join(folder, partName(number, count))
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		created = append(created, path)
		_, err = file.Write(part)
		return errors.Join(err, file.Close())
	})
	if err != nil {
		for _, path := range created {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

// partName pads the number, so that the names sort in the order of the parts.
func partName(number, count int) string {
	return fmt.Sprintf("part-%0*d-of-%d.txt", len(strconv.Itoa(count)), number, count)
}
