// Package stack finds the user's own frames in a program's dump of its threads. It is pure.
package stack

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"shellhelper/internal/outcome"
)

// A Runtime is a kind of program that can dump its threads.
type Runtime int

// The runtimes. The zero value is any other program.
const (
	Python Runtime = iota + 1
	GoTest
	JVM
)

const (
	maxThreads = 3
	maxFrames  = 3
	// A JVM prints afterJVMThreads before its report on deadlocks, which runs threads together.
	afterJVMThreads = "JNI global ref"
)

// A format says how a runtime writes a dump. A blank line parts its threads.
type format struct {
	frame     string // a pattern with the groups file, line and function
	isLibrary func(f outcome.Frame, goRoot string) bool
}

var formats = map[Runtime]format{
	Python: {`(?m)^  File "(?P<file>.*)", line (?P<line>\d+) in (?P<function>.*)$`, isPythonLibrary},
	GoTest: {`(?m)^(?P<function>\S+)\([^()]*\)\n\t(?P<file>.+):(?P<line>\d+)`, isGoLibrary},
	JVM:    {`(?m)^\tat (?P<function>[^(\s]+)\((?P<file>[^:)\n]+):(?P<line>\d+)\)`, isJavaLibrary},
}

// Find returns a few threads that were in the user's code, each with a few of those frames. Paths
// under dir are made relative to it.
func Find(runtime Runtime, dump, dir string) (threads [][]outcome.Frame) {
	format := formats[runtime]
	pattern, root := regexp.MustCompile(format.frame), goRoot(dump)
	dump, _, _ = strings.Cut(strings.ReplaceAll(dump, "\r\n", "\n"), afterJVMThreads)
	parts := strings.Split(dump, "\n\n")
	if runtime == Python { // It lists its main thread last.
		slices.Reverse(parts)
	}
	for _, thread := range parts {
		var frames []outcome.Frame
		for _, match := range pattern.FindAllStringSubmatch(thread, -1) {
			f := outcome.Frame{File: match[pattern.SubexpIndex("file")], Function: match[pattern.SubexpIndex("function")]}
			if f.Line, _ = strconv.Atoi(match[pattern.SubexpIndex("line")]); !format.isLibrary(f, root) {
				f.File, f.Function = strings.TrimPrefix(f.File, dir+"/"), filepath.Base(f.Function)
				frames = append(frames, f)
			}
		}
		if len(frames) > maxFrames { // The outermost names the test or the script.
			frames = slices.Delete(frames, maxFrames-1, len(frames)-1)
		}
		isRepeat := func(other []outcome.Frame) bool { return slices.Equal(other, frames) }
		if len(frames) > 0 && !slices.ContainsFunc(threads, isRepeat) {
			threads = append(threads, frames)
		}
		if len(threads) == maxThreads {
			break
		}
	}
	return threads
}

// EndsJVMDump reports whether a JVM has printed its threads, and the paragraph on its heap that follows them.
func EndsJVMDump(printed []byte) bool {
	_, rest, _ := bytes.Cut(printed, []byte(afterJVMThreads))
	_, heap, _ := bytes.Cut(rest, []byte("\nHeap"))
	return bytes.Contains(heap, []byte("\n\n")) || bytes.Contains(heap, []byte("\n\r\n"))
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func isPythonLibrary(f outcome.Frame, _ string) bool {
	isLauncher := filepath.Base(filepath.Dir(f.File)) == "bin" && f.Function == "<module>" && filepath.Ext(f.File) == ""
	return isLauncher || containsAny(f.File, "/lib/python", "/lib64/python", "/site-packages/", "/dist-packages/", "<frozen ")
}

// goRoot learns where Go's standard library is from a frame of package runtime. It returns "" if it cannot.
func goRoot(dump string) string {
	before, _, found := strings.Cut(dump, "runtime/proc.go:")
	if !found {
		return ""
	}
	return before[strings.LastIndexByte(before, '\t')+1:]
}

func isGoLibrary(f outcome.Frame, root string) bool {
	if root == "" { // It was built with -trimpath, where only a module's path has a dot before its first slash.
		first, _, _ := strings.Cut(f.File, "/")
		return !strings.HasSuffix(f.File, "_test.go") && (!strings.Contains(first, ".") || containsAny(f.File, "@v", "_testmain.go"))
	}
	return strings.HasPrefix(f.File, root) || containsAny(f.File, "/pkg/mod/", "_testmain.go")
}

func isJavaLibrary(f outcome.Frame, _ string) bool {
	first, rest, _ := strings.Cut(f.Function, ".")
	second, _, _ := strings.Cut(rest, ".")
	return slices.Contains([]string{"java", "javax", "jdk", "sun", "junit", "kotlin", "scala", "worker"}, first) ||
		slices.Contains([]string{"com.sun", "org.junit", "org.testng", "org.apache", "org.codehaus", "org.gradle", "org.eclipse"},
			first+"."+second)
}
