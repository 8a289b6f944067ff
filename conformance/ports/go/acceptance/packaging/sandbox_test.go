// Package packaging uses the module from outside, as a user would: through
// "go get", in the ways that the first release allowed, and as the README says.
//
// Every command runs in a temporary folder, with an environment made from
// nothing. Its home and caches are scratch ones, and it has no proxy unless a
// test gives it a folder as one. So nothing reaches the network.
package packaging

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	modulePath   = "example.com/tailseal"
	moduleFolder = "../.."
)

// home is shared by the tests, so that the standard library is compiled once.
var home string

func TestMain(m *testing.M) {
	var err error
	if home, err = os.MkdirTemp("", "tailseal-go-home-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(home)

	// Telemetry starts a process that could write to home after its removal.
	// A Go that does not know this command has no telemetry either.
	telemetry := exec.Command("go", "telemetry", "off")
	telemetry.Env = scratchEnvironment()
	_ = telemetry.Run()

	m.Run()
}

func scratchEnvironment() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + home,
		"TMPDIR=" + os.TempDir(),
		"GOCACHE=" + filepath.Join(home, "cache"),
		"GOPROXY=off", "GOSUMDB=off", "GOTOOLCHAIN=local", "GOWORK=off", "CGO_ENABLED=0",
		"GOFLAGS=-modcacherw", // or the module cache could not be removed
	}
}

// A sandbox is a folder to run commands in, with a GOPATH of its own.
type sandbox struct {
	t      *testing.T
	folder string
	gopath string
	env    []string
}

func newSandbox(t *testing.T) *sandbox {
	gopath := t.TempDir()
	return &sandbox{t, t.TempDir(), gopath, append(scratchEnvironment(), "GOPATH="+gopath)}
}

// shell returns the standard output of a script, every line of which has to succeed.
func (s *sandbox) shell(script string) string {
	s.t.Helper()
	var stderr strings.Builder
	command := exec.Command("sh", "-euc", script)
	command.Dir, command.Env, command.Stderr = s.folder, s.env, &stderr
	stdout, err := command.Output()
	if err != nil {
		s.t.Fatalf("%s\n%v\n%s%s", script, err, stdout, &stderr)
	}
	return string(stdout)
}

func (s *sandbox) expect(script, want string) {
	s.t.Helper()
	if got := s.shell(script); got != want {
		s.t.Errorf("%s\nprinted:\n%s\nwant:\n%s", script, got, want)
	}
}

func (s *sandbox) write(name, content string) {
	s.t.Helper()
	path := filepath.Join(s.folder, name)
	check(s.t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(s.t, os.WriteFile(path, []byte(content), 0o666))
}

// moduleFiles returns, by slash-separated name, the files that Go puts in the
// module's zip: the regular ones that are not in a nested module.
func moduleFiles(t *testing.T) map[string]string {
	files, root := map[string]string{}, os.DirFS(moduleFolder)
	check(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if entry.Type().IsRegular() {
			files[name] = read(t, moduleFolder, name)
		} else if _, err := fs.Stat(root, name+"/go.mod"); err == nil && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	}))
	return files
}

// copyOfModule returns a sandbox in a copy of the module. The copy is one level
// down, because "make build" writes beside it.
func copyOfModule(t *testing.T) *sandbox {
	s := newSandbox(t)
	s.folder = filepath.Join(s.folder, "go")
	for name, content := range moduleFiles(t) {
		s.write(name, content)
	}
	return s
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(content)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
