// Package shell runs the scripts that collectors send to a simulated device.
//
// A script sees a read-only virtual file system and stand-in programs. It can
// neither open a real file nor start a real process.
package shell

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/roce-exporter/roce_exporter/internal/sim/sshd"
)

// Limits of one exec.
const (
	maxOutput = 64 << 20
	maxScript = 1 << 20
	maxTime   = 2 * time.Minute
	maxDepth  = 8 // of sh within sh
)

// A Program stands in for a command, and returns its exit status.
type Program func(*Call) int

// A Call is one run of a Program.
type Call struct {
	Name           string
	Args           []string // without the name
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	ctx context.Context
	dir string
	run *run
}

// Printf writes to standard output and returns the status of success.
func (c *Call) Printf(format string, args ...any) int {
	fmt.Fprintf(c.Stdout, format, args...)
	return 0
}

// Fail writes a line to standard error and returns status.
func (c *Call) Fail(status int, format string, args ...any) int {
	fmt.Fprintf(c.Stderr, format+"\n", args...)
	return status
}

// Run runs another program with the same streams, as sudo or timeout does.
func (c *Call) Run(args []string) int {
	if len(args) == 0 {
		return c.Fail(1, "%s: missing command", c.Name)
	}
	next := *c
	next.Name, next.Args = path.Base(args[0]), args[1:]
	if program, ok := c.run.system.Programs[next.Name]; ok {
		if c.run.work() != nil {
			return 1
		}
		return program(&next)
	}
	if program := applet(next.Name); program != nil {
		return program(&next)
	}
	return c.Fail(127, "sh: %s: not found", args[0])
}

// A System is what a script finds on a device.
type System struct {
	// Programs are the platform's own, by base name. Each run counts as a
	// command and takes the device's latency, which the common applets do not.
	Programs map[string]Program
	// Files is called at most once for each script. An fstest.MapFS serves
	// well; its symbolic links must be relative.
	Files func() fs.FS
}

// Exec serves an SSH exec request.
func (sys System) Exec(s *sshd.Session, script string) int {
	if slices.Contains([]string{"sh", "sh -s", "/bin/sh", "/bin/sh -s"}, script) {
		text, err := io.ReadAll(io.LimitReader(s, maxScript))
		if err != nil {
			return 1
		}
		script = string(text)
	}
	stdout, stderr, status := sys.Run(s.Context(), script, s.Work)
	if _, err := s.Stderr().Write(stderr); err != nil || s.Reply(stdout, 0) != nil {
		return 1
	}
	return status
}

// Run interprets a script. It calls work before each of the system's Programs.
func (sys System) Run(ctx context.Context, script string, work func() error) (stdout, stderr []byte, status int) {
	ctx, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	r := &run{system: sys, files: sync.OnceValue(sys.Files), work: work}
	out, errs := &output{full: cancel}, &output{full: cancel}
	status = r.script(ctx, script, nil, out, errs)
	return out.bytes(), errs.bytes(), status
}

type run struct {
	system System
	files  func() fs.FS
	work   func() error
}

type depthKey struct{}

func (r *run) script(ctx context.Context, script string, args []string, stdout, stderr io.Writer) int {
	depth, _ := ctx.Value(depthKey{}).(int)
	err := errors.New("nested too deeply")
	if depth < maxDepth {
		err = r.interpret(context.WithValue(ctx, depthKey{}, depth+1), script, args, stdout, stderr)
	}
	if status, ok := errors.AsType[interp.ExitStatus](err); ok || err == nil {
		return int(status)
	}
	fmt.Fprintln(stderr, "sh:", err)
	return 2
}

