//go:build !linux

package capture

// widen does nothing, since only Linux can resize a pipe.
func widen(uintptr) {}
