"""The project's checks. `make test` runs the default ones; docs/contributing.md lists the others."""

import os
import re
import shutil
import zipfile
from pathlib import Path

import nox

nox.options.default_venv_backend = "uv|virtualenv"
nox.options.reuse_venv = "yes"
# Without cached bytecode, each test process would compile the frameworks again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

GOLANGCI_LINT = "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0"
HOSTS = ["@openai/codex@0.177.3", "@google/gemini-cli@0.72.0"]
QUICK_FEATURES = ["arguments.feature", "commands.feature"]
QUICK_PYTHON_TESTS = ["python/tests/test_calls.py", "python/tests/test_sessions.py"]
SYSTEMS = ["linux", "darwin", "windows"]
PLATFORMS = [{"GOOS": system, "GOARCH": cpu} for system in SYSTEMS for cpu in ("amd64", "arm64")]
FUZZ_TARGETS = {
    "./rpc": "FuzzLines",
    "./validate": "FuzzValidator",
    "./internal/explain": "FuzzClean",
    "./internal/script": "FuzzState",
    "./internal/digest": "FuzzDigest",
    "./internal/stack": "FuzzStack",
    "./internal/secret": "FuzzFilter",
    "./internal/keeper": "FuzzReports",
    "./internal/screen": "FuzzScreen",
}
# With the wheels' flags everywhere, Go compiles a package once for all sessions.
AS_RELEASED = {"CGO_ENABLED": "0", "GOFLAGS": "-trimpath"}
LEAST_COVERAGE = 97
WINDOWS_MODULE = "*/shellhelper/_windows.py"
COVER = ("-cover", "-coverpkg=./...")
UNIT_TESTS = ("test", "-vet=off", "-p=4")
# Run in its own folder, go test shows what was skipped and the count of scenarios.
SCENARIOS = ("test", "-C", "features", "-vet=off", "-timeout=30m")
# Most tests wait on a process, so more workers than cores still save time.
SIDE_BY_SIDE = ("-n=4", "--dist=worksteal")
CONCURRENT = re.compile(r"^\s*go \w|\.Go\(|AfterFunc\(|sync\.(RW)?Mutex", re.MULTILINE)
BUILD = Path("build").absolute()
PYTHON_COVERAGE = {"COVERAGE_FILE": str(BUILD / "coverage" / "python" / "data")}


def install(session: nox.Session, group: str) -> None:
    session.install(*nox.project.dependency_groups(nox.project.load_toml(), group))


def go(session: nox.Session, *args: str, **env: str) -> None:
    cgo = {"CGO_ENABLED": "1"} if "-race" in args else {}
    session.run("go", *args, env=AS_RELEASED | cgo | env, external=True)


def output(session: nox.Session, *command: str) -> str:
    return str(session.run(*command, external=True, silent=True, stderr=None))


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def binary(session: nox.Session, name: str = "shellhelper", *flags: str) -> dict[str, str]:
    """Builds the helper, and returns the variable that makes tests and clients use it."""
    path = str(BUILD / name)
    go(session, "build", *flags, "-o", path, "./cmd/shellhelper")
    return {"SHELLHELPER_BINARY": path}


def unit_packages(session: nox.Session) -> list[str]:
    folders = output(session, "go", "list", "-f", "{{if or .TestGoFiles .XTestGoFiles}}{{.Dir}}{{end}}", "./...")
    return [f"./{os.path.relpath(folder)}" for folder in folders.splitlines() if Path(folder).name != "features"]


def is_concurrent(package: str) -> bool:
    sources = (file for file in Path(package).glob("*.go") if not file.name.endswith("_test.go"))
    return any(CONCURRENT.search(file.read_text("utf-8")) for file in sources)


def ruff_and_gofmt(session: nox.Session) -> None:
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    folders = output(session, "go", "list", "-f", "{{.Dir}}", "./...").splitlines()
    if unformatted := output(session, "gofmt", "-l", *folders):
        session.error(f"gofmt would change:\n{unformatted}")


