package ioqueue

import "time"

// Within returns what work does, or reports false once limit has passed. The work then goes on unwatched.
func Within[T any](limit time.Duration, work func() T) (result T, inTime bool) {
	done := make(chan T, 1)
	go func() { done <- work() }()
	select {
	case result = <-done:
		return result, true
	case <-time.After(limit):
		return result, false
	}
}

// IsClosed reports, without waiting, whether a channel that only signals by closing has done so.
func IsClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
