package shell

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func runScript(t *testing.T, script string) (stdout string, status int) {
	t.Helper()
	sys := System{
		Programs: map[string]Program{"greet": func(c *Call) int { return c.Printf("hello %s\n", strings.Join(c.Args, " ")) }},
		Files: func() fs.FS {
			return fstest.MapFS{
				"sys/devices/a/count": {Data: []byte("12\n")},
				"sys/devices/b/count": {Data: []byte("34\n")},
				"sys/class/a":         {Mode: fs.ModeSymlink, Data: []byte("../devices/a")},
				"log":                 {Data: []byte("one\ntwo\nthree\n")},
			}
		},
	}
	out, _, status := sys.Run(t.Context(), script, func() error { return nil })
	return string(out), status
}

func TestScripts(t *testing.T) {
	for _, c := range []struct {
		script, want string
		status       int
	}{
		{`timeout 5 /bin/greet you; echo $?`, "hello you\n0\n", 0},
		{`sh -c 'greet "$1"' sh me`, "hello me\n", 0},
		{`grep -H . /sys/devices/*/count`, "/sys/devices/a/count:12\n/sys/devices/b/count:34\n", 0},
		{`for d in /sys/class/*/; do read n < "$d/count"; echo $n; done`, "12\n", 0},
		{`cd /sys/class/a && cat count; readlink -f /sys/class/a; ls /sys/devices`, "12\n/sys/devices/a\na\nb\n", 0},
		{`n=$(wc -c < /log) && echo $n && head -c $n /log | tail -c 6`, "14\nthree\n", 0},
		{`dd if=/log bs=4 skip=1 count=1 2>/dev/null; tail -c +9 /log`, "two\nthree\n", 0},
		{`grep -F -e one -e three /log | tail -n 1`, "three\n", 0},
		{`command -v greet; command -v ip`, "/bin/greet\n", 1},
		{`grep four /log`, "", 1},
		{`nothing`, "", 127},
		{`if`, "", 2},
	} {
		if got, status := runScript(t, c.script); got != c.want || status != c.status {
			t.Errorf("%s: got %q and status %d, want %q and %d", c.script, got, status, c.want, c.status)
		}
	}
}

func TestRealFilesAreOutOfReach(t *testing.T) {
	dir := t.TempDir()
	const program = "#!/bin/sh\necho real\n"
	file := filepath.Join(dir, "real")
	if err := os.WriteFile(file, []byte(program), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, script := range []string{
		"$f", "cat $f", "read x < $f", "[ -e $f ]", "[ -x $f ]", "ls $d/*", "cd $d", ". $f", "command . $f",
		"PATH=$d command -v real", "PATH=$d type real", "exec $f", "echo x > $f", "echo x > $d/new", "cat <(echo x)",
	} {
		if got, status := runScript(t, "d='"+dir+"'; f=$d/real; "+script); got != "" || status == 0 {
			t.Errorf("%s: got %q and status %d", script, got, status)
		}
	}
	entries, _ := os.ReadDir(dir)
	if text, _ := os.ReadFile(file); len(entries) != 1 || string(text) != program {
		t.Errorf("the folder changed: %v, %q", entries, text)
	}
}
