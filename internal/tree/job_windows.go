package tree

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"

	"shellhelper/internal/platform"
)

// A job is a Job Object that no process can leave. Only the helper has a handle to it, so Windows
// ends all that is in it when the helper dies. It is safe for concurrent use.
type job struct {
	mu     sync.Mutex // keeps a handle that has been closed from being used
	handle windows.Handle
}

func newJob() (*job, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	limits := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
	// The second flag keeps a program that crashes from waiting behind a dialog.
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	ok, _, err := setJobInformation.Call(uintptr(handle), windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(limits)), unsafe.Sizeof(*limits))
	if ok != 0 {
		err = nil
	}
	return &job{handle: handle}, err
}

// x/sys lacks some of these, and takes the buffers of others as numbers, which Go may move.
var (
	kernel32            = windows.NewLazySystemDLL("kernel32.dll")
	setJobInformation   = kernel32.NewProc("SetInformationJobObject")
	queryJobInformation = kernel32.NewProc("QueryInformationJobObject")
)

// start creates a process that is in the job from its first moment, and inherits only streams,
// which is empty or holds all three. The caller closes both handles of the result.
func (j *job) start(path string, argv, env []string, dir string, streams []*os.File, flags uint32) (p windows.ProcessInformation, err error) {
	const jobList = 0x2000d // PROC_THREAD_ATTRIBUTE_JOB_LIST
	attributes, err := windows.NewProcThreadAttributeList(2)
	if err != nil {
		return p, err
	}
	defer attributes.Delete()
	info := windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	info.Cb = uint32(unsafe.Sizeof(info))
	err = attributes.Update(jobList, unsafe.Pointer(&j.handle), unsafe.Sizeof(j.handle))

	var handles []windows.Handle
	for _, stream := range streams {
		handles = append(handles, windows.Handle(stream.Fd()))
		err = cmp.Or(err, windows.SetHandleInformation(handles[len(handles)-1], windows.HANDLE_FLAG_INHERIT, windows.HANDLE_FLAG_INHERIT))
	}
	if len(handles) > 0 {
		info.Flags, info.StdInput, info.StdOutput, info.StdErr = windows.STARTF_USESTDHANDLES, handles[0], handles[1], handles[2]
		handles = slices.Compact(handles) // Windows refuses a list that names a handle twice.
		err = cmp.Or(err, attributes.Update(windows.PROC_THREAD_ATTRIBUTE_HANDLE_LIST, unsafe.Pointer(&handles[0]), uintptr(len(handles))*unsafe.Sizeof(handles[0])))
	}
	wide := func(text string) *uint16 {
		converted, invalid := windows.UTF16PtrFromString(text)
		err = cmp.Or(err, invalid)
		return converted
	}
	program, line, folder := wide(path), wide(windows.ComposeCommandLine(argv)), wide(dir)
	if err == nil {
		flags |= windows.CREATE_UNICODE_ENVIRONMENT | windows.EXTENDED_STARTUPINFO_PRESENT
		err = windows.CreateProcess(program, line, nil, nil, len(handles) > 0, flags, environmentBlock(env), folder, &info.StartupInfo, &p)
	}
	return p, err
}

// environmentBlock sorts the variables, as Windows asks, and adds the one without which few programs start.
func environmentBlock(env []string) *uint16 {
	name := func(entry string) string {
		before, _, _ := strings.Cut(entry, "=")
		return platform.FoldName(before)
	}
	if env = slices.Clone(env); !slices.ContainsFunc(env, func(entry string) bool { return name(entry) == "SYSTEMROOT" }) {
		env = append(env, "SystemRoot="+os.Getenv("SystemRoot"))
	}
	slices.SortFunc(env, func(a, b string) int { return strings.Compare(name(a), name(b)) })
	return &utf16.Encode([]rune(strings.Join(env, "\x00") + "\x00\x00"))[0]
}

// pids lists the processes that are in the job.
func (j *job) pids() (pids []int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for room := 64; j.handle != 0; room *= 4 {
		// JOBOBJECT_BASIC_PROCESS_ID_LIST holds two counts in one word, and then the ids.
		list := make([]uint64, 1+room)
		ok, _, err := queryJobInformation.Call(uintptr(j.handle), windows.JobObjectBasicProcessIdList, uintptr(unsafe.Pointer(&list[0])), uintptr(8*len(list)), 0)
		if listed := int(list[0] >> 32); listed < room && (ok != 0 || !errors.Is(err, windows.ERROR_MORE_DATA)) {
			for _, pid := range list[1 : 1+listed] {
				pids = append(pids, int(pid))
			}
			break
		}
	}
	return pids
}

func (j *job) terminate() {
	j.mu.Lock()
	defer j.mu.Unlock()
	_ = windows.TerminateJobObject(j.handle, 1)
}

// close is harmless on nil.
func (j *job) close() {
	if j != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		_ = windows.CloseHandle(j.handle)
		j.handle = 0
	}
}

func closeProcess(p windows.ProcessInformation) {
	_ = windows.CloseHandle(p.Thread)
	_ = windows.CloseHandle(p.Process)
}
