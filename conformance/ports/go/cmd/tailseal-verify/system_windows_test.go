package main

import (
	"syscall"
	"testing"
)

// hide gives a file or folder the hidden attribute.
func hide(t *testing.T, path string) {
	name, err := syscall.UTF16PtrFromString(path)
	must(t, err)
	must(t, syscall.SetFileAttributes(name, syscall.FILE_ATTRIBUTE_HIDDEN))
}
