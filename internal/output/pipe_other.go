//go:build !linux

package output

// widen does nothing, since only Linux can resize a pipe.
func widen(uintptr) {}
