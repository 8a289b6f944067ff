package packaging

import (
	"regexp"
	"slices"
	"testing"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

func TestReadmeExamples(t *testing.T) {
	var languages, blocks []string
	for _, match := range fencedBlock.FindAllStringSubmatch(read(t, moduleFolder, "README.md"), -1) {
		languages, blocks = append(languages, match[1]), append(blocks, match[2])
	}
	if want := []string{"sh", "sh", "go", "text", "sh", "sh", "text"}; !slices.Equal(languages, want) {
		t.Fatalf("the README's blocks are %q, and this test runs %q", languages, want)
	}
	quickStart, install, program, output, commands := blocks[0], blocks[1], blocks[2], blocks[3], blocks[4]

	module := copyOfModule(t)
	module.env = append(module.env, "MAKEFLAGS=--silent")
	module.expect(quickStart, "hello\n")
	module.expect(commands, read(t, moduleFolder, "LICENSE")+"hello\n")
	module.expect(blocks[5], blocks[6])

	project := newSandbox(t)
	project.env = append(project.env, "TAILSEAL_GO="+module.folder)
	project.write("main.go", program)
	project.shell("go mod init app\n" + install)
	project.expect("go run .", output)
}
