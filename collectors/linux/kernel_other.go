//go:build !linux

package linux

func newKernel(bool) kernel { return nil }
