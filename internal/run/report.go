package run

import (
	"io"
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
	if r.reportFile.File == nil {
		return
	}
	r.report.read.Do(func() {
		data, _ := io.ReadAll(io.NewSectionReader(r.reportFile, 0, maxReport))
		r.report.Report, r.report.tooLarge = r.runner.shell.Load().ParseReport(string(data)), len(data) == maxReport
	})
}

// wasFed reports whether anything has been written to the command's input.
func (r *Run) wasFed() bool {
	r.watcher.mu.Lock()
	defer r.watcher.mu.Unlock()
	return r.watcher.fedAt > 0
}
