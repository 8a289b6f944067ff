// The README's two other ways to use the library: by the path "tailseal", and by copying two files.

package packaging

import (
	"fmt"
	"strings"
	"testing"
)

var copiedFiles = []string{"tailseal.go", "reader.go"}

const roundTrip = `package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"tailseal"
)

func main() {
	var sealed bytes.Buffer
	fmt.Println(tailseal.Seal(&sealed, strings.NewReader("hello\n")))
	fmt.Println(tailseal.Verify(bytes.NewReader(sealed.Bytes()[:30])))
	fmt.Println(tailseal.Open(os.Stdout, &sealed))
}
`

func newProject(t *testing.T) (project *sandbox, output string) {
	project = newSandbox(t)
	project.write("main.go", roundTrip)
	return project, "<nil>\ntruncated <nil>\nhello\nintact <nil>\n"
}

func TestRequireAndReplaceByTheShortPath(t *testing.T) {
	project, output := newProject(t)
	goMod := fmt.Sprintf("module app\n\ngo 1.21\n\nrequire tailseal v0.0.0\n\nreplace tailseal => %q\n", copyOfModule(t).folder)
	project.write("go.mod", goMod)
	project.expect("go run .", output)
	project.expect("go mod tidy; go list -m -f '{{.Path}}' all", "app\ntailseal\n")
	project.expect("go mod vendor; go run -mod=vendor .", output)
}

func TestCopyingTwoFiles(t *testing.T) {
	project, output := newProject(t)
	project.write("main.go", strings.Replace(read(t, project.folder, "main.go"), `"tailseal"`, `"app/tailseal"`, 1))
	for _, name := range copiedFiles {
		project.write("tailseal/"+name, read(t, moduleFolder, name))
	}
	project.expect("go mod init app; go vet ./...; go run .", output)
}
