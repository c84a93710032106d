package secret

import (
	"flag"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var sources = flag.String("sources", "", "folders of source code for TestSourceCodeIsLeftAlone, parted as in PATH")

// A leak is made-up output in a tool's form. {kind N} stands for a secret of N random characters, so that
// this file holds none, and {again} for the first of them. What follows a | on the first line is a variable, in which {} is that secret.
type leak struct{ tool, output string }

var leaks = []leak{
	{"env", "HOME=/root\nGITHUB_TOKEN=ghp_{mixed 36}\nTERM=xterm\n"},
	{"env, a password", "DB_PASSWORD={password 12}\n"},
	{"env, a list", "API_KEYS={hex 24},{hex 24}\n"},
	{"export -p", "declare -x AWS_SECRET_ACCESS_KEY=\"{base64 40}\"\n"},
	{"set -x", "+ export NEW_TOKEN={mixed 20}\n+ ./deploy\n"},
	{"/proc/PID/environ", "PATH=/bin\x00SESSION_SECRET={hex 32}\x00LANG=C\x00"},
	{"PowerShell's dir env:", "Name                           Value\nNUGET_API_KEY                  {lower 46}\n"},
	{"echo|DEPLOY_TOKEN={}", "{mixed 24}\n"},
	{"echo, one of a list|API_KEYS={},other-key-12345", "using {hex 24}\n"},
	{"echo, lines unquoted|SIGNING_KEY=bWFkZSB1cCBsaW5l01\n{}", "bWFkZSB1cCBsaW5l01 {base64 64}\n"},
	{".env", "# local\nDEBUG=1\nJWT_SECRET={letters 32}\n"},
	{".env, short", "MYSQL_ROOT_PASSWORD={word 6}\n"},
	{".env, quoted", "export SMTP_PASS='{password 16}'\n"},
	{".env, Django", "SECRET_KEY='django-insecure-{password 50}'\n"},
	{".env, a plain name", "OPENAI=sk-proj-{url 120}\n"},
	{".env, Sentry", "SENTRY_DSN=https://{hex 32}@o1.ingest.example.com/42\n"},
	{".env, a webhook", "SLACK_WEBHOOK_URL=https://hooks.example.com/services/T0001/B0001/{mixed 24}\n"},
	{"grep --color", "\x1b[35m\x1b[K.env\x1b[m\x1b[K:API_\x1b[01;31m\x1b[KTOKEN\x1b[m\x1b[K={hex 40}\n"},
	{"git diff", "@@ -1 +1 @@\n-STRIPE=sk_live_{mixed 24}\n+STRIPE=\n"},
	{"JSON, OAuth", `{"access_token":"{url 43}","expires_in":3600,"refresh_token":"{url 43}"}`},
	{"JSON, camel case", "{\n  \"clientSecret\": \"{url 34}\",\n  \"apiKey\": \"{hex 32}\"\n}\n"},
	{"JSON, a password", `{"user": "app", "password": "{password 10}"}`},
	{"JSON in a string", `{"body": "{\"token\": \"{hex 40}\"}"}`},
	{"jq -C", "  \x1b[34;1m\"api_key\"\x1b[0m\x1b[1;39m: \x1b[0m\x1b[0;32m\"{mixed 32}\"\x1b[0m\n"},
	{"a Google service account", `  "private_key": "-----BEGIN {PRIVATE} KEY-----\n{base64 64}\n{base64 64}\n{base64 22}==\n-----END {PRIVATE} KEY-----\n",`},
	{"aws sts", `    "AccessKeyId": "ASIA{upper 16}",` + "\n" + `    "SecretAccessKey": "{base64 40}",` + "\n" + `    "SessionToken": "{base64 300}",`},
	{"docker inspect", `"Env": [` + "\n" + `    "POSTGRES_PASSWORD={word 8}",` + "\n]"},
	{"~/.docker/config.json", `{"auths": {"registry.example.com": {"auth": "{base64 38}=="}}}`},
	{"YAML, Rails", "production:\n  username: app\n  password: {password 14}\n"},
	{"YAML, Compose", "    environment:\n      - REDIS_PASSWORD={mixed 16}\n      RABBITMQ_DEFAULT_PASS: {word 7}\n"},
	{"YAML, gh", "github.com:\n    oauth_token: gho_{mixed 36}\n"},
	{"kubectl config view --raw", "  user:\n    client-key-data: {base64 2200}\n    token: {lower 6}.{lower 16}\n"},
	{"kubectl get secret", "data:\n  password: {base64 14}==\nkind: Secret\n"},
	{"kubectl get pod", "    - name: DB_PASSWORD\n      value: {mixed 16}\n"},
	{"~/.aws/credentials", "[default]\naws_access_key_id = AKIA{upper 16}\naws_secret_access_key = {base64 40}\n"},
	{"~/.npmrc", "//registry.example.com/:_authToken={hex 8}-{hex 4}-{hex 4}-{hex 4}-{hex 12}\n"},
	{"~/.npmrc, basic", "_auth={base64 27}=\n//npm.example.com/:_password=\"{base64 20}\"\n"},
	{"~/.yarnrc.yml", "npmAuthToken: npm_{mixed 36}\n"},
	{"pip config list", "global.index-url='https://build:{mixed 20}@pypi.example.com/simple'\n"},
	{"~/.pypirc", "[pypi]\nusername = __token__\npassword = pypi-{url 150}\n"},
	{"~/.netrc", "machine example.com login me password {mixed 20}\n"},
	{"~/.pgpass", "db.example.com:5432:app:app:{mixed 16}\n"},
	{"a file that holds only the secret", "{hex 32}\n"},
	{"~/.my.cnf", "[client]\nuser=root\npassword={word 8}\n"},
	{"~/.cargo/credentials.toml", "[registry]\ntoken = \"cio{mixed 32}\"\n"},
	{"Maven's settings.xml", "<server><username>ci</username><password>{password 14}</password></server>\n"},
	{"application.properties", "spring.datasource.password={password 12}\n"},
	{"terraform.tfvars", "db_password   = \"{password 18}\"\n"},
	{"wg showconf", "[Interface]\nPrivateKey = {base64 43}=\n"},
	{"a connection string", "Server=db;User Id=sa;Password={mixed 12};Encrypt=true\n"},
	{"printenv DATABASE_URL", "postgres://app:{mixed 14}@db.example.com:5432/app\n"},
	{"a URL with no user", "connecting to redis://:{hex 32}@cache:6379/0\n"},
	{"a URL's query", "GET https://api.example.com/v1/items?limit=5&api_key={hex 32}&page=2 200\n"},
	{"git remote -v", "origin\thttps://oauth2:{mixed 20}@git.example.com/a/b.git (fetch)\n"},
	{"git remote -v, a token alone", "origin\thttps://{hex 40}@git.example.com/a/b.git (push)\n"},
	{"git config -l", "http.https://example.com/.extraheader=AUTHORIZATION: basic {base64 76}\n"},
	{"curl -v", "> GET / HTTP/1.1\r\n> Authorization: Bearer {mixed 40}\r\n> \r\n"},
	{"curl -v -u", "> Authorization: Basic {base64 24}\r\n"},
	{"curl -v, HTTP/2", "* [HTTP/2] [1] [x-api-key: {mixed 32}]\n"},
	{"curl -v, a cookie", "< Set-Cookie: session={url 48}; Path=/; HttpOnly\r\n"},
	{"ps", "root 71 0.0 agent --token {hex 32} --password={mixed 12}\n"},
	{"a Python traceback", "sqlalchemy.exc.ArgumentError: Could not parse URL from string 'mysql+pymysql://root:{word 8}@db/app'\n"},
	{"pytest's locals", "headers = {'Accept': '*/*', 'Authorization': 'token {hex 40}'}\n"},
	{"pytest's arguments", "self = Client(host='db', password='{password 12}', port=5432)\n"},
	{"a Node error", "    headers: {\n      'X-Auth-Token': '{mixed 32}',\n"},
	{"Go's %+v", "{Host:db User:app Password:{mixed 16} Port:5432}\n"},
	{"a provider's error", "Incorrect API key provided: sk-ant-api03-{url 95}.\n"},
	{"gcloud auth print-access-token", "ya29.{url 180}\n"},
	{"kubectl create token", "eyJhbGci{url 28}.{url 200}.{url 86}\n"},
	{"an SSH key", "-----BEGIN OPENSSH {PRIVATE} KEY-----\n{base64 70}\n{base64 70}\n{base64 18}==\n-----END OPENSSH {PRIVATE} KEY-----\n"},
	{"cat -n of a key", "     1\t-----BEGIN RSA {PRIVATE} KEY-----\n     2\t{base64 64}\n     3\t{base64 12}\n     4\t-----END RSA {PRIVATE} KEY-----\n"},
	{"a key on one line", "-----BEGIN EC {PRIVATE} KEY----- {base64 64} {base64 64} {base64 34}== -----END EC {PRIVATE} KEY-----\n"},
	{"tail of a key", "{base64 64}\n{base64 64}\n{base64 22}==\n-----END {PRIVATE} KEY-----\n"},
	{"Django's settings.py", "SECRET_KEY = '{django 50}'\n"},
	{"configparser's items", "[('user', 'report'), ('passwd', '{password 14}')]\n"},
	{"Compose, a command", `    command: ["redis-server", "--requirepass", "{mixed 14}"]`},
	{"redis.conf", "port 6379\nrequirepass {mixed 20}\n"},
	{"a Slack webhook", "slack: https://hooks.slack.com/services/T0001/B0001/{mixed 24}\n"},
	{"Compose, a health check", "- MYSQL_ROOT_PASSWORD={mixed 16}\ntest: [\"mysqladmin\", \"-p{again}\"]\n"},
	{"jq, after cat", "{\"password\": \"{password 14}\"}\n\"{again}\"\n"},
	{"urlparse, after cat", "URL=postgres://app:{mixed 18}@db/shop\nParseResult(netloc='app:{again}@db')\n"},
	{"a failed assertion, after cat", "const apiKey = '{mixed 32}';\n  actual: '{again}'\n"},
}

// toldLate are the leaks that only what follows them gives away, so that a stream may have let them out.
var toldLate = []string{"tail of a key"}

func inSession(variables []string) Set {
	return likelyRules().Find(Entries(variables)).Noting(&Ledger{})
}

// atOnce masks output that comes in one piece, in a new session.
func atOnce(variables []string, output string) string {
	return inPieces(inSession(variables), output, func() int { return len(output) })
}

// missed are the leaks that the rules are known to let through.
var missed = []string{"~/.pgpass", "a file that holds only the secret"}

var (
	slot      = regexp.MustCompile(`\{(\w+) (\d+)\}`)
	alphabets = map[string]string{
		"mixed": alphanumerics, "hex": decimal + "abcdef", "base64": alphanumerics + "+/", "url": alphanumerics + "-_",
		"lower": lowerCase + decimal, "upper": upperCase + "234567", "letters": upperCase + lowerCase,
		"password": alphanumerics + "!#%*+-=?@^_", "word": lowerCase, "django": lowerCase + decimal + "!@#$%^&*(-_=+)",
	}
)

// fill returns the output with secrets in it, those secrets, and the variables that are set.
func (l leak) fill(random *rand.Rand) (output string, secrets, variables []string) {
	output = slot.ReplaceAllStringFunc(strings.ReplaceAll(l.output, "{PRIVATE}", "PRIVATE"), func(found string) string {
		parts := slot.FindStringSubmatch(found)
		size := 0
		for _, c := range parts[2] {
			size = size*10 + int(c-'0')
		}
		alphabet, made := alphabets[parts[1]], make([]byte, size)
		for i := range made {
			made[i] = alphabet[random.IntN(len(alphabet))]
		}
		if parts[1] == "word" { // People add digits to a word.
			made = append(made, decimal[random.IntN(10)], decimal[random.IntN(10)])
		}
		secrets = append(secrets, string(made))
		return string(made)
	})
	if _, variable, found := strings.Cut(l.tool, "|"); found {
		variables = []string{strings.Replace(variable, "{}", secrets[0], 1)}
	}
	return strings.ReplaceAll(output, "{again}", secrets[0]), secrets, variables
}

// shows reports whether six characters in a row of any secret are left.
func shows(text string, secrets []string) bool {
	for _, s := range secrets {
		for i := range len(s) - minLength + 1 {
			if strings.Contains(text, s[i:i+minLength]) {
				return true
			}
		}
	}
	return false
}

func TestLeaksAreCaught(t *testing.T) {
	const rounds = 100
	random, caught := rand.New(rand.NewPCG(1, 2)), 0
	for _, l := range leaks {
		misses, example := 0, ""
		for range rounds {
			output, secrets, variables := l.fill(random)
			if masked := atOnce(variables, output); shows(masked, secrets) {
				misses, example = misses+1, masked
			}
		}
		if caught += rounds - misses; misses > 0 {
			t.Logf("%s: missed %d times in %d, as in %.200q", l.tool, misses, rounds, example)
		}
		if (misses > rounds/20) != slices.Contains(missed, l.tool) {
			t.Errorf("%s is missed %d times in %d", l.tool, misses, rounds)
		}
	}
	share := float64(caught) / float64(rounds*len(leaks))
	if t.Logf("%d forms, %d secrets each: %.1f%% caught", len(leaks), rounds, 100*share); share < 0.95 {
		t.Error("that is under 95%")
	}
}

// ciVariables are what a CI job with a database typically has, among the names that look like secrets.
var ciVariables = []string{
	"GITHUB_TOKEN=made-up-0123456789", "CI_JOB_TOKEN=64_made-up-job", "NODE_AUTH_TOKEN=XXXXX-XXXXX-XXXXX-XXXXX",
	"POSTGRES_PASSWORD=postgres", "MYSQL_ROOT_PASSWORD=password", "REDIS_PASSWORD=secret", "RABBITMQ_DEFAULT_PASS=guest",
	"AWS_SECRET_ACCESS_KEY=testing", "AWS_SESSION_TOKEN=testing", "SECRET_KEY=test-key", "MINIO_SECRET_KEY=minioadmin",
	"MAX_TOKEN_COUNT=128000", "MAX_TOKENS=100000", "SORT_KEY=created_at", "CACHE_KEY=default", "USE_AUTH=enabled",
	"GOOGLE_APPLICATION_CREDENTIALS=/home/runner/work/_temp/gha-creds-0f3a9c1d.json", "SSL_KEY=server.key", "PASSWORD_FILE=/etc/passwd",
	"ACTIONS_ID_TOKEN_REQUEST_URL=https://example.com/token", "GIT_CREDENTIAL_HELPER=manager", "TOKEN_TYPE=Bearer",
}

var isTest = regexp.MustCompile(`(^|/)(tests?|testdata|testing|\w+_test|\w*test)/|_test\.\w+$|(^|/)test_|\.(test|spec)\.`)

// TestSourceCodeIsLeftAlone reads the folders of -sources. docs/benchmark.md has the command.
func TestSourceCodeIsLeftAlone(t *testing.T) {
	if *sources == "" {
		t.Skip("needs -sources")
	}
	set := likelyRules().Find(Entries(ciVariables))
	var allFiles, allMasked int
	for _, dir := range filepath.SplitList(*sources) {
		files, masked := map[bool]int{}, map[bool]int{}
		err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.HasPrefix(name, "site-packages/") || !slices.Contains([]string{".go", ".py", ".js", ".ts"}, filepath.Ext(name)) {
				return err
			}
			text, err := os.ReadFile(filepath.Join(dir, name))
			test := isTest.MatchString(name)
			files[test]++
			if spans := set.search(text).spans; len(spans) > 0 {
				if masked[test]++; !test {
					t.Logf("%s: %.120q", name, text[max(0, spans[0].from-40):spans[0].to])
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("%s: a mask in %d of %d files, and in %d of %d tests", dir, masked[false], files[false], masked[true], files[true])
		allFiles, allMasked = allFiles+files[false], allMasked+masked[false]
	}
	if t.Logf("in all: a mask in %d of %d files outside tests", allMasked, allFiles); allMasked*1000 >= allFiles {
		t.Error("that is not under one in a thousand")
	}
}

// BenchmarkFilter masks this package's own source, which names secrets far more often than most text does.
func BenchmarkFilter(b *testing.B) {
	for _, name := range []string{"named.go", "../engine/call.go"} {
		text, _ := os.ReadFile(name)
		piece, filter := []byte(strings.Repeat(string(text), 64<<10/len(text))), NewFilter(likelyRules().Find(Entries(ciVariables)))
		b.Run(filepath.Base(name), func(b *testing.B) {
			b.SetBytes(int64(len(piece)))
			for b.Loop() {
				filter.Write(piece)
			}
		})
	}
}