@nox.session
def lint(session: nox.Session) -> None:
    """Run gofmt, golangci-lint, which includes go vet, and ruff."""
    install(session, "lint")
    ruff_and_gofmt(session)
    go(session, "mod", "tidy", "-diff")
    go(session, "install", GOLANGCI_LINT, GOBIN=session.bin)
    for system in ("linux", "windows"):
        session.run("golangci-lint", "run", env=AS_RELEASED | {"GOOS": system})


@nox.session
def type_check(session: nox.Session) -> None:
    """Run mypy --strict on the Python source."""
    install(session, "types")
    session.run("mypy")
    # In one cache, each platform's run would discard the other's work.
    session.run("mypy", "--platform=win32", "--cache-dir=.mypy_cache/win32", "python/shellhelper")


@nox.session(python=False)
def go_tests(session: nox.Session) -> None:
    """Run the Go unit tests, with short sweeps. Then run those of concurrent packages under the race detector."""
    packages = unit_packages(session)
    counts = emptied(BUILD / "coverage" / "unit")
    go(session, *UNIT_TESTS, "-short", "-count=1", *COVER, *packages, "-args", f"-test.gocoverdir={counts}")
    # The detector watches coverage's counters too, so the two together take many times as long as both apart.
    go(session, *UNIT_TESTS, "-short", "-race", *filter(is_concurrent, packages))


@nox.session(python=False)
def features(session: nox.Session) -> None:
    """Run the scenarios on a binary that counts coverage."""
    counts = str(emptied(BUILD / "coverage" / "features"))
    go(session, *SCENARIOS, *session.posargs, SHELLHELPER_COVERDIR=counts, **binary(session, "covered", *COVER))


@nox.session
def python_tests(session: nox.Session) -> None:
    """Test the Python package on the real binary and the real frameworks."""
    install(session, "test")
    emptied(BUILD / "coverage" / "python")
    helper = binary(session, "covered", *COVER) | {"GOCOVERDIR": str(emptied(BUILD / "coverage" / "clients"))}
    session.run("coverage", "run", "-m", "pytest", *SIDE_BY_SIDE, *session.posargs, env=helper | PYTHON_COVERAGE)
    session.run("coverage", "combine", "--quiet", env=PYTHON_COVERAGE)


@nox.session
def coverage_report(session: nox.Session) -> None:
    """Fail if the sessions above covered under 97% of Go's statements, or of Python's."""
    install(session, "coverage")
    # The windows session holds that module to the same mark.
    session.run("coverage", "report", f"--omit={WINDOWS_MODULE}", f"--fail-under={LEAST_COVERAGE}", env=PYTHON_COVERAGE)
    profile = BUILD / "coverage" / "go.txt"
    counts = ",".join(f"build/coverage/{name}" for name in ("unit", "features", "clients"))
    go(session, "tool", "covdata", "textfmt", f"-i={counts}", f"-o={profile}")
    blocks = [line.split() for line in profile.read_text().splitlines()[1:]]
    covered = 100 * sum(int(size) for _, size, runs in blocks if int(runs)) / sum(int(size) for _, size, _ in blocks)
    session.log(f"Go coverage is {covered:.1f}%. To see it: go tool cover -html {profile}")
    if covered < LEAST_COVERAGE:
        session.error(f"That is under {LEAST_COVERAGE}%.")


@nox.session(default=False)
def quick(session: nox.Session) -> None:
    """Run the fast checks, the short unit tests, and a slice of the scenarios and of the Python tests."""
    install(session, "quick")
    ruff_and_gofmt(session)
    go(session, "vet", "./...")
    go(session, *UNIT_TESTS, "-short", *unit_packages(session))
    helper = binary(session)
    go(session, *SCENARIOS, f"-features={','.join(QUICK_FEATURES)}", **helper)
    session.run("pytest", "-q", *QUICK_PYTHON_TESTS, env=helper)


@nox.session(default=False)
def extra(session: nox.Session) -> None:
    """Run the heavy tests, and those that need other programs. A program that is missing fails its tests."""
    install(session, "test")
    helper = binary(session)
    go(session, *UNIT_TESTS, "-count=1", *unit_packages(session))
    go(session, *SCENARIOS, "-extra", **helper)
    session.run("pytest", "--extra", *SIDE_BY_SIDE, env=helper)


