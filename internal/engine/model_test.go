//go:build linux

package engine

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"shellhelper/internal/policy"
)

var (
	modelSteps = flag.Int("model-steps", 0, "how many steps TestModel takes; 0 is a quick run")
	modelSeed  = flag.Uint64("model-seed", 0, "the seed of TestModel; 0 picks one")
)

const (
	quickSteps, shortSteps = 400, 100
	stepsPerEngine         = 100
	maxRunning             = 8
	// patience bounds every wait for something that must happen.
	patience = 30 * time.Second
	// longPause outlasts spareTime, kill_grace and the time for which a background call watches its command.
	longPause = 250 * time.Millisecond
)

// engineKinds are used in turn, so that a quick run meets them all.
var engineKinds = []struct {
	shell     string
	onTimeout policy.OnTimeout
	jobs      bool
}{
	{"bash", "kill", true}, {"bash", "kill", false}, {"bash", "background", true}, {"dash", "kill", true},
	{"dash", "background", true}, {"dash", "kill", false},
}

// TestModel takes random, overlapping steps on a real engine, and after each compares it with a model.
// A seed fixes the order of the steps, but not how they race.
func TestModel(t *testing.T) {
	steps, seed := *modelSteps, *modelSeed
	switch {
	case steps > 0:
	case testing.Short():
		steps = shortSteps
	default:
		steps = quickSteps
	}
	if seed == 0 {
		seed = rand.Uint64()
	}
	t.Logf("-model-seed=%d -model-steps=%d", seed, steps)
	defer func(before time.Duration) { spareTime = before }(spareTime)
	spareTime = 40 * time.Millisecond

	for round := 0; round*stepsPerEngine < steps && !t.Failed(); round++ {
		t.Run(fmt.Sprint("engine ", round), func(t *testing.T) {
			m := newModel(t, round, seed)
			defer m.close()
			for _, step := range drawSteps(m.random, min(stepsPerEngine, steps-round*stepsPerEngine)) {
				m.history = append(m.history, step.name)
				m.makeRoom()
				step.take(m)
				m.check()
			}
		})
	}
}

// A model is what the engine should hold. Its fields belong to the test's goroutine, unless they say otherwise.
type model struct {
	*testing.T
	engine   *Engine
	settings *policy.Settings
	random   *rand.Rand
	dir      string
	history  []string
	fds      int // how many descriptors were open before the engine

	sessions     []*modelSession // the first is that of calls that name none
	commands     int
	earlyAnswers int        // counts those steps, which take the kinds in turn
	held         []*command // those whose trees go on until a step ends them

	// Tasks are goroutines that each follow one command to its end.
	tasks     sync.WaitGroup
	taskCount atomic.Int32

	mu    sync.Mutex       // guards files
	files map[string]int64 // the size of each file that a reply has named
}

func newModel(t *testing.T, round int, seed uint64) *model {
	m := &model{T: t, settings: policy.Defaults(), random: rand.New(rand.NewPCG(seed, uint64(round))), files: map[string]int64{}}
	m.dir, m.earlyAnswers = t.TempDir(), round
	for _, name := range []string{"tmp", "seen", "0", "1", "2"} {
		m.must(os.Mkdir(filepath.Join(m.dir, name), 0o700))
	}
	t.Setenv("TMPDIR", filepath.Join(m.dir, "tmp"))
	t.Setenv("MODEL_VALUE", "none")
	t.Chdir(m.dir)

	s, kind := m.settings, engineKinds[round%len(engineKinds)]
	s.Shell, s.OnTimeout, s.Jobs = kind.shell, kind.onTimeout, kind.jobs
	s.MaxConcurrent, s.MaxOutput, s.KillGrace, s.DefaultTimeout = maxRunning, 1000, 0.1, 600
	s.AuditLog, s.TranscriptDir = filepath.Join(m.dir, "audit"), filepath.Join(m.dir, "transcripts")
	m.fds = len(m.openFiles())
	var err error
	m.engine, err = New(t.Context(), s)
	m.must(err)
	m.sessions = []*modelSession{{saved: m.dir + " none\n"}}
	m.openSession(SessionParams{Persistent: true})
	return m
}

func (m *model) must(err error) {
	if err != nil {
		m.Helper()
		m.Fatal(err)
	}
}

// eventually waits until problem returns "".
func (m *model) eventually(problem func() string) {
	m.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(2 * time.Millisecond) {
		switch text := problem(); {
		case text == "":
			return
		case time.Now().After(deadline):
			m.Fatal(text)
		}
	}
}

func (m *model) task(follow func()) {
	m.taskCount.Add(1)
	m.tasks.Go(func() {
		defer m.taskCount.Add(-1)
		follow()
	})
}

// makeRoom leaves enough free slots for any step.
func (m *model) makeRoom() {
	const needed = 3
	for len(m.held) > maxRunning-needed {
		m.release(m.held[0])
	}
	m.awaitTasks(maxRunning - needed - len(m.held))
}

func (m *model) awaitTasks(most int) {
	m.eventually(func() string {
		if n := int(m.taskCount.Load()); n > most {
			return fmt.Sprintf("%d calls have no answer", n)
		}
		return ""
	})
}

// living returns the held commands whose session has not ended.
func (m *model) living() []*command {
	return slices.DeleteFunc(slices.Clone(m.held), func(c *command) bool { return c.session.mayHaveEnded() })
}

// close ends the engine with whatever it still holds.
func (m *model) close() {
	for _, s := range m.sessions {
		s.closing.Store(true)
	}
	closed := make(chan struct{})
	go func() {
		m.engine.Close()
		m.tasks.Wait()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(patience):
		m.Error("the engine does not close")
	}
	if m.Failed() {
		m.Logf("steps: %q", m.history)
		return
	}
	m.checkNothingIsLeft()
}

func (m *model) answersByClock() bool { return m.settings.OnTimeout == policy.BackgroundOnTimeout }
