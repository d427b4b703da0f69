//go:build !linux

package linux

import "io/fs"

func newDir(string) fs.FS { return nil }

func newKernel(bool) kernel { return nil }
