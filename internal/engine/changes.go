package engine

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"shellhelper/internal/audit"
	"shellhelper/internal/changes"
	"shellhelper/internal/outcome"
	"shellhelper/internal/platform"
	"shellhelper/internal/policy"
	"shellhelper/internal/run"
	"shellhelper/internal/session"
)

// tracking follows the workspaces of the open sessions. A nil one tracks nothing.
type tracking struct {
	options       changes.Options // without a root
	programFolder string
	server        *changes.Server // nil without a sandbox
	closing       sync.WaitGroup

	mu         sync.Mutex // guards the rest, and the uses of both
	workspaces map[string]*workspace
	sessions   map[*session.Session]*trackedSession
}

// A workspace has one tracker for all the sessions that start in it.
type workspace struct {
	*changes.Tracker
	root string
	uses int
}

type trackedSession struct {
	*workspace
	name string // tells it from the sessions of other helpers too
	uses int    // its runs, and itself while it is open

	knowsOff atomic.Bool
}

func newTracking(s *policy.Settings) *tracking {
	if !s.TrackChanges {
		return nil
	}
	t := &tracking{workspaces: map[string]*workspace{}, sessions: map[*session.Session]*trackedSession{}}
	t.options = changes.Options{
		Home: changes.Home(), Limit: int64(s.MaxUndo), Hidden: s.Hidden, Own: []string{s.AuditLog, s.TranscriptDir},
	}
	program, _ := os.Executable()
	folder, link := changes.ProgramFolder(t.options.Home, program)
	t.programFolder, t.options.OnStore = folder, func() {
		link()
		t.server.Listen()
	}
	if s.Sandbox != policy.NoSandbox {
		t.server = changes.NewServer(t.options.Home, t.find)
	}
	return t
}

// open starts to save the files of a session's workspace, so that they are safe before its first command.
func (t *tracking) open(s *session.Session) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	root := s.State.StartDir()
	if t.workspaces[root] == nil {
		o := t.options
		o.Root = root
		t.workspaces[root] = &workspace{Tracker: changes.Open(o), root: root}
	}
	t.workspaces[root].uses++
	t.sessions[s] = &trackedSession{workspace: t.workspaces[root], name: strings.ToLower(rand.Text()), uses: 1}
	context.AfterFunc(s.Context, func() { t.release(s) })
}

// use returns nil if the session is not tracked. Otherwise the caller must release it.
func (t *tracking) use(s *session.Session) *trackedSession {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sessions[s] != nil {
		t.sessions[s].uses++
	}
	return t.sessions[s]
}

func (t *tracking) release(s *session.Session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	tracked := t.sessions[s]
	if tracked == nil { // The engine has closed.
		return
	} else if tracked.uses--; tracked.uses > 0 {
		return
	}
	delete(t.sessions, s)
	if tracked.workspace.uses--; tracked.workspace.uses == 0 {
		delete(t.workspaces, tracked.root)
		t.closing.Go(tracked.Close)
	}
}

// find returns the tracker of the session with that name, or nil.
func (t *tracking) find(name string) *changes.Tracker {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.sessions {
		if s.name == name {
			return s.Tracker
		}
	}
	return nil
}

// close must come after every run has ended.
func (t *tracking) close() {
	if t == nil {
		return
	}
	t.mu.Lock()
	for _, w := range t.workspaces {
		t.closing.Go(w.Close)
	}
	clear(t.workspaces)
	clear(t.sessions)
	t.mu.Unlock()
	t.closing.Wait()
	t.server.Close()
}

// maxListedCommand bounds a command in the list of changes.
const maxListedCommand = 300

// track makes the outcomes of a command that is about to start say what it has changed. If it does not
// start, the caller must call drop.
func (c *call) track(plan *run.Plan) (drop func()) {
	t := c.engine.tracking
	s := t.use(c.session)
	if s == nil {
		return func() {}
	}
	offerUndo(plan, t.programFolder, c.undoAddress(s, *plan))
	span := s.Begin(s.name, audit.Shorten(c.secrets.Mask(plan.Command), maxListedCommand))

	var mu sync.Mutex // The tree may end just as its call is answered.
	var final *outcome.Changes
	addChanges := func(o *outcome.Outcome, ended bool) {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case span == nil && o.Cause != outcome.Running:
			o.Changes = final
		case span == nil:
		case ended:
			final, span = s.news(span.End()), nil
			o.Changes = final
			t.release(c.session)
		case o.Cause == outcome.Running:
			span.Detach()
		default:
			o.Changes, span = span.Split()
			o.Changes = s.news(o.Changes)
		}
	}
	plan.Effects = append(plan.Effects, addChanges)
	return func() {
		span.Drop()
		t.release(c.session)
	}
}

// undoAddress tells the command of plan where its session's changes are.
func (c *call) undoAddress(s *trackedSession, plan run.Plan) changes.Address {
	t := c.engine.tracking
	address := changes.Address{Root: s.root, Home: t.options.Home, Session: s.name}
	if t.server != nil && c.engine.confines(plan) {
		address.Socket = t.server.Socket
	}
	return address
}

// news returns nil if c only says again that tracking is off.
func (s *trackedSession) news(c *outcome.Changes) *outcome.Changes {
	if c.Unknown != 0 && c.Unknown == s.Off() && s.knowsOff.Swap(true) {
		return nil
	}
	return c
}

// untold leaves out the changes that an earlier text has described, as the news of a job may have.
func untold(outcomes ...outcome.Outcome) []outcome.Outcome {
	outcomes = slices.Clone(outcomes)
	for i, o := range outcomes {
		if o.Changes != nil && o.Changes.Told.Swap(true) {
			outcomes[i].Changes = nil
		}
	}
	return outcomes
}

// defaultPath is for a command that has no PATH, whose shell would have had one of its own.
const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// offerUndo gives a command what the commands changes and undo need. Its session's state may have that already.
func offerUndo(plan *run.Plan, programFolder string, address changes.Address) {
	name, path := "PATH", defaultPath
	env := slices.DeleteFunc(slices.Clone(plan.Env), func(entry string) bool {
		key, value, _ := strings.Cut(entry, "=")
		if platform.FoldName(key) == "PATH" {
			name, path = key, value
		}
		return key == name || key == changes.Variable
	})
	// It comes last where the folder may hold other programs, and otherwise first, before any older shellhelper.
	switch separator := string(filepath.ListSeparator); {
	case slices.Contains(filepath.SplitList(path), programFolder):
	case address.Home != "" && strings.HasPrefix(programFolder, address.Home):
		path = programFolder + separator + path
	default:
		path += separator + programFolder
	}
	env = append(env, name+"="+path, changes.Variable+"="+address.String())
	slices.Sort(env)
	plan.Env, plan.Script.Restore = env, plan.Script.Restore.Exporting(name, path).Exporting(changes.Variable, address.String())
}
