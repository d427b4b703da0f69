package linux

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// A dir is os.DirFS with a ReadFile of three system calls. That of package os
// takes up to ten, which for a few hundred tiny files is most of a scrape.
type dir struct {
	fs.ReadDirFS
	root string
}

func newDir(root string) fs.FS { return dir{os.DirFS(root).(fs.ReadDirFS), root} }

func (d dir) Stat(name string) (fs.FileInfo, error) { return fs.Stat(d.ReadDirFS, name) }

// ReadFile reads at most a page, which is all that a sysfs attribute can hold.
func (d dir) ReadFile(name string) ([]byte, error) {
	fd, err := unix.Open(d.root+"/"+name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	var page [4096]byte
	n, err := unix.Read(fd, page[:])
	if err != nil {
		return nil, err
	}
	if n == len(page) {
		return nil, unix.EFBIG
	}
	return append([]byte(nil), page[:n]...), nil
}
