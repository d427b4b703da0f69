package linux

import (
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	parser "github.com/roce-exporter/roce_exporter/parsers/linux"
)

// A dir is a tree on disk. It reads a file with three system calls and looks up
// a folder once for a run of its files. Package os takes up to ten calls, which
// for a few hundred tiny files is most of a scrape.
type dir struct {
	fs.ReadDirFS
	root string
}

func newDir(root string) tree { return dir{os.DirFS(root).(fs.ReadDirFS), root} }

func (d dir) Stat(name string) (fs.FileInfo, error) { return fs.Stat(d.ReadDirFS, name) }

func (d dir) read(paths []string, into parser.Files) {
	for len(paths) > 0 {
		folder, _ := path.Split(paths[0])
		n := 1
		for n < len(paths) && strings.HasPrefix(paths[n], folder) {
			n++
		}
		d.readIn(folder, paths[:n], into)
		paths = paths[n:]
	}
}

func (d dir) readIn(folder string, paths []string, into parser.Files) {
	at, err := unix.Open(d.root+"/"+folder, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(at)
	var page [4096]byte
	for _, p := range paths {
		fd, err := unix.Openat(at, p[len(folder):], unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		// A sysfs attribute holds less than a page, so a full one is part of something else.
		if n, err := unix.Read(fd, page[:]); err == nil && n < len(page) {
			into[p] = strings.TrimSpace(string(page[:n]))
		}
		_ = unix.Close(fd) // nothing was written
	}
}
