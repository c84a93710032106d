package secret

import (
	"bytes"
	"slices"
	"strings"
)

// A tokenForm is a provider's prefix, and the least that follows it in a real token.
type tokenForm struct {
	prefix string
	length int
}

var tokenForms = []tokenForm{
	{"ghp_", 30}, {"gho_", 30}, {"ghu_", 30}, {"ghs_", 30}, {"ghr_", 30}, {"github_pat_", 30}, // GitHub
	{"glpat-", 20}, {"glrt-", 20}, // GitLab
	{"sk-", 20}, {"gsk_", 30}, {"xai-", 30}, {"hf_", 30}, // OpenAI and Anthropic, Groq, xAI, Hugging Face
	{"sk_live_", 16}, {"sk_test_", 16}, {"rk_live_", 16}, {"whsec_", 24}, // Stripe
	{"xoxb-", 20}, {"xoxp-", 20}, {"xapp-", 20}, // Slack
	{"AKIA", 16}, {"ASIA", 16}, // AWS
	{"AIza", 35}, {"ya29.", 30}, {"GOCSPX-", 24}, // Google
	{"npm_", 36}, {"pypi-", 50}, {"dckr_pat_", 20}, // npm, PyPI, Docker Hub
	{"dop_v1_", 60}, {"hvs.", 24}, {"shpat_", 32}, {"AGE-SECRET-KEY-", 50}, // DigitalOcean, Vault, Shopify, age
	{"eyJhbGci", 40}, {"eyJ0eXAi", 40}, {"eyJraWQi", 40}, // JSON web tokens, by their first field
}

// findToken looks for a token that starts at from. It returns where the next one could.
func (s *search) findToken(from int) int {
	if from > 0 && alphanumeric.has(s.text[from-1]) && (from < 2 || s.text[from-2] != '\\') { // A \n in a string parts words too.
		return from
	}
	for _, form := range tokenForms {
		start := from + len(form.prefix)
		if start > len(s.text) || string(s.text[from:start]) != form.prefix {
			continue
		}
		end := skip(s.text, start, inName)
		s.mayGoOn(from, end)
		if body := strings.TrimRight(string(s.text[start:end]), "."); form.fits(body) {
			s.add(from, start+len(body), tokenMask)
		}
		return end
	}
	return from
}

// fits tells a token from a name that starts like one, such as npm_config_cache or a branch sk-1234-fix-login.
func (form tokenForm) fits(body string) bool {
	if form.length == 16 && upper.hasAll(form.prefix) {
		return len(body) == form.length && upper.count(body)+digit.count(body) == len(body)
	}
	for part := range strings.FieldsFuncSeq(body, func(r rune) bool { return !alphanumeric.has(byte(r)) }) {
		if len(part) >= min(form.length, 20) {
			return len(body) >= form.length
		}
	}
	return len(body) >= form.length && hasRandomPart(body)
}

