package outcome

import "testing"

func TestStoppedAndSucceeded(t *testing.T) {
	for cause, stopped := range map[Cause]bool{
		Exited: false, Signalled: false, Running: false, Timeout: true, Idle: true, Budget: true, Cancelled: true, Crashed: true,
	} {
		// A trap can exit with 0 after a timeout, which is no success.
		if o := (Outcome{Cause: cause, ExitCode: new(0)}); o.Stopped() != stopped || o.Succeeded() != (cause == Exited) {
			t.Errorf("%s: stopped %v, succeeded %v", cause, o.Stopped(), o.Succeeded())
		}
	}
	if (Outcome{Cause: Exited, ExitCode: new(1)}).Succeeded() {
		t.Error("exit code 1 is a success")
	}
}

func TestAppliedIsNilForNoLimit(t *testing.T) {
	if none, some := (Limit{}).Applied(), (Limit{Seconds: 5}).Applied(); none != nil || *some != 5 {
		t.Errorf("got %v and %v", none, *some)
	}
}
