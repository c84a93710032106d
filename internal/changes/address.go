package changes

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
)

// Variable names the environment variable in which a tracked command finds its Address.
const Variable = "SHELLHELPER_CHANGES"

// An Address tells a command where the changes of its workspace are.
type Address struct {
	Root, Home string
	Session    string // also its key to the socket
	Socket     string // "" unless the command is confined
}

// String returns the value of Variable.
func (a Address) String() string {
	return url.Values{"root": {a.Root}, "store": {a.Home}, "from": {a.Session}, "socket": {a.Socket}}.Encode()
}

// ParseAddress returns the zero address for an empty value.
func ParseAddress(value string) Address {
	v, _ := url.ParseQuery(value)
	return Address{Root: v.Get("root"), Home: v.Get("store"), Session: v.Get("from"), Socket: v.Get("socket")}
}

// ProgramFolder returns a folder for PATH in which shellhelper is program, once link has been called.
// Where a link takes special rights, it is the program's own folder.
func ProgramFolder(home, program string) (dir string, link func()) {
	if runtime.GOOS == "windows" || home == "" {
		return filepath.Dir(program), func() {}
	}
	key := sha256.Sum256([]byte(program))
	all := filepath.Join(home, "bin")
	dir = filepath.Join(all, hex.EncodeToString(key[:4]))
	return dir, func() {
		for _, name := range listFolder(all) {
			// Another helper may just have made its folder, and not yet its link.
			if _, err := os.Stat(filepath.Join(all, name, "shellhelper")); isGone(err) && os.Remove(filepath.Join(all, name, "shellhelper")) == nil {
				_ = os.Remove(filepath.Join(all, name))
			}
		}
		_, _ = os.MkdirAll(dir, 0o700), os.Symlink(program, filepath.Join(dir, "shellhelper"))
	}
}