@nox.session(default=False, python=False)
def races(session: nox.Session) -> None:
    """Run the engine's model test in full, and the scenarios, with the race detector."""
    go(session, *UNIT_TESTS, "-count=1", "-race", "./internal/engine")
    go(session, *SCENARIOS, *session.posargs, **binary(session, "raced", "-race"))


@nox.session(default=False)
def shells(session: nox.Session) -> None:
    """Run the differential tests on zsh, and those and the tests of saved state on bash 4.4. Needs micromamba."""
    install(session, "pytest")
    helper, old = binary(session), Path(".tools/bash-4.4").absolute()
    differential = ("pytest", "python/tests/test_differential.py")
    session.run(*differential, env=helper | {"SHELLHELPER_TEST_SHELLS": "zsh"})
    if not (old / "bin" / "bash").exists():
        create = ("micromamba", "create", "--yes", "--quiet", "--override-channels", "--channel=conda-forge")
        session.run(*create, f"--prefix={old}", "bash=4.4", external=True)
    # Only bash goes on PATH, and none of the programs that came with it.
    (emptied(BUILD / "old-bash") / "bash").symlink_to(old / "bin" / "bash")
    helper["PATH"] = f"{BUILD / 'old-bash'}{os.pathsep}{os.environ['PATH']}"
    go(session, *UNIT_TESTS, "-count=1", "./internal/script", **helper)
    go(session, *SCENARIOS, "-features=state.feature,persistent.feature", **helper)
    session.run(*differential, env=helper | {"SHELLHELPER_TEST_SHELLS": "bash"})


@nox.session(default=False, python=False)
def platforms(session: nox.Session) -> None:
    """Vet the code and the tests for each platform."""
    for platform in PLATFORMS:
        go(session, "vet", "./...", **platform)


@nox.session(default=False)
def compatibility(session: nox.Session) -> None:
    """Check that each release's documented programs and stored files work with today's code."""
    install(session, "test")
    session.run("pytest", "python/tests/optional/test_compatibility.py", *session.posargs, env=binary(session))


@nox.session(default=False, python=False)
def fuzz(session: nox.Session) -> None:
    """Run each fuzz target for three minutes, or for the time given, as in: nox -s fuzz -- 30s"""
    [duration] = session.posargs or ["3m"]
    for package, target in FUZZ_TARGETS.items():
        go(session, "test", package, "-run=^$", f"-fuzz={target}", f"-fuzztime={duration}", "-fuzzminimizetime=2s")


@nox.session(default=False)
def soak(session: nox.Session) -> None:
    """Make 20,000 mixed calls and check that nothing is left. Then test the engine against its model for long."""
    install(session, "pytest")
    session.run("pytest", "-s", "python/tests/optional/test_soak.py", env=binary(session))
    go(session, "test", "-race", "./internal/engine", "-run=TestModel", "-timeout=30m", "-model-steps=6000")


@nox.session(default=False)
def remote(session: nox.Session) -> None:
    """Test launchers on a real container and a real sshd. Needs root, podman, runc, busybox and OpenSSH."""
    install(session, "pytest")
    session.run("pytest", "python/tests/optional/test_remote.py", env=binary(session))


@nox.session(default=False)
def conformance(session: nox.Session) -> None:
    """Run the test suites of Deep Agents, Inspect and Pydantic AI on our adapters. As root, it needs setpriv."""
    install(session, "conformance")
    session.run("pytest", "python/tests/optional/test_conformance.py", *session.posargs, env=binary(session))


@nox.session(default=False)
def windows(session: nox.Session) -> None:
    """Install the Windows wheel under Wine, and test it on PowerShell 7. Needs Debian on amd64, and micromamba."""
    session.install("hatchling")
    folder, tests = emptied(BUILD / "windows"), Path("python/tests/windows").absolute()
    session.run("hatchling", "build", "--target=wheel", f"--directory={folder}", env={"GOOS": "windows"})
    [wheel] = folder.iterdir()

    def python(*args: str, program: str = "venv/Scripts/python.exe") -> None:
        session.run("python", tests / "wine.py", program, *args)

    with session.chdir(folder):
        python("-m", "venv", "--system-site-packages", "--without-pip", "venv", program="python")
        python("-m", "pip", "install", "--quiet", "--no-index", "--no-compile", wheel.name)
    tools = nox.project.dependency_groups(nox.project.load_toml(), "windows")
    session.install(f"--target={folder}/venv/Lib/site-packages", *tools)
    (folder / ".coveragerc").write_text(f"[run]\ninclude = {WINDOWS_MODULE}\npatch = subprocess\ncore = sysmon\n")
    with session.chdir(folder):
        python("-m", "coverage", "run", "-m", "pytest", os.path.relpath(tests), *session.posargs)
        python("-m", "coverage", "combine", "--quiet")
        python("-m", "coverage", "report", "--show-missing", f"--fail-under={0 if session.posargs else LEAST_COVERAGE}")


