//go:build !windows

package main

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// hide stands in for Windows' hidden attribute, on every entry with path's last name.
func hide(t *testing.T, path string) {
	before := hasHiddenAttribute
	t.Cleanup(func() { hasHiddenAttribute = before })
	hasHiddenAttribute = func(entry fs.DirEntry) bool {
		return entry.Name() == filepath.Base(path) || before(entry)
	}
}

func TestAFolderCountsPipesSocketsAndDevices(t *testing.T) {
	enterFolder(t, map[string]string{"in/good": sealed})
	must(t, syscall.Mkfifo("in/pipe", 0o600))
	socket, err := net.Listen("unix", "in/socket")
	must(t, err)
	defer socket.Close()
	must(t, os.Symlink(os.DevNull, "in/device"))
	// A link back into the folder loses no file, so it does not count.
	must(t, os.Symlink(".", "in/loop"))
	expectStreams(t, "in", 0, "in/good: intact (6 bytes)\n",
		"tailseal-verify: in: left out 3 hidden or special items, starting with in/device\n")
}

func TestNamesLeftOutCannotControlATerminal(t *testing.T) {
	enterFolder(t, map[string]string{"in\x1b/good": sealed, "in\x1b/.a\r\n": ""})
	expectStreams(t, "-q in\x1b", 0, "",
		`tailseal-verify: "in\x1b": left out 1 hidden or special item, starting with "in\x1b/.a\r\n"`+"\n")
}
