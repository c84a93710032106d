package secret

import (
	"bytes"
	"testing"
)

func TestHide(t *testing.T) {
	env := []string{
		"GH_TOKEN=abcdef", "Db_Password=abcdefgh", "MYSQL_PWD=hunter2!", "AWS_ACCESS_KEY=AKIA1234", "SHORT_TOKEN=true",
		"PWD=/srv/app", "SSH_AUTH_SOCK=/run/agent", "KEY_FILE=server.pem", "MONKEY=banana",
	}
	for text, want := range map[string]string{
		"curl -H Bearer:abcdef -u me:abcdefgh": "curl -H Bearer:$GH_TOKEN -u me:$Db_Password",
		"mysql -phunter2! AKIA1234":            "mysql -p$MYSQL_PWD $AWS_ACCESS_KEY",
		"true /srv/app /run/agent":             "true /srv/app /run/agent",
		"server.pem banana":                    "server.pem banana",
	} {
		if got := Hide(text, env); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

// FuzzFilter checks that no way of cutting a stream into pieces changes what is masked.
func FuzzFilter(f *testing.F) {
	f.Add("abcabcabd", "abcabd", "x abcabcabcabd abcabd abca", []byte{3, 1, 0, 7})
	f.Add("line\none", "one two", "line\r\none two line\none", []byte{1})
	f.Fuzz(func(t *testing.T, first, second, text string, sizes []byte) {
		set := Find([]string{"*"}, []string{"A=" + first, "B=" + second})
		filter, whole := NewFilter(set), NewFilter(set)
		if filter == nil {
			return
		}
		want := string(whole.Write([]byte(text))) + string(whole.Close())
		var got []byte
		for _, size := range sizes {
			n := min(int(size), len(text))
			got, text = append(got, filter.Write([]byte(text[:n]))...), text[n:]
		}
		if got = append(append(got, filter.Write([]byte(text))...), filter.Close()...); string(got) != want {
			t.Fatalf("in pieces it gives %q, and whole %q", got, want)
		}
		for _, s := range set {
			// A mask's own letters may happen to complete a value.
			if !bytes.ContainsAny(s.value, "[]$redact") && bytes.Contains(got, s.value) {
				t.Fatalf("%q is left in %q", s.value, got)
			}
		}
	})
}

func TestAPromptThatEndsLikeASecretIsShownWholeAndOnce(t *testing.T) {
	for rest, want := range map[string]string{"ip\n": "ip\n", "-123456.": "[redacted $KEY]."} {
		filter := NewFilter(Find([]string{"key"}, []string{"KEY=sk-123456"}))
		if prompt := string(filter.Write([]byte("go on or sk"))) + string(filter.Peek()) + string(filter.Peek()); prompt != "go on or sk" {
			t.Errorf("the prompt is %q", prompt)
		}
		if got := string(filter.Write([]byte(rest))); got != want {
			t.Errorf("%q then gives %q", rest, got)
		}
	}
}
