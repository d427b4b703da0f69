package shell

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// applet returns the stand-in for a common tool, or nil. Each knows only the
// options that collectors use, and fails on any other.
func applet(name string) Program {
	switch name {
	case "cat":
		return cat
	case "head", "tail":
		return headOrTail
	case "wc":
		return wc
	case "grep":
		return grep
	case "dd":
		return dd
	case "ls":
		return ls
	case "readlink":
		return readlink
	case "basename":
		return func(c *Call) int { return c.Printf("%s\n", path.Base(strings.Join(c.Args, " "))) }
	case "pwd":
		return func(c *Call) int { return c.Printf("%s\n", c.dir) }
	case "command", "which", "type":
		return which
	case "env", "timeout":
		return wrapper
	case "sh":
		return sh
	}
	return nil
}

// options holds the values of each option letter that was given.
type options map[byte][]string

func (o options) has(letter byte) bool { return len(o[letter]) > 0 }

// getopt splits the arguments by a specification such as "qe:".
func (c *Call) getopt(spec string) (o options, operands []string, ok bool) {
	o = options{}
	args := c.Args
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		letters := args[0][1:]
		if args = args[1:]; letters == "-" {
			break
		}
		for letters != "" {
			letter, value := letters[0], ""
			letters = letters[1:]
			if strings.Contains(spec, string(letter)+":") {
				if value, letters = letters, ""; value == "" && len(args) > 0 {
					value, args = args[0], args[1:]
				}
			} else if strings.IndexByte(spec, letter) < 0 {
				c.Fail(2, "%s: invalid option -- '%c'", c.Name, letter)
				return nil, nil, false
			}
			o[letter] = append(o[letter], value)
		}
	}
	return o, args, true
}

// each passes on the contents of each file, or of standard input if there is none.
func (c *Call) each(names []string, use func(name string, data []byte)) (status int) {
	if len(names) == 0 {
		data, err := io.ReadAll(io.LimitReader(c.Stdin, maxOutput))
		if err != nil {
			return c.Fail(1, "%s: %v", c.Name, err)
		}
		use("", data)
	}
	for _, name := range names {
		data, err := fs.ReadFile(c.run.files(), c.run.resolve(c.dir, name))
		if err != nil && name != "/dev/null" {
			status = c.Fail(1, "%s: can't open '%s': No such file or directory", c.Name, name)
			continue
		}
		use(name, data)
	}
	return status
}

func cat(c *Call) int {
	return c.each(c.Args, func(_ string, data []byte) { c.Printf("%s", data) })
}

func headOrTail(c *Call) int {
	o, files, ok := c.getopt("c:n:")
	count := slices.Concat(o['c'], o['n'], []string{"10"})[0]
	n, err := strconv.Atoi(count)
	if !ok || err != nil || n < 0 {
		return c.Fail(1, "%s: invalid number '%s'", c.Name, count)
	}
	span := func(length int) (from, to int) {
		switch {
		case c.Name == "head":
			return 0, min(n, length)
		case count[0] == '+':
			return min(max(n-1, 0), length), length
		}
		return max(length-n, 0), length
	}
	return c.each(files, func(_ string, data []byte) {
		if o.has('c') {
			from, to := span(len(data))
			c.Printf("%s", data[from:to])
			return
		}
		lines := slices.Collect(bytes.Lines(data))
		from, to := span(len(lines))
		c.Printf("%s", bytes.Join(lines[from:to], nil))
	})
}

func wc(c *Call) int {
	o, files, ok := c.getopt("cl")
	if !ok {
		return 1
	}
	return c.each(files, func(name string, data []byte) {
		n := len(data)
		if o.has('l') {
			n = bytes.Count(data, []byte("\n"))
		}
		c.Printf("%s\n", strings.TrimSpace(strconv.Itoa(n)+" "+name))
	})
}

