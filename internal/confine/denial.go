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
	"shellhelper/internal/platform"
)

// maxSuspects bounds the lines of output whose paths are looked up.
const maxSuspects = 8

var patterns = sync.OnceValue(func() (p struct{ refused, vague, otherCause, network, path, removal, kill, otherProcess *regexp.Regexp }) {
	p.refused = regexp.MustCompile(`(?i)permission denied|EACCES|AccessDeniedException|operation not permitted|cross-device link`)
	// These are what programs say in place of the system's error. They never name a denial.
	p.vague = regexp.MustCompile(`(?i)read-?only database|not writ(e)?able|no new privileges|` +
		`(cannot|can't|could not|couldn't|unable to|failed to) (create|write|lock|open database|load native)`)
	p.otherCause = regexp.MustCompile(`(?i)no such file|not found|exists|not a directory|is a directory|no space|denied (\(publickey|for )`)
	p.network = regexp.MustCompile(`(?i)network is unreachable|ENETUNREACH|EAI_AGAIN|failure in name resolution|` +
		`(could not|couldn't|unable to) resolve host|failure resolving|name or service not known|UnknownHost`)
	// A path is in quotes, or has a slash, or stands alone just before the error.
	p.path = regexp.MustCompile(`['"‘]([^'"‘’\n]+)['"’]|([^\s'"‘’:,()]*/[^\s'"‘’:,()]+)|: (/[^:]+|[^\s:]+): Permission denied\s*$`)
	p.removal = regexp.MustCompile(`\b(remove|unlink)`)
	p.kill = regexp.MustCompile(`kill\D*(\d+)\D*not permitted`)
	p.otherProcess = regexp.MustCompile(`^/proc/(\d+|self)/(task/\d+/)?(environ|mem|maps|exe|cwd|root|fd)\b`)
	return p
})

// Denial returns what the sandbox did not allow a command, as far as that may be why it went wrong. output is
// what may hold its errors, and folders come from Folders. What the helper saw comes first, but the kernel
// does not say which files Landlock denied.
func (w *Witness) Denial(output string, folders []string, failed bool) outcome.Denial {
	inferred := w.infer(output, folders)
	// Programs try things that they can do without, so a refusal counts only beside a sign of trouble. A hidden
	// key is what a program falls back on when it cannot reach its agent.
	if seen := w.refusal.Load(); seen != nil && (failed || patterns().refused.MatchString(output)) &&
		slices.Contains([]outcome.DenialKind{0, outcome.Unclear, outcome.HiddenPath}, inferred.Kind) {
		w.refusal.Store(nil)
		return *seen
	}
	if inferred.Kind == outcome.Unclear && !failed {
		return outcome.Denial{}
	}
	return inferred
}

// infer finds an error that the policy explains, and that the same command would not have met without it.
func (w *Witness) infer(output string, folders []string) outcome.Denial {
	p, network, suspects, unclear := patterns(), w.sandbox.policy.Network, 0, 0
	if network != "all" && p.network.MatchString(output) {
		return outcome.Denial{Kind: map[string]outcome.DenialKind{"loopback": outcome.OnlyLoopback, "none": outcome.NoNetwork}[network]}
	}
	for line := range strings.Lines(output) {
		certain := p.refused.MatchString(line)
		if !certain && !p.vague.MatchString(line) || p.otherCause.MatchString(p.path.ReplaceAllString(line, "")) {
			continue
		}
		denial := w.judgeLine(line, folders)
		if certain && denial.Kind != 0 && denial.Kind != outcome.Unclear {
			return denial
		}
		if denial.Kind != 0 {
			unclear++
		}
		if suspects++; suspects == maxSuspects {
			break
		}
	}
	// One error often takes several lines, so one that shows another cause speaks for the rest.
	if unclear > 0 && unclear == suspects {
		return outcome.Denial{Kind: outcome.Unclear}
	}
	return outcome.Denial{}
}

