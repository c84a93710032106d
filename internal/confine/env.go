package confine

import (
	"cmp"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shellhelper/internal/platform"
)

// cacheVariables maps the variables that say where a tool writes to their folders among the project's caches.
var cacheVariables = map[string]string{
	"XDG_CACHE_HOME": "xdg", "XDG_STATE_HOME": "state", "CHROME_CONFIG_HOME": "chrome",
	"PIP_CACHE_DIR": "pip", "UV_CACHE_DIR": "uv", "UV_TOOL_DIR": "uv-tools", "POETRY_CACHE_DIR": "poetry",
	"npm_config_cache": "npm", "PNPM_HOME": "pnpm",
	"GOPATH": "go", "GOMODCACHE": "go/pkg/mod", "GOCACHE": "go-build", "CARGO_HOME": "cargo",
	"MAVEN_USER_HOME": "maven", "GRADLE_USER_HOME": "gradle",
}

// Environment returns env with temporary files and caches pointed at folders that can be written.
func (s *Sandbox) Environment(env map[string]string) map[string]string {
	confined, dir, home, l := maps.Clone(env), s.caches.dir, env["HOME"], s.layout.Load()
	add := func(name string, words ...string) {
		confined[name] = strings.TrimSpace(confined[name] + " " + strings.Join(words, " "))
	}
	// With none, SQLite would choose /var/tmp, and others /tmp, from which no file can be renamed into the workspace.
	if env["TMPDIR"] == "" || !l.mayWrite(platform.Resolve(env["TMPDIR"])) {
		confined["TMPDIR"] = s.tempDir()
	}
	if !l.mayWrite(platform.Resolve("/tmp")) { // Java ignores TMPDIR. It prints a line about this variable, so it gets it only where it must.
		add("JAVA_TOOL_OPTIONS", `-Djava.io.tmpdir="`+confined["TMPDIR"]+`"`)
	}
	delete(confined, "NPM_CONFIG_CACHE")
	for name, folder := range cacheVariables {
		confined[name] = dir + "/" + folder
	}
	options, quote := "MAVEN_OPTS", ""
	if strings.ContainsAny(dir+home, " \t") { // mvn splits its own variable at spaces, whatever the quotes.
		options, quote = "JAVA_TOOL_OPTIONS", `"`
	}
	add(options, "-Dmaven.repo.local="+quote+dir+"/maven/repository"+quote, "-Dmaven.repo.local.tail="+quote+home+"/.m2/repository"+quote)
	if _, err := os.Stat(gradleHome() + "/caches/modules-2"); err == nil && env["GRADLE_RO_DEP_CACHE"] == "" {
		confined["GRADLE_RO_DEP_CACHE"] = gradleHome() + "/caches"
	}

	goPath, _, _ := strings.Cut(cmp.Or(goSetting(env, "GOPATH"), home+"/go"), ":")
	modules := url.URL{Scheme: "file", Path: cmp.Or(goSetting(env, "GOMODCACHE"), goPath+"/pkg/mod") + "/cache/download"}
	if _, err := os.Stat(modules.Path); err == nil {
		confined["GOPROXY"] = withLastProxy(cmp.Or(goSetting(env, "GOPROXY"), "https://proxy.golang.org,direct"), modules.String())
	}
	if goSetting(env, "GOBIN") != "" {
		confined["GOBIN"] = dir + "/go/bin"
	}
	// What go install and cargo install make is found wherever it would be with no sandbox, and otherwise last,
	// since a model cannot know where it went.
	counterparts := map[string]string{
		cmp.Or(goSetting(env, "GOBIN"), goPath+"/bin"): dir + "/go/bin", cmp.Or(env["CARGO_HOME"], home+"/.cargo") + "/bin": dir + "/cargo/bin",
	}
	var path []string
	for _, entry := range filepath.SplitList(env["PATH"]) {
		if ours, found := counterparts[filepath.Clean(entry)]; found {
			path = append(path, ours)
		}
		path = append(path, entry)
	}
	for _, ours := range slices.Sorted(maps.Values(counterparts)) {
		if len(path) > 0 && !slices.Contains(path, ours) {
			path = append(path, ours)
		}
	}
	if len(path) > 0 {
		confined["PATH"] = strings.Join(path, ":")
	}
	return confined
}

// goSetting returns what the variable or go env -w has set.
func goSetting(env map[string]string, name string) string {
	file := cmp.Or(env["GOENV"], cmp.Or(env["XDG_CONFIG_HOME"], env["HOME"]+"/.config")+"/go/env")
	_, rest, _ := strings.Cut("\n"+readSmall(file), "\n"+name+"=")
	written, _, _ := strings.Cut(rest, "\n")
	return cmp.Or(env[name], written)
}

// withLastProxy adds a proxy that Go asks when the others fail in any way. Were it the first, it would
// pass off the newest version that it has as the latest. Go reads no further than "direct" or "off".
func withLastProxy(list, last string) string {
	proxies, end := list, ""
	if cut := strings.LastIndexAny(list, ",|"); list[cut+1:] == "direct" || list[cut+1:] == "off" {
		proxies, end = list[:max(cut, 0)], ","+list[cut+1:]
	}
	switch {
	case list == "direct":
		return list
	case proxies == "":
		return last + end
	}
	return proxies + "|" + last + end
}
