package secret

import (
	"bytes"
	"slices"
	"strings"
)

const (
	maxName = 80
	// maxPadding is the most blanks that line a value up with others.
	maxPadding = 40
	// maxValue bounds a value, and so what a Filter holds back.
	maxValue = 16 << 10
	// maxNesting is the longest value in which another name is looked for.
	maxNesting = 200
)

// A setting is how a name and its value are written. The more it could be code, the more the value must look like a secret.
type setting int

const (
	asVariable setting = iota // NAME=value, as in env, .env and commands
	asData                    // name: value, name=value, "name": "value", name = "value", <name>value
	asCode                    // name = value, and name value
	asPair                    // "name", "value", as in a tuple or a list of arguments
)

var (
	afterName     = classOf(`"']\`)
	betweenFields = classOf("\"', \r\n")
	betweenItems  = classOf(" \r\n")
	inUnquoted    = allBut(` "'\&;<>` + "`")
	inVariable    = allBut(` "'\` + "`")
	inQuotes      = map[byte]*class{'"': allBut(`"`), '\'': allBut(`'`), '`': allBut("`")}
)

// findNamed looks for a value after the name that at lies in. It returns where the next name could start.
func (s *search) findNamed(r *Rules, at int) int {
	text, start := s.text, at
	end := skip(text, at, inName)
	from, how, found := separator(text, valueField(text, end))
	if !found {
		return end
	}
	for start > 0 && end-start <= maxName && inName.has(text[start-1]) {
		start--
	}
	written := string(text[start:end])
	if from == skip(text, end, blank) && !takesNextWord(written) {
		return end
	}
	name := asVariableName(written)
	if slices.Contains(passwordOptions, strings.TrimLeft(written, "-")) {
		name = "PASSWORD"
	}
	if len(written) > maxName || !r.namesSecret(name) {
		return end
	}
	switch {
	case text[end] != '=' || how != asData:
	case start > 0 && from < len(text) && text[start-1] == text[from] && inQuotes[text[from]] != nil:
		return end // The quote ends a string, as in "NAME=" + value.
	case lower.count(strings.TrimPrefix(written, "n")) == 0: // The n may be that of \n.
		how = asVariable
	}
	from, to, quoted := valueAt(text, from, how)
	if s.mayGoOn(from, to); strings.HasSuffix(name, "COOKIE") {
		from += cookieName(text[from:to])
	}
	value := string(text[from:to])
	if !quoted {
		value, _, _ = strings.Cut(value, "&&")
		value = withoutPunctuation(value)
	}
	switch after := text[from+len(value):]; {
	case text[end] == '>' && !bytes.HasPrefix(after, []byte("<")), r.describesSecret(name, value):
		return end
	case how == asPair && (!isUnmistakable(value) || isList(written, text[end:from])):
		return end
	case quoted && how >= asCode:
		how = asData
	case !quoted && len(after) > 0 && (after[0] == ',' || after[0] == ')'): // It is an argument or an element.
		how = asCode
	}
	if isSecretAfter(name, value, how, quoted) || how == asVariable && r.listed.match(name) && len(value) >= minLength && !isPlaceholder(value) {
		s.add(from, from+len(value), secretMask)
		return to
	}
	return max(end, to-maxNesting)
}

// isList tells a list of names in code from a name and its value, given what stands between the two.
func isList(name string, between []byte) bool {
	return strings.Contains(name, ".") || bytes.Contains(between, []byte("\n")) && !strings.HasPrefix(name, "--")
}

// cookieName returns the length of the name, with its sign, that a cookie starts with.
func cookieName(cookie []byte) int {
	end := skip(cookie, 0, inName)
	if end+1 < len(cookie) && cookie[end] == '=' && cookie[end+1] != '=' && !hasRandomPart(string(cookie[:end])) {
		return end + 1
	}
	return 0
}

// valueField allows for a name that is itself in a field, with a field "value" after it. It returns where the last of the two ends.
func valueField(text []byte, end int) int {
	at := skip(text[:min(len(text), end+maxPadding)], end, betweenFields)
	if rest := text[at:]; at > end && len(rest) > len("value") && bytes.EqualFold(rest[:len("value")], []byte("value")) {
		return at + len("value")
	}
	return end
}

// separator returns where the value starts, given where its name ends.
func separator(text []byte, end int) (from int, how setting, found bool) {
	text = text[:min(len(text), end+2*maxPadding)]
	closed := skip(text, end, afterName)
	at := skip(text, closed, blank)
	switch rest := text[at:]; {
	case len(rest) == 0 || bytes.HasPrefix(rest, []byte("==")) || bytes.HasPrefix(rest, []byte("::")) || bytes.HasPrefix(rest, []byte("://")):
		return 0, 0, false
	case bytes.HasPrefix(rest, []byte("=>")) || bytes.HasPrefix(rest, []byte(":=")):
		return skip(text, at+2, blank), asCode, true
	case rest[0] == '=' && at > closed:
		return skip(text, at+1, blank), asCode, true
	case rest[0] == '=' || rest[0] == '>' && at == end:
		return at + 1, asData, true
	case rest[0] == ':':
		return skip(text, at+1, blank), asData, true
	case rest[0] == ',' && closed > end:
		at = skip(text, at+1, betweenItems)
		return at, asPair, at < len(text) && text[at] == text[end]
	}
	return at, asCode, at > end && closed == end
}

// passwordOptions are those of Redis and keytool. A pattern for them would match "bypass" too.
var passwordOptions = []string{"requirepass", "masterauth", "storepass", "keypass"}

// takesNextWord reports whether a blank alone can part name from its value: in an option, a header, .netrc or a table of variables.
func takesNextWord(name string) bool {
	return strings.HasPrefix(name, "--") || name == "Bearer" || name == "password" || slices.Contains(passwordOptions, strings.TrimPrefix(name, "-")) ||
		strings.Contains(name, "_") && lower.count(name) == 0
}

// asVariableName writes apiKey, api-key and api.key as API_KEY.
func asVariableName(written string) string {
	name := make([]byte, 0, 2*maxName)
	for i := range len(written) {
		c := written[i]
		switch {
		case lower.has(c):
			c -= 'a' - 'A'
		case upper.has(c) && i > 0 && lower.has(written[i-1]):
			name = append(name, '_')
		case !alphanumeric.has(c):
			c = '_'
		}
		name = append(name, c)
	}
	return string(name)
}

// openWords mark a key or a token that is there to be read and used, such as that of a list's next page.
var openWords = []string{"PUBLIC", "NEXT_TOKEN", "PAGE_TOKEN", "CONTINUATION", "CACHE_KEY", "IDEMPOTENCY"}

// namesSecret lets "auth" match *_AUTH. A few words mean too much else for that.
func (r *Rules) namesSecret(name string) bool {
	if name == "BEARER" || r.listed.match(name) {
		return true
	}
	if bare := strings.TrimLeft(name, "_"); bare != "KEY" && bare != "KEYS" && bare != "DSN" {
		name = "_" + name
	}
	return r.names.match(name) && !slices.ContainsFunc(openWords, func(word string) bool { return strings.Contains(name, word) })
}

// A name that ends in one of aboutWords says something about a secret. One that holds one of referringWords says which secret is meant.
var (
	aboutWords = strings.Fields(`NAME NAMES NAMESPACE REF ARN VERSION REGION PROJECT HOST PROVIDER BACKEND STORE ENGINE ISSUER AUDIENCE SCOPE SCOPES
		TYPE KIND MODE METHOD FORMAT ENCODING ALGORITHM ALGO ALG HASHER HASHERS ENCODER SCHEME POLICY HEADER FIELD LABEL PREFIX
		AT DATE TIME EXPIRES EXPIRY EXPIRATION TTL LIFETIME TIMEOUT AGE INTERVAL SECONDS MS LENGTH SIZE LIMIT COUNT`)
	referringWords = []string{"EXISTING", "PULL_SECRET", "TLS_SECRET"}
)

// describesSecret reports whether a name such as SECRET_NAME holds what it says, and no secret.
func (r *Rules) describesSecret(name, value string) bool {
	about := slices.Contains(aboutWords, name[strings.LastIndexByte(name, '_')+1:]) ||
		slices.ContainsFunc(referringWords, func(word string) bool { return strings.Contains(name, word) }) && strings.Contains(name, "SECRET")
	return about && !hasRandomPart(value) && !isGenerated(value) && !r.listed.match(name)
}

// valueAt returns the bounds of a value, without its quotes and the scheme of an Authorization header.
func valueAt(text []byte, at int, how setting) (from, to int, quoted bool) {
	text = text[:min(len(text), at+maxValue)]
	within := inUnquoted
	if how == asVariable {
		within = inVariable
	}
	// A quote may be escaped, or follow the b of Python's bytes, or open a list.
	escaped := false
	if at+1 < len(text) && strings.IndexByte(`\b[`, text[at]) >= 0 && inQuotes[text[at+1]] != nil {
		escaped = text[at] == '\\'
		at++
	}
	if at < len(text) && inQuotes[text[at]] != nil {
		at, within, quoted = at+1, inQuotes[text[at]], true
	}
	for _, scheme := range []string{"Bearer ", "bearer ", "Basic ", "basic ", "Token ", "token "} {
		if bytes.HasPrefix(text[at:], []byte(scheme)) {
			at += len(scheme)
		}
	}
	to = skip(text, at, within)
	if escaped && to > at && text[to-1] == '\\' {
		to--
	}
	return at, to, quoted
}

// withoutPunctuation leaves out what ends the sentence, the command or the list in which a value stands.
func withoutPunctuation(value string) string { return strings.TrimRight(value, ".,;:)]}") }

// isSecretAfter judges a value that follows the name of a secret.
func isSecretAfter(name, value string, how setting, quoted bool) bool {
	switch {
	case (quoted || how == asVariable) && isGenerated(value):
		return true
	case !isSecretValue(value) || isPlaceholder(value) || isCode(value, quoted):
		return false
	case strings.Contains(value, "-----") || strings.Contains(value, "://") && how != asVariable:
		return false // The rules for keys and addresses mask only the part that is secret.
	case how == asVariable:
		return true
	case !quoted: // Minified code goes on with no blank.
		for _, operator := range []string{",", "}", "?.", "??", "||"} {
			value, _, _ = strings.Cut(value, operator)
		}
		value = withoutPunctuation(strings.TrimLeft(value, "*"))
	}
	if !isSecretValue(value) || strings.HasSuffix(name, asVariableName(value)) {
		return false
	}
	if slices.ContainsFunc(passwordWords, func(word string) bool { return strings.HasSuffix(name, word) }) {
		return isPassword(value, how)
	}
	return isKey(value, how, quoted)
}

// passwordWords end the names of what people choose, and which may be short.
var passwordWords = []string{"PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "_PASS", "PWD", "AUTHORIZATION"}

func isPassword(value string, how setting) bool {
	switch {
	case strings.Contains(value, " ") || alphanumeric.count(value) < len(value)/2: // It is a label or a message.
		return false
	case how == asCode && inIdentifier.hasAll(value):
		return isRandom(value) || digit.count(value) >= 3 && !strings.Contains(value, "_")
	}
	return digit.count(value) > 0 || how == asData && !isIdentifier(value)
}

func isKey(value string, how setting, quoted bool) bool {
	if !isToken(value) || strings.HasPrefix(value, "urn:") || digit.count(value) < 3 && !hasRandomPart(value) || how == asCode && inIdentifier.hasAll(value) && !isRandom(value) {
		return false
	}
	// The types and constants that code has for keys are named after them.
	namedAfterOne := slices.ContainsFunc([]string{"Key", "Token", "_KEY", "_TOKEN", "_AUTH"}, func(word string) bool { return strings.Contains(value, word) })
	return !namedAfterOne || !inIdentifier.hasAll(strings.ReplaceAll(value, ".", "")) || len(value) > maxName || quoted && digit.count(value) > 4
}

// isCode reports whether value starts as a call, an element or a list does, or after a quote that in fact ends a string.
func isCode(value string, quoted bool) bool {
	if quoted {
		return strings.IndexByte(`\ ,)`, value[0]) >= 0
	}
	rest := strings.TrimLeft(strings.TrimLeft(value, "*&!@"), alphanumerics+"_.")
	return rest != "" && strings.IndexByte("([{", rest[0]) >= 0
}

// isIdentifier reports whether value is words in the style of a name in code, as in new_password or NewPassword.
func isIdentifier(value string) bool {
	value = strings.Trim(value, "*&?!:")
	return inIdentifier.hasAll(strings.ReplaceAll(value, ":", "")) && !isRandom(value) && (strings.Contains(value, "_") || upper.count(value) > 0 || len(value) < longWord)
}
