package engine

import (
	"log"
	"os"
	"syscall"
	"testing"

	"shellhelper/internal/keeper"
)

// TestMain lets the test binary serve a command, as the helper's binary does.
func TestMain(m *testing.M) {
	subcommands := map[string]func() error{keeper.Subcommand: keeper.Main, keeper.TerminalSubcommand: keeper.ReleaseTerminal}
	if len(os.Args) > 1 && subcommands[os.Args[1]] != nil {
		if err := subcommands[os.Args[1]](); err != nil {
			log.Fatal(err)
		}
		syscall.Exit(0) // Under the race detector, os.Exit takes a second.
	}
	m.Run()
}
