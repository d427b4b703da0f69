// Package dashboards holds the Grafana dashboards, the Prometheus rules and the
// files that install them.
package dashboards

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed grafana/*.json prometheus/*.rules.yml provisioning alertmanager
var files embed.FS

// Write writes all files below dir, replacing those of the same names, and
// returns their paths.
func Write(dir string) ([]string, error) {
	var written []string
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path := filepath.Join(dir, filepath.FromSlash(name))
		if entry.IsDir() {
			return os.MkdirAll(path, 0o755)
		}
		data, err := files.ReadFile(name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return err
		}
		written = append(written, path)
		return nil
	})
	return written, err
}
