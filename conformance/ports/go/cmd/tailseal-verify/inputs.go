// From arguments to inputs: standard input, files, folders and wildcards.

package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/tailseal/internal/cli"
)

func (c *command) addArgument(arg string) {
	switch {
	case arg == "-":
		c.add("standard input", c.stdin)
	case c.expandsWildcards && hasWildcard(arg):
		paths := c.expand(arg)
		if len(paths) == 0 {
			c.fail(arg, errors.New("no file matches"))
		}
		for _, path := range paths {
			c.addPath(path)
		}
	default:
		c.addPath(arg)
	}
}

func (c *command) addPath(path string) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		c.addFile(path)
		return
	}
	var found tally
	c.addFolder(path, []fs.FileInfo{info}, &found)
	if found.tried == 0 {
		c.fail(path, errors.New("found no file to verify in this folder"))
	}
	if found.leftOut > 0 {
		c.notify(path, "left out "+counted(found.leftOut, "hidden or special item")+", starting with "+printable(found.firstLeftOut))
	}
}

// A tally counts the entries under one folder argument, at any depth. A hidden
// folder is not opened, so it counts as one.
type tally struct {
	tried, leftOut int64
	firstLeftOut   string
}

func (t *tally) leaveOut(path string) {
	if t.leftOut == 0 {
		t.firstLeftOut = path
	}
	t.leftOut++
}

// addFolder follows links, except back into one of the folders that it is inside.
func (c *command) addFolder(folder string, inside []fs.FileInfo, found *tally) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		c.fail(folder, err)
	}
	for _, entry := range entries {
		path := child(folder, entry.Name())
		if startsWithDot(entry.Name()) || hasHiddenAttribute(entry) {
			found.leaveOut(path)
			continue
		}
		info, err := os.Stat(path)
		switch {
		case err == nil && info.IsDir():
			if !slices.ContainsFunc(inside, func(outer fs.FileInfo) bool { return os.SameFile(outer, info) }) {
				c.addFolder(path, append(inside, info), found)
			}
		case err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeDevice) != 0:
			// These store no message, and reading one can wait for ever.
			found.leaveOut(path)
		default:
			c.addFile(path)
			found.tried++
		}
	}
}

func (c *command) addFile(path string) {
	file, err := os.Open(path)
	if err != nil {
		c.fail(path, err)
		return
	}
	defer file.Close()
	c.add(path, cli.PatientReader{Reader: file})
}

func (c *command) add(name string, r io.Reader) {
	if err := c.survey.Add(name, r); err != nil {
		c.fail(name, err)
	}
}

// child is not filepath.Join, which would shorten "link/.." to another folder.
func child(folder, name string) string {
	if folder == filepath.VolumeName(folder) && !strings.HasPrefix(folder, `\\`) || os.IsPathSeparator(folder[len(folder)-1]) {
		return folder + name
	}
	return folder + string(filepath.Separator) + name
}

func startsWithDot(name string) bool {
	return strings.HasPrefix(name, ".")
}

// hasWildcard passes over the volume, which on Windows can start with \\?\.
func hasWildcard(path string) bool {
	return strings.ContainsAny(path[len(filepath.VolumeName(path)):], "*?")
}

// expand lists the paths that match pattern. Unlike filepath.Glob, it ignores
// case, takes "[" as a letter, and reports a folder that it cannot read. As in
// a POSIX shell, only a leading dot hides a name from a wildcard.
func (c *command) expand(pattern string) (paths []string) {
	parent, name := filepath.Split(strings.TrimRight(pattern, "/"+string(filepath.Separator)))
	folders := []string{parent}
	if hasWildcard(parent) {
		folders = slices.DeleteFunc(c.expand(parent), func(path string) bool {
			info, err := os.Stat(path)
			return err == nil && !info.IsDir()
		})
	}
	matcher := wildcardMatcher(name)
	for _, folder := range folders {
		if !hasWildcard(name) {
			if _, err := os.Lstat(child(folder, name)); !errors.Is(err, fs.ErrNotExist) {
				paths = append(paths, child(folder, name))
			}
			continue
		}
		entries, err := os.ReadDir(child(folder, "."))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			c.fail(folder, err)
		}
		for _, entry := range entries {
			if matcher.MatchString(entry.Name()) && (!startsWithDot(entry.Name()) || startsWithDot(name)) {
				paths = append(paths, child(folder, entry.Name()))
			}
		}
	}
	return paths
}

func wildcardMatcher(name string) *regexp.Regexp {
	expression := regexp.QuoteMeta(strings.ToValidUTF8(name, "?"))
	// On Windows, a final ".*" also matches a name with no extension.
	if stem, ok := strings.CutSuffix(expression, `\.\*`); ok && stem != "" {
		expression = stem + `(\.\*)?`
	}
	return regexp.MustCompile(`(?is)^` + strings.NewReplacer(`\\`, `\\`, `\*`, `.*`, `\?`, `.`).Replace(expression) + `$`)
}
