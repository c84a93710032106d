//go:build !linux

package changes

// events are not to be had here at a fair price, so each look is a walk.
type events struct{}

func newEvents() *events { return &events{} }

func (*events) watch(*node, string)                 {}
func (*events) watchLinked(string) (isNew bool)     { return false }
func (*events) forget(*node)                        {}
func (*events) take() (named places, mustWalk bool) { return nil, true }
func (*events) close()                              {}
