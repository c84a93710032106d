package confine

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"shellhelper/internal/outcome"
)

// maxSuspects bounds the lines of output whose paths are looked up.
const maxSuspects = 8

var patterns = sync.OnceValue(func() (p struct{ refused, network, path, removal, kill, otherProcess *regexp.Regexp }) {
	p.refused = regexp.MustCompile(`(?i)permission denied|EACCES|operation not permitted|cross-device link`)
	p.network = regexp.MustCompile(`(?i)network is unreachable|ENETUNREACH|EAI_AGAIN|failure in name resolution|` +
		`(could not|couldn't|unable to) resolve host|failure resolving|name or service not known|UnknownHost`)
	// A path is in quotes, or has a slash, or stands alone just before the error.
	p.path = regexp.MustCompile(`['"‘]([^'"‘’\n]+)['"’]|([^\s'"‘’:,()]*/[^\s'"‘’:,()]+)|: (/[^:]+|[^\s:]+): Permission denied\s*$`)
	p.removal = regexp.MustCompile(`\b(remove|unlink)`)
	p.kill = regexp.MustCompile(`kill\D*(\d+)\D*not permitted`)
	p.otherProcess = regexp.MustCompile(`^/proc/\d+/(environ|mem|maps|exe|cwd|root|fd)\b`)
	return p
})

// Denial finds in a command's output an error that the policy explains, and that the same command
// would not have met without it. The kernel does not say what it denied. folders come from Folders.
func (s *Sandbox) Denial(output string, folders []string) outcome.Denial {
	p, suspects := patterns(), 0
	if s.Network != "all" && p.network.MatchString(output) {
		return outcome.Denial{Kind: map[string]outcome.DenialKind{"loopback": outcome.OnlyLoopback, "none": outcome.NoNetwork}[s.Network]}
	}
	for line := range strings.Lines(output) {
		if !p.refused.MatchString(line) {
			continue
		}
		if suspects++; suspects > maxSuspects {
			break
		}
		if match := p.kill.FindStringSubmatch(line); match != nil && s.level >= 6 {
			if pid, _ := strconv.Atoi(match[1]); couldSignal(pid) {
				return outcome.Denial{Kind: outcome.OutsideProcess}
			}
		}
		if strings.Contains(line, "not permitted") { // Landlock refuses no file with that error.
			continue
		}
		// The last path in a line is most often the one that was refused, and a source stands before it.
		for _, match := range slices.Backward(p.path.FindAllStringSubmatch(line, maxSuspects)) {
			path := strings.Join(match[1:], "")
			if !filepath.IsAbs(path) {
				path = filepath.Join(lastExisting(folders), path)
			}
			if denial := s.denialOf(path, p.removal.MatchString(line)); denial.Kind != 0 {
				return denial
			}
			if !couldUse(nearestExisting(path), true) { // That explains the error with no sandbox.
				break
			}
		}
	}
	return outcome.Denial{}
}

func lastExisting(folders []string) string {
	for _, dir := range slices.Backward(folders[1:]) {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			return dir
		}
	}
	return folders[0]
}

// denialOf judges one path. A removal needs the right to its folder, and none to the file.
func (s *Sandbox) denialOf(path string, removal bool) outcome.Denial {
	if patterns().otherProcess.MatchString(path) && couldUse(path, false) {
		return outcome.Denial{Kind: outcome.OutsideProcess}
	}
	if !isUnder(path, "/proc/self") { // That would lead to the helper.
		path = resolve(path)
	}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.Mode()&fs.ModeSocket != 0 && s.level >= 9 && couldUse(path, true):
		return outcome.Denial{Kind: outcome.OutsideSocket, Path: path}
	case s.mayWrite(path):
	case holder(s.hidden, path) != "":
		return outcome.Denial{Kind: outcome.HiddenPath, Path: holder(s.hidden, path)}
	case err == nil && !info.IsDir() && couldUse(path, false) && !s.mayRead(path):
		return outcome.Denial{Kind: outcome.LatePath, Path: path}
	case couldUse(nearestExisting(path), true), removal && couldUse(filepath.Dir(path), true):
		return outcome.Denial{Kind: outcome.ReadOnlyPath, Path: path}
	}
	return outcome.Denial{}
}

// nearestExisting returns path, or the folder in which it would be made.
func nearestExisting(path string) string {
	if _, err := os.Stat(path); os.IsNotExist(err) {
		return nearestExisting(filepath.Dir(path))
	}
	return path
}
