package hostname

import "testing"

func TestFind(t *testing.T) {
	var x Index
	x.Add("leaf1", "leaf1.example.net:22")
	x.Add("Spine1.example.net")
	x.Add("a", "tor.east.example.net")
	x.Add("b", "tor.west.example.net")
	x.Add("192.0.2.1:14791")
	x.Add("c", "[2001:db8::1]:22")

	for name, want := range map[string]string{
		"leaf1":                "leaf1",
		"LEAF1.example.net.":   "leaf1",
		"spine1":               "Spine1.example.net",
		"spine1.example.org":   "",
		"tor":                  "",
		"tor.west.example.net": "b",
		"192.0.2.1":            "192.0.2.1:14791",
		"192.0.2.2":            "",
		"192":                  "",
		"2001:DB8::1":          "c",
		"":                     "",
	} {
		if got, ok := x.Find(name); got != want || ok != (want != "") {
			t.Errorf("Find(%q) = %q, %v; want %q", name, got, ok, want)
		}
	}
}
