// Package platform holds the few facts about names, paths and features in which Unix and Windows differ.
package platform

// A Lack is the only value that a setting can have on this system, and why.
type Lack struct {
	Only   any
	Reason string
}
