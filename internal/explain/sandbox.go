package explain

import (
	"fmt"
	"strings"

	"shellhelper/internal/outcome"
)

// confinement tells of what the sandbox did not allow, and of what it could not prevent.
func confinement(o outcome.Outcome, l Levers) (notes []string) {
	if len(o.GitChanges) > 0 {
		notes = append(notes, "This changed "+paths(o.GitChanges, " and ")+
			". Git will act on that outside the sandbox too, so tell the user.")
	}
	d := o.Denial
	switch d.Kind { // These call for no help from the user.
	case 0:
		return notes
	case outcome.Unclear:
		return append(notes, "In case it is the cause: commands run in a sandbox, which hides credentials and lets them write only under "+
			paths(l.Writable, " and ")+". Temporary files go in $TMPDIR.")
	case outcome.LatePath:
		return append(notes, "The sandbox does not allow using "+path(d.Path)+", which was made or replaced after this command started. A new command can use it.")
	case outcome.SharedFolder:
		return append(notes, "The sandbox does not allow renaming or linking a file out of "+path(d.Path)+". Copy it, or use mv.")
	}
	note := "The sandbox " + map[outcome.DenialKind]string{
		outcome.ReadOnlyPath:   "does not allow writing to " + path(d.Path) + ". Write under " + paths(l.Writable, " or ") + ".",
		outcome.HiddenPath:     "hides " + path(d.Path) + ", so do without it.",
		outcome.FixedMode:      "does not allow changing the mode, owner or attributes of " + path(d.Path) + ", or of anything outside " + paths(l.Writable, " and ") + ".",
		outcome.OutsideSocket:  "does not allow connecting to " + path(d.Path) + ", so do without it.",
		outcome.OutsideProcess: "lets a command signal or look into only the processes that commands started.",
		outcome.OnlyLoopback:   "allows only TCP on 127.0.0.1 and ::1, so use what is on this machine.",
		outcome.NoNetwork:      "allows no network, so use what is on this machine.",
	}[d.Kind]
	if l.Escalate {
		return append(notes, note+` If that is not enough, call shell with "escalate": "your reason", which the user must approve.`+
			" That call starts without the variables that you exported, or an active virtualenv.")
	}
	return append(notes, note+" If that is not enough, tell the user.")
}

func paths(all []string, joint string) string {
	var named []string
	for _, name := range all[:min(len(all), maxPlaces)] {
		named = append(named, path(name))
	}
	if len(all) > maxPlaces {
		named = append(named, "others")
	}
	return strings.Join(named, joint)
}

// excess says which limit on resources a tree went over.
func excess(e outcome.Excess) string {
	if e.Memory {
		return fmt.Sprintf("it used %s of memory, and the limit is %s", size(e.Used), size(e.Limit))
	}
	return fmt.Sprintf("it had %d processes, and the limit is %d", e.Used, e.Limit)
}

const fewerWorkers = "Run it with fewer workers (such as -j 2), or on a smaller part of the work."

// NotApproved answers a call that the approver did not allow. reason may be empty.
func NotApproved(reason string) string {
	if reason != "" {
		reason = fmt.Sprintf(" The reason: %.1000q.", strings.TrimSuffix(reason, "."))
	}
	return "Not approved; nothing ran." + reason + " Do not send it again in another form. Go on without it, or ask the user."
}

// Messages on what an operator has forbidden.
const (
	NotLogged   = notStarted + "The audit log cannot be written, and nothing may run unlogged. " + tellUser
	FolderMoved = notStarted + "The working directory changed while the call waited for approval. Send it again."
)