// judgeLine returns the zero denial for an error that has another cause.
func (w *Witness) judgeLine(line string, folders []string) outcome.Denial {
	p := patterns()
	if match := p.kill.FindStringSubmatch(line); match != nil && w.sandbox.level >= 6 {
		if pid, _ := strconv.Atoi(match[1]); couldSignal(pid) {
			return outcome.Denial{Kind: outcome.OutsideProcess}
		}
	}
	if strings.Contains(line, "not permitted") && !strings.Contains(line, "cross-device") { // Landlock refuses no file with that error.
		return outcome.Denial{}
	}
	if from := p.path.FindStringSubmatch(line); from != nil && w.sandbox.level >= 9 && strings.Contains(line, "cross-device") {
		source := strings.Join(from[1:], "")
		if dir := holder(w.layout.folders, source); dir != "" && !w.layout.allows(source, toConnect) {
			return outcome.Denial{Kind: outcome.SharedFolder, Path: dir}
		}
	}
	verdict := outcome.Denial{Kind: outcome.Unclear}
	// The last path in a line is most often the one that was refused, and a source stands before it.
	for _, match := range slices.Backward(p.path.FindAllStringSubmatch(line, maxSuspects)) {
		path := strings.Join(match[1:], "")
		if !filepath.IsAbs(path) {
			path = filepath.Join(lastExisting(folders), path)
		}
		if denial := w.judgePath(path, p.removal.MatchString(line)); denial.Kind != 0 {
			return denial
		}
		if !couldUse(nearestExisting(path), true) { // That explains the error with no sandbox.
			return outcome.Denial{}
		}
		// Words that only look like a path from the command's folder rule nothing out.
		if nearestExisting(path) == path || filepath.IsAbs(strings.Join(match[1:], "")) {
			verdict = outcome.Denial{}
		}
	}
	return verdict
}

func lastExisting(folders []string) string {
	for _, dir := range slices.Backward(folders[1:]) {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			return dir
		}
	}
	return folders[0]
}

// judgePath takes a removal to need the right to the path's folder, and none to the file.
func (w *Witness) judgePath(path string, removal bool) outcome.Denial {
	if match := patterns().otherProcess.FindStringSubmatch(path); match != nil {
		// A debugger tries to write to the memory of its own child, and has another way when it cannot.
		if pid, _ := strconv.Atoi(match[1]); pid > 0 && couldUse(path, false) && childAbove(pid) == 0 {
			return outcome.Denial{Kind: outcome.OutsideProcess}
		}
		return outcome.Denial{}
	}
	if !isUnder(path, "/proc/self") { // That would lead to the helper.
		path = platform.Resolve(path)
	}
	l := w.layout
	info, err := os.Stat(path)
	switch {
	case err != nil && isUnder(path, "/proc"): // No file can be made there, so this is only a message's word for one.
	case err == nil && info.Mode()&fs.ModeSocket != 0:
		if w.sandbox.refusesSocket(l, path) {
			return outcome.Denial{Kind: outcome.OutsideSocket, Path: path}
		}
	case l.mayWrite(path):
		if !l.allows(path, toWrite) {
			return outcome.Denial{Kind: outcome.LatePath, Path: holder(l.folders, path)}
		}
	case holder(l.hidden, path) != "" && !l.allows(path, toRead):
		return outcome.Denial{Kind: outcome.HiddenPath, Path: holder(l.hidden, path)}
	case err == nil && info.Mode().IsRegular() && couldUse(path, false) && !l.allows(path, toRead):
		return outcome.Denial{Kind: outcome.LatePath, Path: path}
	case couldUse(nearestExisting(path), true), removal && couldUse(filepath.Dir(path), true):
		return outcome.Denial{Kind: outcome.ReadOnlyPath, Path: path}
	}
	return outcome.Denial{}
}

// refusesSocket reports whether it is the sandbox that keeps commands from the socket at path.
func (s *Sandbox) refusesSocket(l *layout, path string) bool {
	return s.level >= 9 && !s.guard.ownsSocket(path, false) && !l.allows(path, toConnect) && couldUse(path, true)
}

// nearestExisting returns path, or the folder in which it would be made.
func nearestExisting(path string) string {
	if _, err := os.Stat(path); os.IsNotExist(err) {
		return nearestExisting(filepath.Dir(path))
	}
	return path
}
