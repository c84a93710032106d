// Package keeper is the process above one command's shell, which reaps and ends its descendants. It exports
// what the helper needs to start one, to talk to it, and to end a tree in a dead keeper's place.
package keeper

import "time"

// The arguments with which the program must run Main, SpawnerMain and ReleaseTerminal.
const (
	Subcommand         = "keeper"
	SpawnerSubcommand  = "sandbox"
	TerminalSubcommand = "release-terminal"
)

// CancelTime lets a start that was cancelled finish, so that it is known whether the command ran.
const CancelTime = time.Second
