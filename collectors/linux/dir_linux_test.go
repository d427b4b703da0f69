package linux

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDirNeverGivesPartOfAFile(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{"small": "41\n", "large": strings.Repeat("1", 5000)} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{"small": "41\n", "large": "", "missing": "", ".": ""} {
		if got, err := fs.ReadFile(newDir(root), name); string(got) != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %.10q, %v", name, got, err)
		}
	}
}
