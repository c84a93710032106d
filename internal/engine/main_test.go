package engine

import (
	"log"
	"os"
	"syscall"
	"testing"

	"shellhelper/internal/keeper"
)

// TestMain lets the test binary serve as a keeper, as the helper's binary does.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == keeper.Subcommand {
		if err := keeper.Main(); err != nil {
			log.Fatal(err)
		}
		syscall.Exit(0) // Under the race detector, os.Exit takes a second.
	}
	m.Run()
}
