package rpc

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

// Wherever a piece ends, the line must read as if its text had been encoded at once.
func TestPartsAreEncodedAsAWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	alphabet := []string{"a", `"`, `\`, "\n", "\x00", "é", "€", "😀", "\u2028", "\xff", "\x80\x80\x80\x80\x80", "\xf0\x9f"}
	for range 60 {
		var text strings.Builder
		for text.Len() < 2*textPiece+10 {
			text.WriteString(alphabet[random.IntN(len(alphabet))])
		}
		var got bytes.Buffer
		out := newOutbox(&got, func() { t.Error("the write failed") })
		out.add([]part{{json: []byte(`["`)}, {text: text.String()}, {json: []byte(`","`)}, {data: []byte(text.String())}, {json: []byte(`"]`)}})
		out.drainTo(0)
		out.close()
		if want, _ := json.Marshal([]any{strings.ToValidUTF8(text.String(), "\uFFFD"), []byte(text.String())}); got.String() != string(want)+"\n" {
			t.Fatalf("%d bytes are written, which differ from the %d of encoding/json", got.Len(), len(want)+1)
		}
	}
}
