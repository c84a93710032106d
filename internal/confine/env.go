package confine

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
)

// caches maps the variables that name a tool's cache to its private folder. A shared cache would
// let a command leave code that later runs outside the sandbox.
var caches = map[string]string{
	"XDG_CACHE_HOME": "xdg", "npm_config_cache": "npm", "GOPATH": "go", "GOMODCACHE": "go/pkg/mod", "GOCACHE": "go-build",
	"CARGO_HOME": "cargo", "PIP_CACHE_DIR": "pip", "UV_CACHE_DIR": "uv",
}

func (s *Sandbox) tempDir() string { return s.private + "/tmp" }

// Environment returns env with temporary files and caches pointed at folders that can be written.
func (s *Sandbox) Environment(env map[string]string) map[string]string {
	confined := maps.Clone(env)
	if !s.mayWrite(resolve(cmp.Or(env["TMPDIR"], "/tmp"))) {
		confined["TMPDIR"] = s.tempDir()
	}
	delete(confined, "NPM_CONFIG_CACHE")
	for name, folder := range caches {
		confined[name] = s.private + "/cache/" + folder
	}
	// Cargo keeps its settings, such as a mirror, beside its cache.
	home := cmp.Or(env["CARGO_HOME"], env["HOME"]+"/.cargo")
	for _, name := range []string{"config", "config.toml"} {
		if _, err := os.Stat(filepath.Join(home, name)); err == nil {
			_ = os.MkdirAll(confined["CARGO_HOME"], 0o700)
			_ = os.Symlink(filepath.Join(home, name), filepath.Join(confined["CARGO_HOME"], name))
		}
	}
	return confined
}
