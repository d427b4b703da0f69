package linux

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	parser "github.com/roce-exporter/roce_exporter/parsers/linux"
)

func TestDirGivesWholeFilesOnly(t *testing.T) {
	root := t.TempDir()
	err := os.CopyFS(root, fstest.MapFS{
		"a/n": {Data: []byte("1\n")}, "a/b/n": {Data: []byte("2\n")}, "ab/n": {Data: []byte("3\n")},
		"a/large": {Data: []byte(strings.Repeat("1", 5000))}, "a/empty": {},
	})
	if err != nil {
		t.Fatal(err)
	}
	got := parser.Files{}
	newDir(root).read([]string{"gone/n", "a/large", "a/n", "a/missing", "a/b", "a/b/n", "a/empty", "ab/n"}, got)
	if diff := cmp.Diff(parser.Files{"a/n": "1", "a/b/n": "2", "ab/n": "3", "a/empty": ""}, got); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}
