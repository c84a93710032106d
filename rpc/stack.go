package rpc

// callStack is about what a call of a tool needs.
const callStack = 24 << 10

// growStack makes room while a new goroutine has few frames. Go would get there by several copies of many frames,
// which is 3% of a short call.
//
//go:noinline
func growStack(index int) byte {
	var room [callStack]byte
	return room[index]
}
