package rpc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/sourcegraph/jsonrpc2"

	"shellhelper/internal/lines"
)

func readLines(r io.Reader) (all []string, err error) {
	for in := bufio.NewReaderSize(r, 16); ; {
		line, err := lines.Read(in)
		if err != nil {
			return all, err
		}
		all = append(all, string(line))
	}
}

func TestLongLineIsCutAndTheNextIsWhole(t *testing.T) {
	full := strings.Repeat("x", lines.Max)
	got, err := readLines(strings.NewReader(full + "\n" + full + "yz" + full + "\n\nlast"))
	if !slices.Equal(got, []string{full, full + "y", "last"}) || !errors.Is(err, io.EOF) {
		t.Errorf("got %.20q, %v", got, err)
	}
}

func TestReadErrorEndsTheLines(t *testing.T) {
	got, err := readLines(io.MultiReader(strings.NewReader("a\n"), iotest.ErrReader(io.ErrClosedPipe)))
	if !slices.Equal(got, []string{"a"}) || !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %q, %v", got, err)
	}
}

const infoRequest = `{"jsonrpc":"2.0","method":"info"`

// envelopes has, for each line, the error code or 0, and the id to answer under.
var envelopes = map[string]struct {
	code int64
	id   string
}{
	infoRequest + `}`:                          {0, ""},
	infoRequest + `,"ID":1}`:                   {0, ""},
	infoRequest + `, "id" : 0 } ` + "\r":       {0, "0"},
	infoRequest + `,"id":9223372036854775807}`: {0, "9223372036854775807"},
	infoRequest + `,"id":"é\n","params":null}`: {0, `"é\n"`},
	infoRequest + `,"id":"","result":1}`:       {0, `""`},

	`hello`:                        {-32700, ""},
	infoRequest + `,"id":1`:        {-32700, ""},
	infoRequest + `,"id":1}{}`:     {-32700, ""},
	infoRequest + `,"params":NaN}`: {-32700, ""},

	`{}`:                                       {-32600, ""},
	`null`:                                     {-32600, ""},
	`[` + infoRequest + `,"id":1}]`:            {-32600, ""},
	`{"id":1,"method":"info"}`:                 {-32600, "1"},
	`{"id":1,"jsonrpc":2.0,"method":"info"}`:   {-32600, "1"},
	`{"id":1,"jsonrpc":"2.0","result":1}`:      {-32600, "1"},
	`{"id":1,"jsonrpc":"2.0","method":null}`:   {-32600, "1"},
	infoRequest + `,"id":1,"params":"x"}`:      {-32600, "1"},
	infoRequest + `,"id":-1}`:                  {-32600, "-1"},
	infoRequest + `,"id":1.5}`:                 {-32600, "1.5"},
	infoRequest + `,"id":1e2}`:                 {-32600, "1e2"},
	infoRequest + `,"id":9223372036854775808}`: {-32600, "9223372036854775808"},
	infoRequest + `,"id":"\ud800"}`:            {-32600, `"\ud800"`},
	infoRequest + ",\"id\":\"\xff\"}":          {-32600, ""},
	infoRequest + `,"id":true}`:                {-32600, ""},
	infoRequest + `,"id":null}`:                {-32600, ""},
}

func wantEnvelope(t *testing.T, line string, code int64, id string) {
	t.Helper()
	e, refusal := parse([]byte(line))
	if (refusal == nil) != (code == 0) || refusal != nil && refusal.Code != code || string(e.ID) != id {
		t.Errorf("%.80q gives %v under the id %s, want %d under %s", line, refusal, e.ID, code, id)
	}
}

func TestEnvelopes(t *testing.T) {
	for line, want := range envelopes {
		wantEnvelope(t, line, want.code, want.id)
	}
	wantEnvelope(t, infoRequest+`,"params":`+strings.Repeat("[", 10_001)+strings.Repeat("]", 10_001)+"}", -32700, "")
}

func TestParamsArePassedOnUntouched(t *testing.T) {
	const params = "{\"arguments\": {\"a\":1e999, \"a\":\"\xff\\ud800\"}}"
	if e, refusal := parse([]byte(infoRequest + `,"params":` + params + "}")); refusal != nil || string(e.payload) != params {
		t.Errorf("got %q, %v", e.payload, refusal)
	}
}

func TestOverlongLineIsRefusedUnderItsOwnIDOrNone(t *testing.T) {
	for start, id := range map[string]string{
		infoRequest + `,"id":7,"params":"`:                         "7",
		`{"a":{"id":1},"id":"mine","params":"`:                     `"mine"`,
		`{"id":true,"params":"`:                                    "",
		infoRequest + `,"params":"`:                                "",
		`["id",1,"`:                                                "",
		"{" + strings.Repeat(" ", 4096-8) + `"id":1234,"params":"`: "", // 12 is another call's id
	} {
		wantEnvelope(t, start+strings.Repeat("x", lines.Max+1-len(start)), -32600, id)
	}
	wantEnvelope(t, infoRequest+strings.Repeat(" ", lines.Max-len(infoRequest)-1)+"}", 0, "")
}

func FuzzLines(f *testing.F) {
	for line := range envelopes {
		f.Add(line + "\n" + infoRequest + `,"id":1,"params":{"a":[]}}`)
	}
	f.Fuzz(func(t *testing.T, input string) {
		var want []string
		for line := range strings.Lines(input) {
			if strings.TrimSpace(line) != "" {
				want = append(want, strings.TrimSuffix(line, "\n"))
			}
		}
		all, err := readLines(iotest.HalfReader(strings.NewReader(input)))
		if !slices.Equal(all, want) || !errors.Is(err, io.EOF) {
			t.Fatalf("%q is read as %q, %v", input, all, err)
		}
		for _, line := range all {
			checkEnvelope(t, []byte(line))
		}
	})
}

// checkEnvelope wants any line to be refused in valid JSON, or else answered by jsonrpc2 under the id that was sent.
func checkEnvelope(t *testing.T, line []byte) {
	e, refusal := parse(line)
	if notJSON := refusal != nil && refusal.Code == jsonrpc2.CodeParseError; notJSON == json.Valid(line) {
		t.Fatalf("%q gives %v", line, refusal)
	}
	if e.ID != nil && (!json.Valid(e.ID) || !utf8.Valid(e.ID)) || !bytes.Contains(line, e.ID) || !bytes.Contains(line, e.payload) {
		t.Fatalf("%q gives the id %q and the params %q", line, e.ID, e.payload)
	}
	if refusal != nil || e.ID == nil || e.Method == nil {
		return
	}
	var request jsonrpc2.Request
	if message, _ := json.Marshal(e); json.Unmarshal(message, &request) != nil {
		t.Fatalf("%q would close the connection", line)
	}
	answered, _ := json.Marshal(request.ID)
	var sent, got any
	_, _ = json.Unmarshal(e.ID, &sent), json.Unmarshal(answered, &got)
	if request.Notif || !reflect.DeepEqual(sent, got) || !request.ID.IsString && !bytes.Equal(answered, e.ID) {
		t.Fatalf("%q would be answered under %s", line, answered)
	}
}
