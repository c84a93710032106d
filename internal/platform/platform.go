// Package platform holds the few facts about names, paths and features in which Unix and Windows differ.
package platform

import "path/filepath"

// A Lack is the only value that a setting can have on this system, and why.
type Lack struct {
	Only   any
	Reason string
}

// Resolve follows the links in as much of an absolute path as exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	} else if path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path))
}
