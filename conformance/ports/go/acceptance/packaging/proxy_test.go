package packaging

import (
	"archive/zip"
	"io"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
)

// version is only a label for the zip. The go command needs one to fetch it by.
const version = "v0.0.1"

// moduleZip is checked by "go get", which refuses a zip that breaks its rules.
func moduleZip(t *testing.T) string {
	var content strings.Builder
	archive := zip.NewWriter(&content)
	for name, text := range moduleFiles(t) {
		file, err := archive.Create(modulePath + "@" + version + "/" + name)
		check(t, err)
		_, err = io.WriteString(file, text)
		check(t, err)
	}
	check(t, archive.Close())
	return content.String()
}

// sandboxWithProxy can fetch this module, and no other, from a file:// GOPROXY.
func sandboxWithProxy(t *testing.T) *sandbox {
	proxy := newSandbox(t)
	versions := modulePath + "/@v/"
	proxy.write(versions+"list", version+"\n")
	proxy.write(versions+version+".info", `{"Version":"`+version+`"}`)
	proxy.write(versions+version+".mod", read(t, moduleFolder, "go.mod"))
	proxy.write(versions+version+".zip", moduleZip(t))

	s := newSandbox(t)
	address := url.URL{Scheme: "file", Path: proxy.folder}
	s.env = append(s.env, "GOPROXY="+address.String())
	return s
}

func TestGoGet(t *testing.T) {
	project := sandboxWithProxy(t)
	project.write("main.go", read(t, "testdata/library/main.go"))
	project.shell("go mod init app; go get " + modulePath)
	project.expect("go run .", read(t, "testdata/library/output.txt"))
	project.expect("go mod tidy; go list -m all", "app\n"+modulePath+" "+version+"\n")

	fetched := filepath.Join(project.gopath, "pkg/mod", modulePath+"@"+version)
	if read(t, fetched, "LICENSE") != read(t, moduleFolder, "../../../LICENSE") {
		t.Error("the module's LICENSE differs from the project's")
	}
	if doc := project.shell("go doc " + modulePath); !strings.Contains(doc, "Package tailseal shows whether") {
		t.Errorf("go doc printed:\n%s", doc)
	}
	// A user's "go test all" runs these, with no checkout around them.
	project.shell("go test " + modulePath + "/...")
}

func TestGoInstall(t *testing.T) {
	s := sandboxWithProxy(t)
	s.shell("go install " + modulePath + "/cmd/tailseal@latest")
	s.expect(`PATH="$GOPATH/bin"; echo hello | tailseal seal --stream | tailseal open --stream`, "hello\n")
}
