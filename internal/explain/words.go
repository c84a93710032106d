package explain

// words are the pieces of advice that depend on the shell's language.
type words struct {
	search, recode, showBytes string // each names a way to do that
	lastLines                 string // a filter that holds output back
	leaveRunning              string
	startUpFile, stateLost    string
}

func wordsFor(powerShell bool) words {
	if powerShell {
		return words{
			search: "Select-String", recode: "redirect it to a file and use Get-Content -Encoding NAME",
			showBytes:    "redirect it to a file and use Format-Hex",
			lastLines:    "Select-Object -Last",
			leaveRunning: `leave it running with "Start-Process PROGRAM ARGUMENTS -NoNewWindow -RedirectStandardOutput out.log"`,
			startUpFile:  "a policy such as constrained language mode", stateLost: "a shell that is killed cannot pass on its changes",
		}
	}
	return words{
		search: "grep or sed", recode: "pipe it through iconv -f NAME -t UTF-8",
		showBytes: "pipe it through xxd, strings or file -",
		lastLines: "tail",
		// Without the parentheses, only the last command of a list would be left running.
		leaveRunning: `leave it running by sending it as "(COMMAND) >out.log 2>&1 &"`,
		startUpFile:  "a start-up file such as $BASH_ENV",
		stateLost:    "a shell cannot pass on its changes after exec, or after exit under its own EXIT trap",
	}
}
