// What worked with the first release, whose module path was "tailseal", still has to.

package packaging

import (
	"fmt"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"testing"
)

// The README of the first release told users to copy these.
var copiedFiles = []string{"tailseal.go", "reader.go"}

func releaseProject(t *testing.T) (project *sandbox, output string) {
	project = newSandbox(t)
	project.write("main.go", read(t, "testdata/release/main.go"))
	return project, read(t, "testdata/release/output.txt")
}

func TestRequireAndReplaceByTheOldPath(t *testing.T) {
	project, output := releaseProject(t)
	goMod := fmt.Sprintf("module app\n\ngo 1.21\n\nrequire tailseal v0.0.0\n\nreplace tailseal => %q\n", copyOfModule(t).folder)
	project.write("go.mod", goMod)
	project.expect("go run .", output)
	project.expect("go mod tidy; go list -m -f '{{.Path}}' all", "app\ntailseal\n")
	project.expect("go mod vendor; go run -mod=vendor .", output)
}

func TestCopyingTwoFiles(t *testing.T) {
	project, output := releaseProject(t)
	project.write("main.go", strings.Replace(read(t, project.folder, "main.go"), `"tailseal"`, `"app/tailseal"`, 1))
	for _, name := range copiedFiles {
		project.write("tailseal/"+name, read(t, moduleFolder, name))
	}
	project.expect("go mod init app; go vet ./...; go run .", output)
}

// The two files may have been copied into a package of the user's own, where a
// new top-level name could clash with one of theirs.
func TestTheCopiedFilesDeclareNoNewName(t *testing.T) {
	released := strings.Fields(`
		Altered ErrTooLarge Intact MaxBodySize Open Seal Truncated Unsealed Unsupported Verdict Verify
		afterLength afterVersion byteOrderMark chunkSize endBeforeDigest heldBody input judge magic
		maxLengthDigits utf16Magic`)
	var declared []string
	for _, name := range copiedFiles {
		file, err := parser.ParseFile(token.NewFileSet(), name, read(t, moduleFolder, name), 0)
		check(t, err)
		for identifier := range file.Scope.Objects {
			declared = append(declared, identifier)
		}
	}
	slices.Sort(declared)
	if !slices.Equal(declared, released) {
		t.Errorf("they declare %q, want %q", declared, released)
	}
}
