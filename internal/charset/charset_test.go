package charset

import "testing"

func TestDecode(t *testing.T) {
	for in, want := range map[string]string{
		"":                            "",
		"aé\n":                        "aé\n",
		"\xef\xbb\xbfaé\n":            "aé\n",
		"\xff\xfea\x00\xe9\x00\n\x00": "aé\n",
		"\xfe\xff\x00a\x00\xe9\x00\n": "aé\n",
		"a\x00\xe9\x00\n\x00":         "aé\n",
		"\x00a\x00\xe9\x00\n":         "aé\n",
		"a\xe9 with a NUL\x00":        "a\xe9 with a NUL\x00",
	} {
		if got := Decode([]byte(in)); got != want {
			t.Errorf("Decode(%q) = %q, want %q", in, got, want)
		}
	}
}
