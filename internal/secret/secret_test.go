package secret

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestAVariablesValueIsMaskedUnlessItIsOrdinaryText(t *testing.T) {
	for value, masked := range map[string]bool{
		"hunter2": true, "12345678": true, "twelveletter": true, "correct horse battery": true, "xKqPzRtW": true, "p@ssword": true,
		"/Zk3Qp8XbW1vTn5RyLc0HdJ7+u": true, "https://example.com/hook/a1B2c3D4e5": true, "db://me:pw@host": true,
		"ab12": false, "postgres": false, "created_at": false, "createdAt": false, "read-only": false, "128000": false, "1234567": false,
		"/run/key": false, "~/.ssh/id_ed25519": false, `C:\keys\a1.pem`: false, "secrets/credentials.json": false,
		"/tmp/tmp8f3k2x9a/key": false, "https://example.com/oauth/token": false,
	} {
		text, want := "a "+value+" b", "a [redacted $APP_KEY] b"
		if !masked {
			want = text
		}
		if got := likelyRules().Find([]string{"APP_KEY=" + value}).Mask(text); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestAListedVariableIsMaskedWhateverItsShape(t *testing.T) {
	set := NewRules([]string{"*_KEY", "db_*", "database"}, []string{"db_*", "database"}).Find([]string{"DB_NAME=postgres", "DB_USER=admin", "SORT_KEY=created_at"})
	if got := set.Mask("postgres admin created_at DATABASE=letmein"); got != "[redacted $DB_NAME] admin created_at DATABASE=[redacted secret]" {
		t.Error(got)
	}
}

func TestOnlyTheSecretIsMasked(t *testing.T) {
	const key = "PRIVATE" + " KEY-----"
	line := strings.Repeat("aB3d", 16)
	set := likelyRules().Find([]string{"API_KEYS=first-key-1,second-key-2", "PEM_KEY=-----BEGIN " + key + "\nline-one-1\nline-two-2"})
	for text, want := range map[string]string{
		"first-key-1,second-key-2 second-key-2":                                 "[redacted $API_KEYS] [redacted $API_KEYS]",
		"API_KEYS=first-key-1":                                                  "API_KEYS=[redacted $API_KEYS]",
		"-----BEGIN " + key + " line-one-1 line-two-2":                          "-----BEGIN " + key + " [redacted $PEM_KEY] [redacted $PEM_KEY]",
		"export A_TOKEN=made-up-1; ls":                                          "export A_TOKEN=[redacted secret]; ls",
		`{\"token\": \"made-up-12345\"}`:                                        `{\"token\": \"[redacted secret]\"}`,
		"Authorization: Bearer made-up-12345\r\n":                               "Authorization: Bearer [redacted secret]\r\n",
		"A_TOKEN=db://me:made-up-1@host":                                        "A_TOKEN=[redacted secret]",
		"db://me:made@up-1@host/a@b":                                            "db://me:[redacted password]@host/a@b",
		"(ghp" + "_" + line + ".)":                                              "([redacted token].)",
		"first-\x1b[31mkey\x1b[m-1 \x1b[1mnext":                                 "[redacted $API_KEYS]\x1b[31m\x1b[m \x1b[1mnext",
		"A_TOKEN=made-up-1\x1b[2;1Hnext":                                        "A_TOKEN=[redacted secret]\x1b[2;1Hnext",
		"+-----BEGIN " + key + "\n+" + line + "\n-----END " + key + "\n" + line: "+-----BEGIN " + key + "\n[redacted private key]\n-----END " + key + "\n" + line,
	} {
		if got := set.Mask(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		} else if again := set.Mask(got); again != got {
			t.Errorf("%q is masked again, as %q", got, again)
		}
	}
}

func TestCodeAndManualsAreLeftAlone(t *testing.T) {
	for text := range strings.Lines(`POSTGRES_PASSWORD=postgres
MAX_TOKEN_COUNT=128000 SORT_KEY=created_at SSH_KEY=~/.ssh/id_ed25519
postgresql://postgres:postgres@localhost:5432/db
db://user:${DB_PASSWORD}@host db://user:{password}@host db://a:5432,b:5433@c ssh://git@example.com
API_KEY=$OTHER_KEY_2 API_KEY=$(cat key1) API_KEY=<paste-it-here> API_KEY=your-api-key-here API_KEY=%OTHER_1%
GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
token = base64.b64encode(raw); private_key = ed25519_private_key; password = password2
connect(password=settings.DB_PASSWORD, secret=config["s3"], api_key=self.api_key_v2)
if token == other_token_12345 { Token::Identifier12345 }
func login(password *uint16, secret: Option<String>)
env = append(env, "PWD="+cmd.Dir, "A_TOKEN=" + token_2)
PASSWORD_FIELD = "password_confirmation"; "password": "NewPasswordField"; "password": "Enter a password of 8 letters"
"NextToken": "a1B2c3D4e5F6g7H8", "public_key": "a1B2c3D4e5F6g7H8", "key": "a1B2c3D4e5F6g7H8"
npm_config_global_prefix_for_all_the_users_here sk-1234-fix-the-login-page task-a1B2c3D4e5F6g7H8i9J0k1 ASIA_PACIFIC_REGION_1
def f(private_key: ed25519.Ed25519PrivateKey): _AUTHORIZATION = "authorization"; TOKEN_TYPE = "urn:ietf:oauth2"
ssh://3f786850e387550fdab836ed@example.com
f(API_KEY=_credentials_api_key, tokens=usage.cache_5m_tokens); {secret:e?.secret??null,password:r})}; e.tokens>0||e.requests1234
"password": "密码", model_key="gpt-3.5-turbo", proxy="<username>:<password>@proxy-host-1"
commit 3f786850e387550fdab836ed7e6dc881de23001b
-----BEGIN CERTIFICATE-----aB3daB3daB3daB3daB3daB3daB3d
`) {
		if got := likelyRules().Find(nil).Mask(text); got != text {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestNoPatternsMaskNothingAndValuesCanBeMaskedAlone(t *testing.T) {
	const text = "A_TOKEN=made-up-1 B_TOKEN=made-up-2"
	variables := []string{"A_TOKEN=made-up-1"}
	if got := NewRules(nil, nil).Find(variables).Mask(text); got != text {
		t.Error(got)
	}
	if got := likelyRules().Find(variables).ValuesOnly().Mask(text); got != "A_TOKEN=[redacted $A_TOKEN] B_TOKEN=made-up-2" {
		t.Error(got)
	}
}

func TestHide(t *testing.T) {
	env := []string{
		"GH_TOKEN=abcdef1", "Db_Password=abcdef123", "MYSQL_PWD=hunter2!", "SHORT_TOKEN=true", "PG_PASSWORD=postgres",
		"PWD=/srv/app", "SSH_AUTH_SOCK=/run/agent", "KEY_FILE=server.pem", "MONKEY=banana1",
	}
	for text, want := range map[string]string{
		"curl -H Bearer:abcdef1 -u me:abcdef123": "curl -H Bearer:$GH_TOKEN -u me:$Db_Password",
		"mysql -phunter2!":                       "mysql -p$MYSQL_PWD",
		"true /srv/app /run/agent":               "true /srv/app /run/agent",
		"postgres server.pem banana1":            "postgres server.pem banana1",
	} {
		if got := Hide(text, env); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestMayLoad(t *testing.T) {
	for command, want := range map[string]bool{
		". ./.env; run": true, "set -a && . .env": true, "source x": true, `eval "$(vault env)"`: true, "export $(xargs <.env)": true,
		"if true; then . x; fi": true, "db_password=$(cat x)": true,
		"export A=1": false, "echo hi": false, "git add . && ls": false, "find . -name x": false,
	} {
		if likelyRules().MayLoad(command) != want {
			t.Errorf("%q does not give %v", command, want)
		}
	}
}

func TestAsksForSecret(t *testing.T) {
	for line, want := range map[string]bool{
		"Password: ": true, "Enter passphrase for key 'id': ": true, "\x1b[1m? Paste your API key\x1b[m \u203a ": true, "GitHub token> ": true,
		">>> ": false, "~/secrets$ ": false, "Reading the password": false, "Press any key: ": false, "": false,
	} {
		if AsksForSecret([]byte(line)) != want {
			t.Errorf("%q does not give %v", line, want)
		}
	}
}

// inPieces passes text through a Filter in pieces of the sizes that size gives.
func inPieces(set Set, text string, size func() int) (masked string) {
	filter := NewFilter(set)
	for text != "" {
		n := min(size(), len(text))
		masked, text = masked+string(filter.Write([]byte(text[:n]))), text[n:]
	}
	return masked + string(filter.Cut())
}

func TestLeaksAreMaskedAlikeInPieces(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	prefix := regexp.MustCompile(`[\w.-]*\[redacted token]`) // The start of a provider's prefix is not held back.
	for _, l := range leaks {
		for _, most := range []int{1, 7, 100} {
			output, secrets, variables := l.fill(random)
			output = strings.Repeat("filler\n", 80) + output + "\n" + output
			set := likelyRules().Find(variables)
			got, want := inPieces(set, output, func() int { return 1 + random.IntN(most) }), set.Mask(output)
			if prefix.ReplaceAllString(got, "") != prefix.ReplaceAllString(want, "") || shows(got, secrets) != shows(want, secrets) {
				t.Errorf("%s in pieces gives %q, and whole %q", l.tool, got[560:], want[560:])
			}
		}
	}
}

var masks = regexp.MustCompile(`\[redacted [^]]*]`)

// FuzzFilter checks that no way of cutting a stream into pieces lets a value through.
func FuzzFilter(f *testing.F) {
	f.Add("abcabcabd", "abcabd", "x abcabcabcabd abcabd abca", []byte{3, 1, 0, 7})
	f.Add("line\none", "one two", "line\r\none two line\none", []byte{1})
	f.Add("made-up", "", "A_TOKEN='made\x1b[m-up' a://b:made-up@ \x1b[", []byte{9, 5, 2})
	f.Fuzz(func(t *testing.T, first, second, text string, sizes []byte) {
		set := NewRules(append([]string{"?"}, LikelyNames...), []string{"?"}).Find([]string{"A=" + first, "B=" + second})
		got := inPieces(set, text, func() int {
			if len(sizes) == 0 {
				return len(text)
			}
			size := sizes[0]
			sizes = sizes[1:]
			return int(size)
		})
		if !masks.MatchString(got) && got != text {
			t.Fatalf("%q has become %q", text, got)
		}
		for _, v := range set.values {
			// A mask's own letters may happen to complete a value.
			if value := string(v.text); !strings.ContainsAny(value, "[]$redact\x1b") && strings.Contains(got, value) {
				t.Fatalf("%q is left in %q", value, got)
			}
		}
	})
}

func TestAPauseShowsAPromptWholeAndOnce(t *testing.T) {
	for _, c := range []struct{ before, shown, after, rest string }{
		{"go on or sk", "go on or sk", "ip\n", "ip\n"},
		{"go on or sk", "go on or sk", "-123456.\n", "[redacted $KEY].\n"},
		{"a sk-123", "a ", "456\n", "[redacted $KEY]\n"},
		{"on http://localhost:8000", "on http://localhost:8000", "\n", "\n"},
		{"A_TOKEN=made-up-1", "A_TOKEN=[redacted secret]", "2345\n", "\n"},
	} {
		filter := NewFilter(NewRules([]string{"key", "*token"}, nil).Find([]string{"KEY=sk-123456"}))
		if shown := string(filter.Write([]byte(c.before))) + string(filter.Pause()) + string(filter.Pause()); shown != c.shown {
			t.Errorf("%q shows as %q", c.before, shown)
		}
		if rest := string(filter.Write([]byte(c.after))); rest != c.rest {
			t.Errorf("after %q, %q gives %q", c.before, c.after, rest)
		}
	}
}

func TestAValueIsMaskedOnBothSidesOfACut(t *testing.T) {
	filter := NewFilter(likelyRules().Find([]string{"A_TOKEN=made-up-12345"}))
	got := string(filter.Write([]byte("a made-up"))) + string(filter.Cut()) + "|" + string(filter.Write([]byte("-12345 b 12345"))) + string(filter.Cut())
	if got != "a [redacted $A_TOKEN]|[redacted $A_TOKEN] b 12345" {
		t.Error(got)
	}
}

func TestAFilterHoldsBackOnlySoMuch(t *testing.T) {
	for _, start := range []string{"a://", "A_TOKEN=", "sk-", "-----BEGIN PRIVATE" + " KEY-----"} {
		filter := NewFilter(likelyRules().Find(nil))
		filter.Write([]byte(start))
		for range 50 {
			filter.Write([]byte(strings.Repeat("aB3d", 1000)))
		}
		if len(filter.text) > 3*maxValue {
			t.Errorf("after %q it keeps %d bytes", start, len(filter.text))
		}
	}
}

func TestALedgerKnowsOnlyTheMasksThatWereMadeAndGiven(t *testing.T) {
	var ledger Ledger
	set := likelyRules().Find([]string{"A_TOKEN=made-up-1"}).Noting(&ledger)
	if ledger.Give(false, "a manual says [redacted $A_TOKEN]") {
		t.Error("text that looks like a mask counts as one")
	}
	masked := set.Mask("made-up-1")
	if ledger.Given(masked) != "" {
		t.Error("a mask that no reply held counts as given")
	}
	if !ledger.Give(true, masked) || !ledger.Give(false, "", masked) || ledger.Give(false, masked) {
		t.Error("each kind of caller must be told once")
	}
	if got := ledger.Given("echo " + masked + " [redacted secret]"); got != masked {
		t.Errorf("it finds %q", got)
	}
}