var inPassword = allBut(` "'<>/\` + "`")

// findURLPasswords also finds a token that stands in the place of the user.
func (s *search) findURLPasswords() {
	for at := 0; ; {
		next := bytes.Index(s.text[at:], []byte("://"))
		if next < 0 {
			return
		}
		user := at + next + len("://")
		s.findWebhook(user)
		at = skip(s.text, user, inPassword)
		s.mayGoOn(user, at)
		end := user + bytes.LastIndexByte(s.text[user:at], '@')
		if end > user {
			colon := user + bytes.IndexByte(s.text[user:end+1], ':')
			if colon < user {
				colon = end
			}
			if name := string(s.text[user:colon]); len(name) >= 20 && isToken(name) && isRandom(name) && !bytes.HasSuffix(s.text[:user], []byte("ssh://")) {
				s.add(user, colon, tokenMask)
			}
			if password := string(s.text[min(colon+1, end):end]); isSecretValue(password) && !isPlaceholder(password) && !isPort(password) {
				s.add(colon+1, end, passwordMask)
			}
		}
		at = max(user, at-1) // The last byte may be the colon of the next address.
	}
}

// webhooks start the addresses whose last part is a token.
var webhooks = []string{"hooks.slack.com/", "discord.com/api/webhooks/"}

func (s *search) findWebhook(host int) {
	if slices.ContainsFunc(webhooks, func(start string) bool { return bytes.HasPrefix(s.text[host:], []byte(start)) }) {
		end := skip(s.text, host, inPath)
		last := host + bytes.LastIndexByte(s.text[host:end], '/') + 1
		s.mayGoOn(last, end)
		if token := strings.TrimRight(string(s.text[last:end]), "."); len(token) >= 20 && isRandom(token) {
			s.add(last, last+len(token), tokenMask)
		}
	}
}

// isPort reports whether what follows a colon is a port, and the next of several hosts.
func isPort(text string) bool {
	port, _, found := strings.Cut(text, ",")
	return found && digit.hasAll(port)
}

const (
	// maxKey is more than the text of a private key of 8,192 bits takes.
	maxKey = 12 << 10
	// keyLine is shorter than any line of a key but its last.
	keyLine = 20
	// keyGap is the most that stands between two lines of a key: its headers, or what grep -n puts in front.
	keyGap = 160
	// maxLabel is more than stands on either side of "PRIVATE KEY" in a header.
	maxLabel = 30
	dashes   = "-----"
)

// findPrivateKeys masks a key line by line, so that it does not matter what parts the lines or stands before them.
func (s *search) findPrivateKeys() {
	for at := 0; ; {
		next := bytes.Index(s.text[at:], []byte("PRIVATE KEY"))
		if next < 0 {
			return
		}
		label := at + next
		near := max(at, label-maxLabel)
		frame, closing := near+bytes.LastIndex(s.text[near:label], []byte(dashes)), bytes.Index(s.text[label:min(len(s.text), label+maxLabel)], []byte(dashes))
		switch framed := frame >= near && closing >= 0; {
		case framed && bytes.HasPrefix(s.text[frame:], []byte(dashes+"BEGIN ")):
			at = s.findKeyBody(frame, label+closing+len(dashes))
			continue
		case framed && bytes.HasPrefix(s.text[frame:], []byte(dashes+"END ")): // The header may not have been printed.
			s.findKeyBody(frame, at+keyStart(s.text[at:frame]))
		}
		at = label + 1
	}
}

// keyStart returns where the lines of a key start, in a text that ends at its footer.
func keyStart(text []byte) int {
	start := len(text)
	for end := start; end > 0 && start-end <= keyGap && len(text)-end < maxKey && !bytes.HasSuffix(text[:end], []byte(dashes)); {
		from := end
		for from > 0 && inBase64.has(text[from-1]) {
			from--
		}
		if line := string(text[from:end]); len(line) >= keyLine && isRandom(line) && upper.count(line) > 0 {
			start = from
		}
		end = min(from, end-1)
	}
	return start
}

// findKeyBody masks the lines from at on, and returns where the key ends. frame is the place of its header or its footer.
func (s *search) findKeyBody(frame, at int) int {
	inDiff := frame > 0 && strings.IndexByte("+- ", s.text[frame-1]) >= 0
	var short span // the last line is known only by the footer that follows it
	lines := 0
	for lastLine := at; at-lastLine <= keyGap && at-frame < maxKey; {
		switch end := skip(s.text, at, inBase64); {
		case at == len(s.text):
			s.openKey = max(0, frame-1)
			if lines > 0 && short.to > 0 {
				s.mayGoOn(short.from, at)
			}
			return at
		case bytes.HasPrefix(s.text[at:], []byte(dashes)):
			if lines > 0 && short.to > 0 {
				s.add(short.from, short.to, keyMask)
			}
			return at
		case s.text[at] == '\\': // The n of \n is no part of the next line.
			at = min(at+2, len(s.text))
		case end == at, inDiff && s.text[at] == '+' && (at == 0 || s.text[at-1] == '\n'):
			at++
		default:
			s.mayGoOn(at, end)
			if line := string(s.text[at:end]); len(line) >= keyLine && (lines > 0 || isRandom(line)) {
				s.add(at, end, keyMask)
				lines, lastLine, short = lines+1, end, span{}
			} else if len(line) >= 4 && len(line) > short.to-short.from && (len(line)%4 == 0 || line[len(line)-1] == '=') {
				short = span{from: at, to: end}
			}
			at = end
		}
	}
	return at
}
