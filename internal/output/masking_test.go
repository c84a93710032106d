package output

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/secret"
)

const madeUp = "made-up-12345"

func secrets(variables ...string) secret.Set {
	return secret.NewRules(secret.LikelyNames, nil).Find(secret.Entries(variables))
}

// open returns an Output whose stdout is fed by Add.
func open(t *testing.T, perFile int64, o Options) *Output {
	out, _ := newStore(t, perFile).Open(Source{Panicked: func(reason any) { t.Error(reason) }}, o, nil)
	return out
}

func (out *Output) takeStdout() outcome.Stream { return out.AddTo(outcome.Outcome{}).Stdout }

func TestExactOutputAgainstTheModel(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		scale := []int{8, 100}[seed%2]
		if seed%25 == 0 {
			scale = chunkSize
		}
		limit := 1 + r.IntN(3*scale)
		out := open(t, 0, Options{Limit: 10, Exact: limit, Raw: true})
		for range 2 {
			text := randomText(r, r.IntN(2*scale))
			for runes := []rune(text); len(runes) > 0; {
				n := min(len(runes), 1+r.IntN(scale/4))
				out.stdout.Add([]byte(string(runes[:n])))
				runes = runes[n:]
			}
			got, want := out.takeStdout().Exact, model(text, limit, 0)
			whole := want.Head
			if want.Dropped > 0 {
				whole += explain.CutMarker(want.Head, want.Dropped) + want.Tail
			}
			if got.Text != whole || string(got.Raw) != want.Head+want.Tail || got.Raw == nil || got.Bytes != want.Bytes || got.Dropped != want.Dropped {
				t.Fatalf("seed %d, limit %d:\n got %.300v\nwant %.300v", seed, limit, *got, want)
			}
		}
	}
}

func TestValuesInExactOutputAreMaskedAcrossACutAndAcrossTakes(t *testing.T) {
	out := open(t, 0, Options{Limit: 100, Exact: 20, Masking: Masking{secrets("A_TOKEN=" + madeUp), true}})
	out.stdout.Add([]byte("a " + madeUp + " B_TOKEN=other-12345 " + madeUp + " \xff"))
	if got := out.takeStdout().Exact.Text; got != "a [redacted $A_TOKEN]\n[… 31 bytes cut …]\n[redacted $A_TOKEN] \xff" {
		t.Errorf("the cut gives %q", got)
	}
	out.stdout.Add([]byte("b made-up"))
	first := out.takeStdout().Exact.Text
	out.stdout.Add([]byte("-12345 m"))
	if second := out.takeStdout().Exact.Text; first != "b " || second != "[redacted $A_TOKEN] m" {
		t.Errorf("two takes give %q and %q", first, second)
	}
}

func TestTheEndOfAFloodIsMaskedAndItsLinesAreCounted(t *testing.T) {
	const line = "a line with A_TOKEN=" + madeUp + " in it\n"
	for _, lines := range []int{200, 1500} { // Pieces that are smaller and larger than the tail with its margin.
		out := open(t, 0, Options{Limit: 1000, Masking: Masking{Secrets: secrets()}})
		out.stdout.Add([]byte(strings.Repeat(line, 100)))
		out.stdout.buffer.total += floodSize
		piece := strings.Repeat(line, lines)
		for range 50 {
			out.stdout.Add([]byte(piece[:len(piece)-12]))
			out.stdout.Add([]byte(piece[len(piece)-12:] + piece))
		}
		if !out.stdout.skipped {
			t.Error("all of the flood was masked")
		}
		out.stdout.Add([]byte("the end\n"))
		kept := out.takeStdout()
		if all := fmt.Sprint(kept, *kept.Digest); strings.Contains(all, "2345") || !strings.HasSuffix(kept.Tail, "=[redacted secret] in it\nthe end\n") {
			t.Errorf("it keeps %s", all)
		}
		if want := int64(100 + 100*lines + 1); kept.Digest.Count != want {
			t.Errorf("it counts %d lines of %d", kept.Digest.Count, want)
		}
	}
}

func TestAFollowerMissesNothingOfAFlood(t *testing.T) {
	out := open(t, 0, Options{Limit: 10, Masking: Masking{Secrets: secrets()}})
	seen := 0
	defer out.Follow(func(_ string, data []byte) { seen += len(data) }, false)()
	out.stdout.Add(make([]byte, 100))
	out.stdout.buffer.total += floodSize
	for range 3 {
		out.stdout.Add(make([]byte, chunkSize))
	}
	if seen != 100+3*chunkSize {
		t.Errorf("it saw %d bytes", seen)
	}
}

func TestAProgramThatJoinsWithinAValueSeesNoneOfIt(t *testing.T) {
	out := open(t, 0, Options{Limit: 100, Masking: Masking{secrets("A_TOKEN=" + madeUp), true}})
	out.stdout.Add([]byte("made-"))
	seen := ""
	stop := out.Follow(func(_ string, data []byte) { seen += string(data) }, true)
	out.stdout.Add([]byte("up-12345 B_TOKEN=other-12345 m"))
	if stop(); seen != "[redacted $A_TOKEN] B_TOKEN=other-12345 m" {
		t.Errorf("it saw %q", seen)
	}
}

func TestASecretThatIsLearnedLateLeavesAllThatWasKept(t *testing.T) {
	for _, perFile := range []int64{0, 1 << 20} {
		out := open(t, perFile, Options{Limit: 100, Exact: 1000, Masking: Masking{secrets(), true}})
		for i := range 5000 {
			out.stdout.Add(fmt.Appendf(nil, "error: %s %d\n", madeUp, i))
		}
		out.Learn(secrets("A_TOKEN=" + madeUp))
		kept := out.takeStdout()
		if all := fmt.Sprint(kept.Head, kept.Tail, *kept.Digest, *kept.Exact); strings.Contains(all, "made-up") || strings.Contains(all, "-12345") {
			t.Errorf("it keeps %s", all)
		}
		if names, _ := files(out.stdout.store); perFile > 0 {
			if saved := string(must(os.ReadFile(kept.File))); len(names) != 1 || strings.Count(saved, "error: [redacted $A_TOKEN] ") != 5000 {
				t.Errorf("the files are %v, and the one that is named holds %.200q", names, saved)
			}
		}
	}
}

func TestASearchFindsWhatWasHeldBackAsAPossibleSecret(t *testing.T) {
	out := open(t, 0, Options{Limit: 100, Masking: Masking{Secrets: secrets()}})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	search := out.Search(ctx, regexp.MustCompile(`localhost:8000`))
	out.stdout.Add([]byte("on http://local"))
	out.stdout.Add([]byte("host:8000"))
	<-search.Matched
}