@nox.session(default=False)
def sandbox(session: nox.Session) -> None:
    """Do real tasks outside and inside the sandbox. Needs root, and unless given `quick` micromamba and Chromium."""
    env = binary(session) | {"PYTHONPATH": "python"}
    if session.posargs != ["quick"]:
        tools = Path("/var/tmp/shellhelper-tools")  # An ordinary user must be able to reach them.
        if not tools.exists():
            packages = ["python=3.12", "pip", "uv", "poetry", "pytest", "pnpm", "maven", "gradle", "rust"]
            session.run("micromamba", "create", "-y", "-q", "-p", tools, "-c", "conda-forge", *packages, external=True)
        env["SANDBOX_TOOLS"] = str(tools / "bin")
    session.run("python", "-m", "bench.sandbox", *session.posargs, env=env)


@nox.session(default=False)
def ray(session: nox.Session) -> None:
    """Run many agents on a local Ray cluster, and kill some. A network namespace keeps Ray to loopback."""
    install(session, "ray")
    test = ("python", "-m", "pytest", "python/tests/optional/test_ray.py")
    session.run("unshare", "--map-root-user", "--net", *test, env=binary(session), external=True)


@nox.session(default=False)
def hosts(session: nox.Session) -> None:
    """Be the only shell of Codex CLI and Gemini CLI, with a scripted model. Needs Node 20 and user namespaces."""
    install(session, "pytest")
    flags = ("--prefix=.tools/hosts", "--no-save", "--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund")
    session.run("npm", "install", *flags, *HOSTS, external=True)
    session.run("pytest", "python/tests/optional/test_hosts.py", *session.posargs, env=binary(session))


@nox.session(default=False)
def dist(session: nox.Session) -> None:
    """Put the sdist, and each platform's wheel and plain binary, in dist/."""
    session.install("hatchling")
    folder = emptied(Path("dist"))
    session.run("hatchling", "build", "--target=sdist")
    for platform in PLATFORMS:
        earlier = set(folder.iterdir())
        session.run("hatchling", "build", "--target=wheel", env=platform)
        [wheel] = set(folder.iterdir()) - earlier
        suffix = ".exe" if platform["GOOS"] == "windows" else ""
        plain = folder / "shellhelper-{GOOS}-{GOARCH}{}".format(suffix, **platform)
        with zipfile.ZipFile(wheel) as archive:
            plain.write_bytes(archive.read(f"shellhelper/_bin/shellhelper{suffix}"))
            notices = archive.read("shellhelper/_bin/THIRD_PARTY_NOTICES.txt")
        plain.with_suffix(".THIRD_PARTY_NOTICES.txt").write_bytes(notices)
        plain.chmod(0o755)


@nox.session(default=False, requires=["dist"])
def packages(session: nox.Session) -> None:
    """Install what is in dist/, and this repository by its git URL, as a user would."""
    install(session, "pytest")
    session.install("uv")
    session.run("pytest", "-v", "python/tests/optional/test_packages.py", env=binary(session))


@nox.session(default=False)
def bench(session: nox.Session) -> None:
    """Compare speed and behaviour with other tools. docs/benchmark.md names the parts, as in: nox -s bench -- speed

    `nox -s bench -- digest` counts how often the text of cut output shows the cause of a failure.
    """
    install(session, "bench")
    session.install("--reinstall" if session.venv_backend == "uv" else "--force-reinstall", ".")
    if session.posargs == ["digest"]:
        session.run("python", "bench/digest.py", "5", "6", "7")
    else:
        session.run("python", "-m", "bench", *session.posargs)
