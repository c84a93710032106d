// Package stack reads a program's dump of its threads: the user's own frames, and what each waits for. It is pure.
package stack

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"shellhelper/internal/diagnose"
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
	// read completes each thread, and judges them together. It is nil if the dump gives only frames.
	read func(threads []thread, report string) diagnose.Knot
}

// A thread is one paragraph of a dump.
type thread struct {
	outcome.Stack
	text string
}

var formats = map[Runtime]format{
	Python: {`(?m)^  File "(?P<file>.*)", line (?P<line>\d+) in (?P<function>.*)$`, isPythonLibrary, nil},
	GoTest: {`(?m)^(?P<function>\S+)\([^()]*\)\n\t(?P<file>.+):(?P<line>\d+)`, isGoLibrary, readGo},
	JVM:    {`(?m)^\tat (?P<function>[^(\s]+)\((?P<file>[^:)\n]+):(?P<line>\d+)\)`, isJavaLibrary, readJVM},
}

// Read returns a few threads that were in the user's code, each with a few of those frames, and whether
// the threads wait for each other. Paths under dir are made relative to it.
func Read(runtime Runtime, dump, dir string) (stacks []outcome.Stack, knot diagnose.Knot) {
	format := formats[runtime]
	pattern, root := regexp.MustCompile(format.frame), goRoot(dump)
	dump, report, _ := strings.Cut(strings.ReplaceAll(dump, "\r\n", "\n"), afterJVMThreads)
	var threads []thread
	for text := range strings.SplitSeq(dump, "\n\n") {
		t := thread{text: text}
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			f := outcome.Frame{File: match[pattern.SubexpIndex("file")], Function: match[pattern.SubexpIndex("function")]}
			if f.Line, _ = strconv.Atoi(match[pattern.SubexpIndex("line")]); !format.isLibrary(f, root) {
				f.File, f.Function = strings.TrimPrefix(f.File, dir+"/"), filepath.Base(f.Function)
				t.Frames = append(t.Frames, f)
			}
		}
		if len(t.Frames) > maxFrames { // The outermost names the test or the script.
			t.Frames = slices.Delete(t.Frames, maxFrames-1, len(t.Frames)-1)
		}
		threads = append(threads, t)
	}
	if runtime == Python { // It lists its main thread last.
		slices.Reverse(threads)
	}
	if format.read != nil {
		knot = format.read(threads, report)
	}
	for _, t := range threads {
		isRepeat := func(other outcome.Stack) bool {
			return slices.Equal(other.Frames, t.Frames) && other.Holder == t.Holder
		}
		if len(t.Frames) > 0 && len(stacks) < maxThreads && !slices.ContainsFunc(stacks, isRepeat) {
			stacks = append(stacks, t.Stack)
		}
	}
	return stacks, knot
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
