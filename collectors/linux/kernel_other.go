//go:build !linux

package linux

func newDir(string) tree { return nil }

func newKernel(bool) kernel { return nil }
