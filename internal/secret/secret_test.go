package secret

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func likelyRules() *Rules { return NewRules(LikelyNames, nil) }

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
		if got := likelyRules().Find(Entries([]string{"APP_KEY=" + value})).Mask(text); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestAListedVariableIsMaskedWhateverItsShape(t *testing.T) {
	set := NewRules([]string{"*_KEY", "db_*", "database"}, []string{"db_*", "database"}).Find(Entries([]string{"DB_NAME=postgres", "DB_USER=admin", "SORT_KEY=created_at"}))
	if got := set.Mask("postgres admin created_at DATABASE=letmein"); got != "[redacted $DB_NAME] admin created_at DATABASE=[redacted secret]" {
		t.Error(got)
	}
}

func TestOnlyTheSecretIsMasked(t *testing.T) {
	const key = "PRIVATE" + " KEY-----"
	line := strings.Repeat("aB3d", 16)
	set := likelyRules().Find(Entries([]string{"API_KEYS=first-key-1,second-key-2", "PEM_KEY=-----BEGIN " + key + "\nline-one-1\nline-two-2"}))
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
		"+-----BEGIN " + key + "\n+" + line + "\n-----END " + key + "\n" + line: "+-----BEGIN " + key + "\n+[redacted private key]\n-----END " + key + "\n" + line,
		"Last lines:\n+" + line + "\n+aB3d\n+-----END " + key:                   "Last lines:\n+[redacted private key]\n+[redacted private key]\n+-----END " + key,
		"Set-Cookie: sid=a1B2c3D4e5F6g7; HttpOnly":                              "Set-Cookie: sid=[redacted secret]; HttpOnly",
		"'--password',\n 'a1B2c3D4e5', 'CredentialSource',\n 'AwsSigV4Config'":  "'--password',\n '[redacted secret]', 'CredentialSource',\n 'AwsSigV4Config'",
		"AUTH_COOKIE=a1B2c3D4e5F6g7==":                                          "AUTH_COOKIE=[redacted secret]",
		"SECRET_NAME=a1B2c3D4e5F6g7 DB_PASSWORD_PROD=made-up-1":                 "SECRET_NAME=[redacted secret] DB_PASSWORD_PROD=[redacted secret]",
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
secretName: shop-tls-2024 existingSecret: shop-db-v1 PASSWORD_HASHER = "pbkdf2_sha256"
TOKEN_EXPIRES_AT=2025-03-01T10:00:00Z SECRET_MANAGER_REGION=us-east-1 TOKEN_EXPIRY=1740823200
fields = ("password", "password2", "api_key", "x-amz-sha256-v4", "--token", token_2024_a)
["hashers.PBKDF2PasswordHasher", "hashers.PBKDF2SHA1PasswordHasher"]
https://hooks.slack.com/services/T00000000/B00000000/XXXXXXXXXXXXXXXXXXXXXXXX
commit 3f786850e387550fdab836ed7e6dc881de23001b
-----BEGIN CERTIFICATE-----aB3daB3daB3daB3daB3daB3daB3d
`) {
		if got := likelyRules().Find(Entries(nil)).Mask(text); got != text {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestNoPatternsMaskNothingAndValuesCanBeMaskedAlone(t *testing.T) {
	const text = "A_TOKEN=made-up-1 B_TOKEN=made-up-2"
	variables := []string{"A_TOKEN=made-up-1"}
	if got := NewRules(nil, nil).Find(Entries(variables)).Mask(text); got != text {
		t.Error(got)
	}
	if got := likelyRules().Find(Entries(variables)).ValuesOnly().Mask(text); got != "A_TOKEN=[redacted $A_TOKEN] B_TOKEN=made-up-2" {
		t.Error(got)
	}
}

func TestAProcesssOwnVariablesAreMaskedByTheSameRules(t *testing.T) {
	const line = "mysql -phunter2! /run/agent us-east-1"
	variables := []string{"MYSQL_PWD=hunter2!", "SSH_AUTH_SOCK=/run/agent", "SECRET_MANAGER_REGION=us-east-1"}
	if got := likelyRules().Find(Entries(nil)).Mask(line, variables...); got != "mysql -p[redacted $MYSQL_PWD] /run/agent us-east-1" {
		t.Error(got)
	}
	if got := NewRules(nil, nil).Find(Entries(nil)).Mask(line, variables...); got != line {
		t.Error(got)
	}
}

func TestASessionRemembersWhatCouldNotBeOrdinaryText(t *testing.T) {
	set := likelyRules().Find(Entries(nil)).Noting(&Ledger{})
	inPieces(set, "A_KEY=k9#Vq2$mLx7p db://me:wintergarden2024@host B_KEY=shop-db-2024 PASSWORD=hunter22 C_KEY=a1B2c3D4e5F6", func() int { return 3 })
	const later = "-pk9#Vq2$mLx7p wintergarden2024 shop-db-2024 hunter22 a1B2c3D4e5F6 a1B2c3D4e5"
	if got := inPieces(set, later+".", func() int { return 5 }); got != "-p[redacted secret] [redacted password] shop-db-2024 hunter22 [redacted secret] a1B2c3D4e5." {
		t.Error(got)
	}
	if got := set.ValuesOnly().Mask(later); got != later {
		t.Errorf("a program gets %q", got)
	}
}

func TestALedgerRemembersOnlySoMuch(t *testing.T) {
	ledger, random := &Ledger{}, rand.New(rand.NewPCG(5, 6))
	set := likelyRules().Find(Entries(nil)).Noting(ledger)
	NewFilter(set).Write([]byte("A_KEY=a1B2c3D4e5F6\n"))
	for logs := 1; logs <= 5; logs++ {
		log, _, _ := leak{output: strings.Repeat("GET /?token={mixed 32}\n", 300)}.fill(random)
		NewFilter(set).Write([]byte(log))
		if kept := set.Mask("a1B2c3D4e5F6") == secretMask; kept != (logs < 4) || len(ledger.values) > maxRemembered {
			t.Errorf("after %d logs it has %d values, and the first: %v", logs, len(ledger.values), kept)
		}
	}
}

func TestACopyFromASavedFileIsToldFromAReadOfIt(t *testing.T) {
	var ledger Ledger
	ledger.GiveFile("/tmp/a/output-1")
	for command, want := range map[string]bool{
		"head -n 11 '/tmp/a/output-1' > .env": true, "cd /tmp/a; cp output-1 ~/.env": true, "sed 1q /tmp/a/output-1|tee .env": true,
		"Get-Content '/tmp/a/output-1' | Set-Content .env": true,
		"sed -n 1,9p '/tmp/a/output-1' 2>&1":               false, "awk '$3 > 500' /tmp/a/output-1 2>/dev/null": false, "cp /tmp/a/output-2 b": false,
	} {
		if got := ledger.CopiedFile(command); (got != "") != want {
			t.Errorf("%q gives %q", command, got)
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
		if slices.Contains(toldLate, l.tool) {
			continue
		}
		for _, most := range []int{1, 7, 100} {
			output, secrets, variables := l.fill(random)
			output = strings.Repeat("filler\n", 80) + output + "\n" + output
			got, want := inPieces(inSession(variables), output, func() int { return 1 + random.IntN(most) }), atOnce(variables, output)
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
	f.Add("000000", "", "\x1b000000", []byte{})
	colour := regexp.MustCompile(`\x1b\[[\d\[;:]*([mK]|$)`) // A reader does not see its numbers.
	f.Fuzz(func(t *testing.T, first, second, text string, sizes []byte) {
		set := NewRules(append([]string{"?"}, LikelyNames...), []string{"?"}).Find(Entries([]string{"A=" + first, "B=" + second}))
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
			if value := string(v.text); !strings.ContainsAny(value, "[]$redact\x1b") && strings.Contains(colour.ReplaceAllString(got, "\x1b"), value) {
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
		filter := NewFilter(NewRules([]string{"key", "*token"}, nil).Find(Entries([]string{"KEY=sk-123456"})))
		if shown := string(filter.Write([]byte(c.before))) + string(filter.Pause()) + string(filter.Pause()); shown != c.shown {
			t.Errorf("%q shows as %q", c.before, shown)
		}
		if rest := string(filter.Write([]byte(c.after))); rest != c.rest {
			t.Errorf("after %q, %q gives %q", c.before, c.after, rest)
		}
	}
}

func TestAValueIsMaskedOnBothSidesOfACut(t *testing.T) {
	filter := NewFilter(likelyRules().Find(Entries([]string{"A_TOKEN=made-up-12345"})))
	got := string(filter.Write([]byte("a made-up"))) + string(filter.Cut()) + "|" + string(filter.Write([]byte("-12345 b 12345"))) + string(filter.Cut())
	if got != "a [redacted $A_TOKEN]|[redacted $A_TOKEN] b 12345" {
		t.Error(got)
	}
}

func TestAFilterHoldsBackOnlySoMuch(t *testing.T) {
	for _, start := range []string{"a://", "A_TOKEN=", "sk-", "-----BEGIN PRIVATE" + " KEY-----"} {
		filter := NewFilter(likelyRules().Find(Entries(nil)))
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
	set := likelyRules().Find(Entries([]string{"A_TOKEN=made-up-1"})).Noting(&ledger)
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
