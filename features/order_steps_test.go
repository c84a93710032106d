//go:build linux

package features

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

func init() { stepGroups = append(stepGroups, (*world).orderSteps) }

func (w *world) orderSteps() steps {
	return steps{"the host sends COUNT NAME requests at once, drawn from the seed COUNT, whose commands count up": w.sendInOrder}
}

// sendInOrder makes each command append its number to the file "order". Refused calls stand between them, and each
// command has a size of its own, since a front takes longer to decode a longer one.
func (w *world) sendInOrder(count int, method string, seed int64) error {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	var lines strings.Builder
	requests := 0
	add := func(tool, arguments string) {
		params := `"arguments":` + arguments
		if method == "tools/call" {
			params += `,"name":` + strconv.Quote(tool)
			tool = method
		}
		requests++
		fmt.Fprintf(&lines, `{"jsonrpc":"2.0","id":"order-%d","method":%q,"params":{%s}}`+"\n", requests, tool, params)
	}
	for i := range count {
		add("shell", fmt.Sprintf(`{"command":"echo %d >>order","description":%q}`, i+1, strings.Repeat("x", 1<<random.IntN(18))))
		switch random.IntN(6) {
		case 0:
			add("shell", `{"cmd":"echo refused >>order"}`)
		case 1:
			add("no_such_tool", `{}`)
		}
	}
	err := w.send(lines.String())
	for i := 1; i <= requests && err == nil; i++ {
		err = w.awaitID(fmt.Sprintf(`"order-%d"`, i))
	}
	return err
}
