package confine

import (
	"os"
	"path/filepath"
	"strings"
)

// maxFolders bounds the folders that are looked at for one command.
const maxFolders = 8

// Folders returns dir, where command starts, and then each folder that it names after cd or -C.
// That is a guess from its words, which is enough for a note but decides nothing.
func Folders(command, dir string) []string {
	folders := []string{dir}
	words := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()", r) })
	for i := 1; i < len(words) && len(folders) < maxFolders; i++ {
		if words[i-1] != "cd" && words[i-1] != "-C" {
			continue
		}
		named := strings.NewReplacer(`"`, "", "'", "", "~", os.Getenv("HOME"), "$HOME", os.Getenv("HOME")).Replace(words[i])
		if !filepath.IsAbs(named) {
			named = filepath.Join(dir, named)
		}
		if folders = append(folders, named); words[i-1] == "cd" {
			dir = named
		}
	}
	return folders
}