// grep takes any pattern that is not fixed as an extended one.
func grep(c *Call) int {
	o, files, ok := c.getopt("EFHahqrsve:")
	if !ok || !o.has('e') && len(files) == 0 {
		return 2
	}
	patterns := o['e']
	if patterns == nil {
		patterns, files = []string{files[0]}, files[1:]
	}
	for i, p := range patterns {
		if o.has('F') {
			patterns[i] = regexp.QuoteMeta(p)
		}
	}
	re, err := regexp.Compile(strings.Join(patterns, "|"))
	if err != nil {
		return c.Fail(2, "grep: %v", err)
	}
	if o.has('s') {
		c.Stderr = io.Discard
	}
	if o.has('q') {
		c.Stdout = io.Discard
	}
	if o.has('r') {
		files = c.walk(files)
	}
	status := 1
	failed := c.each(files, func(name string, data []byte) {
		prefix := ""
		if !o.has('h') && (o.has('H') || o.has('r') || len(files) > 1) {
			prefix = name + ":"
		}
		for line := range bytes.Lines(data) {
			if line = bytes.TrimSuffix(line, []byte("\n")); re.Match(line) != o.has('v') {
				status = c.Printf("%s%s\n", prefix, line)
			}
		}
	})
	if failed != 0 {
		return 2
	}
	return status
}

// walk replaces each folder by the files below it, leaving out links.
func (c *Call) walk(names []string) (files []string) {
	for _, name := range names {
		entries, err := fs.ReadDir(c.run.files(), c.run.resolve(c.dir, name))
		if err != nil {
			files = append(files, name)
		}
		for _, e := range entries {
			if e.Type()&fs.ModeSymlink == 0 {
				files = append(files, c.walk([]string{path.Join(name, e.Name())})...)
			}
		}
	}
	return files
}

func dd(c *Call) int {
	var files []string
	size, skip, count := 512, 0, maxOutput
	for _, arg := range c.Args {
		key, value, _ := strings.Cut(arg, "=")
		n, err := strconv.ParseUint(value, 10, 31)
		switch {
		case key == "if":
			files = []string{value}
		case key == "bs" && err == nil && n > 0:
			size = int(n)
		case key == "skip" && err == nil:
			skip = int(n)
		case key == "count" && err == nil:
			count = int(n)
		default:
			return c.Fail(1, "dd: invalid argument '%s'", arg)
		}
	}
	return c.each(files, func(_ string, data []byte) {
		data = data[min(skip*size, len(data)):]
		data = data[:min(count*size, len(data))]
		c.Printf("%s", data)
		c.Fail(0, "%d+%d records in\n%[1]d+%[2]d records out", len(data)/size, min(len(data)%size, 1))
	})
}

func ls(c *Call) (status int) {
	o, names, ok := c.getopt("1d")
	if !ok {
		return 1
	}
	if len(names) == 0 {
		names = []string{"."}
	}
	for _, name := range names {
		resolved := c.run.resolve(c.dir, name)
		if info, err := fs.Stat(c.run.files(), resolved); err != nil {
			status = c.Fail(1, "ls: %s: No such file or directory", name)
		} else if o.has('d') || !info.IsDir() {
			c.Printf("%s\n", name)
		} else if entries, err := fs.ReadDir(c.run.files(), resolved); err == nil {
			for _, e := range entries {
				c.Printf("%s\n", e.Name())
			}
		}
	}
	return status
}

func readlink(c *Call) (status int) {
	o, names, ok := c.getopt("f")
	if !ok {
		return 1
	}
	for _, name := range names {
		if o.has('f') {
			c.Printf("%s\n", path.Join("/", c.run.resolve(c.dir, name)))
		} else if target, err := fs.ReadLink(c.run.files(), c.run.place(c.dir, name)); err == nil {
			c.Printf("%s\n", target)
		} else {
			status = 1
		}
	}
	return status
}

func which(c *Call) int {
	o, names, ok := c.getopt("v")
	if !ok || len(names) == 0 {
		return 2
	}
	if c.Name == "command" && !o.has('v') {
		return c.Run(names)
	}
	if c.run.system.Programs[names[0]] == nil && applet(names[0]) == nil {
		return 1
	}
	return c.Printf("/bin/%s\n", names[0])
}

// wrapper runs the command that follows the options, settings or seconds of
// env or timeout, and ignores those.
func wrapper(c *Call) int {
	args := c.Args
	for len(args) > 0 && (strings.IndexAny(args[0], "-0123456789") == 0 || strings.Contains(args[0], "=")) {
		args = args[1:]
	}
	return c.Run(args)
}

func sh(c *Call) int {
	if len(c.Args) < 2 || c.Args[0] != "-c" {
		return c.Fail(2, "sh: only -c is simulated")
	}
	return c.run.script(c.ctx, c.Args[1], c.Args[min(3, len(c.Args)):], c.Stdout, c.Stderr)
}
