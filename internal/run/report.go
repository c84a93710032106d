package run

import (
	"sync"

	"shellhelper/internal/script"
)

// maxReport bounds what is read of a shell's report, in bytes.
const maxReport = 16 << 20

// A shellReport is what the shell said after its command. It is zero until the shell has exited.
type shellReport struct {
	script.Report
	tooLarge bool
	read     sync.Once
}

// Report is for the call that started the run, once Wait has returned.
func (r *Run) Report() script.Report { return r.report.Report }

func (r *Run) readReport() {
	r.report.read.Do(func() {
		if text := r.tree.Report(maxReport); text != "" {
			r.report.Report, r.report.tooLarge = r.runner.shell.Load().ParseReport(text), len(text) == maxReport
		}
	})
}

// wasFed reports whether anything has been written to the command's input.
func (r *Run) wasFed() bool {
	r.watcher.mu.Lock()
	defer r.watcher.mu.Unlock()
	return r.watcher.fedAt > 0
}
