// Package device is the seam between a collector, which knows what to ask, and
// a transport, which knows how to reach the device.
package device

import "context"

// A Runner runs read-only commands on one device. It is used by one goroutine
// at a time.
type Runner interface {
	// Run runs the commands in order, in as few round trips as the device
	// allows, and connects first if it must.
	//
	// It returns a reply for each command that ran to its end, whether or not
	// the command succeeded. If there are fewer replies than commands, the
	// error says why. A reply that broke off is never returned.
	Run(ctx context.Context, commands ...string) ([]Reply, error)
}

// A Reply is the whole answer to one command.
type Reply struct {
	// Stdout has plain newlines, and no echo, prompt or terminal codes.
	Stdout string
	Stderr string
	// Status is the exit status. A switch CLI has none: there, 1 stands for an
	// error message, which is in Stderr.
	Status int
}
