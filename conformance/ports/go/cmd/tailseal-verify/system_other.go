//go:build !windows

package main

import (
	"io/fs"
	"os"
)

// isTerminal takes any character device but /dev/null for a terminal, since the
// exact test differs on each system.
func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Mode()&fs.ModeCharDevice == 0 {
		return false
	}
	null, err := os.Stat(os.DevNull)
	return err != nil || !os.SameFile(info, null)
}

// hasHiddenAttribute is a variable so that tests can stand in for Windows.
var hasHiddenAttribute = func(fs.DirEntry) bool { return false }
