# This runs $__command, and then adds to $__file. It calls no cmdlet, since loading a module takes long.
$ProgressPreference = 'SilentlyContinue'
if ($PSStyle) { $PSStyle.OutputRendering = 'PlainText' }
$OutputEncoding = [Text.UTF8Encoding]::new($false)
[Console]::InputEncoding = [Console]::OutputEncoding = $OutputEncoding
$__firstFolder = $PWD.ProviderPath

# Only this event comes after exit and throw too. A try block would make the command stop at its first error.
if ($__reports) {
    $null = $ExecutionContext.Events.SubscribeEvent($null, $null, 'PowerShell.Exiting', $null, {
        $folder = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath
        $report = "dir`0$(if ($folder -ne $__firstFolder) { $folder })`0"
        foreach ($entry in [Environment]::GetEnvironmentVariables().GetEnumerator()) {
            $report += "environment`0$($entry.Key)=$($entry.Value)`0"
        }
        $bytes = [Text.Encoding]::UTF8.GetBytes($report + "end`0`0")
        $__file.Write($bytes, 0, $bytes.Length)
        $__file.Flush()
    }, $true, $false)
}

# One byte says that the command is reached.
$__file.WriteByte(10)
$__file.Flush()

$__command, $__lastStatement = & {
    $errors = $null
    $tree = [Management.Automation.Language.Parser]::ParseInput($__command, [ref]$null, [ref]$errors)
    if ($errors) {
        [Console]::Error.WriteLine($errors[0].ToString())
        exit 1
    }
    if ($__unsafeForBatch) {
        $name = $tree.FindAll({ $args[0] -is [Management.Automation.Language.CommandAst] -and
            $args[0].Extent.EndOffset -eq $__command.Length }, $true)[0].GetCommandName()
        $program = if ($name) { $ExecutionContext.InvokeCommand.GetCommand($name, 'All') }
        if (-not $name -or "$name|$($program.Path)" -match '(\.bat|\.cmd|\bcmd\.exe)($|\|)') {
            [Console]::Error.WriteLine('Nothing ran: "args" may go to cmd.exe, which would act on " % ! ^ & | < > or a line break. ' +
                'Name a program that is no batch file, or pass that text in a file.')
            exit 1
        }
    }

    # PowerShell holds a table back to measure it, and exit would lose it. So the command leaves by break.
    $text, $exits = $__command, @($tree.FindAll({ $args[0] -is [Management.Automation.Language.ExitStatementAst] }, $false))
    [Array]::Reverse($exits)
    $from = $text.Length
    foreach ($exit in $exits) {
        if ($exit.Extent.EndOffset -gt $from) { continue }
        $from = $exit.Extent.StartOffset
        $code = if ($exit.Pipeline) { $exit.Pipeline.Extent.Text } else { 0 }
        $text = $text.Substring(0, $from) + "__exit ($code)" + $text.Substring($exit.Extent.EndOffset)
    }
    if (-not $tree.EndBlock.Unnamed) { return $text, $null }
    "$text`n`n`$__succeeded = `$?", @($tree.EndBlock.Statements)[-1].Extent
}

function __exit($code) {
    $global:__code = [int]($code -as [int])
    break __command
}

$__code = $__succeeded = $null
:__command do { . ([scriptblock]::Create($__command)) } while ($false)

# The status is that of the last statement: a program's own code, or 1 for a cmdlet. -Command alone gives 1 for both.
$host.SetShouldExit((& {
    Microsoft.PowerShell.Core\Set-StrictMode -Off
    if ($null -ne $__code) { return $__code }
    if ($__succeeded) { return 0 }
    # Windows PowerShell takes a program's redirected stderr for a failure.
    if ($null -eq $__succeeded -or $Error[0].FullyQualifiedErrorId -like 'NativeCommandError*') { return [int]$LASTEXITCODE }
    $line, $column = $Error[0].InvocationInfo.ScriptLineNumber, $Error[0].InvocationInfo.OffsetInLine
    $cmdletFailed = -not $Error[0].InvocationInfo.ScriptName -and ($line -gt $__lastStatement.StartLineNumber -or
        $line -eq $__lastStatement.StartLineNumber -and $column -ge $__lastStatement.StartColumnNumber)
    if ($LASTEXITCODE -and -not $cmdletFailed) { $LASTEXITCODE } else { 1 }
}))