func (r *run) interpret(ctx context.Context, script string, args []string, stdout, stderr io.Writer) error {
	// POSIX has no process substitution, for which the interpreter makes real FIFOs.
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(script), "")
	if err != nil {
		return err
	}
	runner, err := interp.New(
		// The interpreter opens its own files in TMPDIR directly; none can exist in this one.
		interp.Env(environ{expand.ListEnviron("PATH=/bin:/sbin", "HOME=/", "TMPDIR=/dev/null/tmp")}),
		interp.Dir("/"),
		interp.Params(append([]string{"--"}, args...)...),
		interp.StdIO(nil, stdout, stderr),
		interp.CallHandler(divert),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return r.exec }),
		interp.OpenHandler(r.open),
		interp.StatHandler(r.stat),
		interp.AccessHandler(r.access),
		interp.ReadDirHandler2(func(_ context.Context, name string) ([]fs.DirEntry, error) {
			return fs.ReadDir(r.files(), r.resolve("/", name))
		}),
	)
	if err != nil {
		return err
	}
	return runner.Run(ctx, file)
}

// environ keeps ~name from being looked up in the real user database.
type environ struct{ expand.Environ }

func (e environ) Get(name string) expand.Variable {
	if strings.HasPrefix(name, "HOME ") {
		name = "HOME"
	}
	return e.Environ.Get(name)
}

// divert sends to the stand-ins those builtins that would look at the real
// file system, or run text that the POSIX parser has not seen.
func divert(_ context.Context, args []string) ([]string, error) {
	switch args[0] {
	case "command", "type", "pwd", "builtin", "source", ".", "eval", "trap", "alias":
		return append([]string{"/bin/" + args[0]}, args[1:]...), nil
	}
	return args, nil
}

func (r *run) exec(ctx context.Context, args []string) error {
	h := interp.HandlerCtx(ctx)
	c := &Call{Stdin: h.Stdin, Stdout: h.Stdout, Stderr: h.Stderr, ctx: ctx, dir: h.Dir, run: r}
	if c.Stdin == nil {
		c.Stdin = strings.NewReader("")
	}
	if status := c.Run(args); status != 0 {
		return interp.ExitStatus(status)
	}
	return nil
}

// resolve follows every link in a path, and returns its name in the fs.FS.
func (r *run) resolve(dir, name string) string {
	if !path.IsAbs(name) {
		name = dir + "/" + name
	}
	done, todo := ".", strings.Split(name, "/")
	for links := 0; len(todo) > 0; {
		next := path.Join(".", path.Join("/", done, todo[0]))
		todo = todo[1:]
		if target, err := fs.ReadLink(r.files(), next); err == nil && links < 40 {
			links++
			todo = append(strings.Split(target, "/"), todo...)
		} else {
			done = next
		}
	}
	return done
}

// place is like resolve, but leaves a link at the end of the path alone.
func (r *run) place(dir, name string) string {
	return path.Join(r.resolve(dir, path.Dir(name)), path.Base(name))
}

type stream struct {
	io.Reader
	io.Writer
}

func (stream) Close() error { return nil }

func (r *run) open(ctx context.Context, name string, flag int, _ os.FileMode) (io.ReadWriteCloser, error) {
	if name == "/dev/null" {
		return stream{strings.NewReader(""), io.Discard}, nil
	}
	if flag&(os.O_WRONLY|os.O_RDWR) != 0 {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	data, err := fs.ReadFile(r.files(), r.resolve(interp.HandlerCtx(ctx).Dir, name))
	if err != nil {
		return nil, err
	}
	return stream{bytes.NewReader(data), io.Discard}, nil
}

func (r *run) stat(_ context.Context, name string, follow bool) (fs.FileInfo, error) {
	if follow {
		return fs.Stat(r.files(), r.resolve("/", name))
	}
	return fs.Lstat(r.files(), r.place("/", name))
}

func (r *run) access(ctx context.Context, name string, mode interp.AccessMode) error {
	info, err := r.stat(ctx, name, true)
	if err == nil && (mode&interp.AccessWrite != 0 || mode&interp.AccessExec != 0 && !info.IsDir()) {
		return fs.ErrPermission
	}
	return err
}

// output is a bounded buffer that the commands of a pipeline can share.
type output struct {
	mu   sync.Mutex
	data []byte
	full func()
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.data)+len(p) > maxOutput {
		o.full()
		return 0, io.ErrShortWrite
	}
	o.data = append(o.data, p...)
	return len(p), nil
}

func (o *output) bytes() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.data
}
