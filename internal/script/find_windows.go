package script

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

// DefaultShell names the shell for an operator who chooses none.
func DefaultShell() string {
	if _, err := locate("pwsh"); err == nil {
		return "pwsh"
	}
	return "powershell"
}

// Find returns the shell that the operator has named.
func Find(name string) (Shell, error) {
	path, err := locate(name)
	if err != nil {
		return Shell{}, err
	}
	language, _ := Describe(path)
	self, err := os.Executable()
	return Shell{Name: name, Path: path, Language: language, Self: self}, err
}

// Describe returns a shell's language, and what a definition calls it.
func Describe(name string) (language Language, title string) {
	path, _ := locate(name)
	major, minor := fileVersion(path)
	switch program := programName(name); {
	case program == "powershell": // Its file has the version of Windows, which has come with 5.1 since 2016.
		return LegacyPowerShell, "Windows PowerShell 5.1"
	case program == "pwsh" && major == 0: // The Store's is a link that cannot be read, and is kept up to date.
		return PowerShell, "PowerShell 7"
	case program == "pwsh" && (major < 7 || major == 7 && minor < 3):
		return LegacyPowerShell, fmt.Sprintf("PowerShell %d.%d on Windows", major, minor)
	case program == "pwsh":
		return PowerShell, fmt.Sprintf("PowerShell %d.%d on Windows", major, minor)
	case major > 0:
		return POSIX, fmt.Sprintf("%s %d.%d for Windows", program, major, minor)
	default:
		return POSIX, program + " for Windows"
	}
}

func programName(path string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".exe")
}

// locate never looks in the working directory, where a command could have put a program.
func locate(name string) (string, error) {
	program := programName(name)
	if program == "cmd" {
		return "", errors.New("it must be PowerShell or a POSIX shell")
	}
	folders := []string{filepath.Dir(name)}
	if !filepath.IsAbs(name) {
		folders = searchFolders(program)
	}
	err := errors.New("it was not found")
	for _, folder := range folders {
		path := filepath.Join(folder, program+".exe")
		switch info, missing := os.Lstat(path); {
		case !filepath.IsAbs(path) || missing != nil || info.IsDir():
		case program == "wsl" || program == "bash" && startsWSL(folder):
			err = errors.New("it is WSL's, whose processes cannot be ended from here. Install Git for Windows, or run shellhelper inside WSL")
		default:
			return path, nil
		}
	}
	return "", err
}

func searchFolders(program string) []string {
	path, programs := filepath.SplitList(os.Getenv("PATH")), os.Getenv("ProgramFiles")
	switch program {
	case "pwsh":
		return append(path, programs+`\PowerShell\7`)
	case "powershell":
		return append(path, os.Getenv("SystemRoot")+`\System32\WindowsPowerShell\v1.0`)
	case "bash": // Git puts only its cmd folder on PATH. The bash in its bin sets PATH up for the Unix tools.
		var gits []string
		for _, folder := range path {
			if _, err := os.Stat(filepath.Join(folder, "git.exe")); err == nil {
				gits = append(gits, filepath.Join(folder, `..\bin`))
			}
		}
		return slices.Concat(gits, []string{programs + `\Git\bin`}, path)
	}
	return path
}

func startsWSL(folder string) bool {
	return slices.Contains([]string{"system32", "sysnative", "windowsapps"}, strings.ToLower(filepath.Base(folder)))
}

// fileVersion returns zeros for a file that states none.
func fileVersion(path string) (major, minor uint32) {
	size, err := windows.GetFileVersionInfoSize(path, nil)
	if err != nil {
		return 0, 0
	}
	block := unsafe.Pointer(&make([]byte, size)[0])
	var info *windows.VS_FIXEDFILEINFO
	if windows.GetFileVersionInfo(path, 0, size, block) != nil || windows.VerQueryValue(block, `\`, unsafe.Pointer(&info), &size) != nil || size == 0 {
		return 0, 0
	}
	return info.FileVersionMS >> 16, info.FileVersionMS & 0xffff
}
