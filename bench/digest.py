"""Count how often `text` shows the cause of a real failing build or test run.

Each seed writes other projects, with the failure early, in the middle and late. Each run is recorded once, and
played back through the helper with its streams apart and merged. It needs pytest, go, cargo, tsc, gcc and mvn on PATH.
"""

import argparse
import random
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from shellhelper import Shell

MAX_OUTPUT = 32768  # The default for a model's call.
PLACES = {"early": 0.08, "middle": 0.5, "late": 0.88}
WORDS = "error errors failure failed panic fatal exception parse cache user order retry token route index".split()  # noqa: SIM905
LOGS = [
    "ERROR request {} failed, will retry",
    "error: connection {} refused (expected)",
    "INFO served {}",
    "WARN slow {}",
]


@dataclass
class Project:
    files: dict[str, str]
    command: str
    cause: list[str]  # The text must hold all of these: what went wrong, and where.


@dataclass
class Dice:
    """The choices that make one project."""

    random: random.Random
    place: float
    variant: int

    def names(self, count: int) -> tuple[list[str], str]:
        """Return names of tests or functions, in sorted order, and the one that is to fail."""
        names = [f"n{i:04}_" + "_".join(self.random.sample(WORDS, 3)) for i in range(count)]
        return names, names[int(count * (self.place + self.random.uniform(-0.04, 0.04)))]

    def fault(self, *faults: tuple[str, str]) -> tuple[str, str]:
        """Return some wrong code, and what the tool says about it."""
        return faults[self.variant % len(faults)]

    def log(self) -> str:
        return self.random.choice(LOGS).format(self.random.randrange(1000))

    def flag(self, *flags: str) -> str:
        return self.random.choice(flags)


def pytest(dice: Dice) -> Project:
    names, bad = dice.names(1200)
    code, said = dice.fault(
        ("assert sum([40, 1]) == 42", "assert 41 == 42"),
        ("{}['tenant']", "KeyError: 'tenant'"),
        ("import missing_plugin", "No module named 'missing_plugin'"),
        ("assert {'a': 1, 'b': 2} == {'a': 1, 'b': 3}", "{'b': 2} != {'b': 3}"),
        ("open('no.cfg')", "No such file or directory: 'no.cfg'"),
    )
    source = "import warnings\n"
    for i, name in enumerate(names):
        body = f"warnings.warn('{name} is old', DeprecationWarning)" if i % 5 == 0 else f"print({dice.log()!r})"
        source += f"def test_{name}():\n    {code if name == bad else body}\n"
    flags = dice.flag("-v", "-v -s", "-v --color=yes", "-v -rA", "-v --tb=short")
    return Project({"test_app.py": source}, f"pytest {flags}", [bad, said])


def go_test(dice: Dice) -> Project:
    names, bad = dice.names(900)
    code, said = dice.fault(
        ('t.Errorf("total = %d, want %d", 41, 42)', "total = 41, want 42"),
        ('t.Run("sub", func(t *testing.T) { t.Fatal("the queue is empty") })', "the queue is empty"),
        ("var m map[int]int; m[1] = 1", "assignment to entry in nil map"),
        ('t.Error("rows differ:\\n a\\n-b\\n+c\\n d")', "rows differ"),
        ('t.Parallel(); t.Errorf("status is %d", 503)', "status is 503"),
    )
    files = {"go.mod": "module app\ngo 1.21\n"}
    for i, name in enumerate(names):
        path = f"p{i // 300}/app_test.go"
        body = code if name == bad else f't.Log("{dice.log()}")' if i % 3 == 0 else ""
        files[path] = (
            files.get(path, 'package app\nimport "testing"\n') + f"func Test_{name}(t *testing.T) {{ {body} }}\n"
        )
    return Project(files, "go test -v -vet=off ./...", [bad, said])


CARGO = '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n'


def cargo_build(dice: Dice) -> Project:
    names, bad = dice.names(400)
    code, said = dice.fault(
        ("let kept = String::new(); drop(kept); drop(kept);", "use of moved value: `kept`"),
        ('let _n: u8 = "seven";', "expected `u8`, found `&str`"),
        ("let once = 1; once = 2; drop(once);", "cannot assign twice to immutable variable"),
        ("1u8.frobnicate();", "no method named `frobnicate`"),
    )
    bodies = [code if name == bad else f"let mut {dice.random.choice(WORDS)} = 1;" for name in names]
    source = "".join(f"pub fn {name}() {{\n    {body}\n}}\n" for name, body in zip(names, bodies, strict=True))
    command = "cargo build --offline " + dice.flag("", "--color=always")
    return Project({"Cargo.toml": CARGO, "src/lib.rs": source}, command, [said, f"lib.rs:{3 * names.index(bad) + 2}:"])


def cargo_test(dice: Dice) -> Project:
    names, bad = dice.names(1000)
    code, said = dice.fault(
        ("assert_eq!(40 + 1, 42);", "left: 41"),
        ('"x".parse::<u8>().unwrap();', "InvalidDigit"),
        ("let v: Vec<u8> = vec![]; let _ = v[3];", "index out of bounds"),
    )
    source = ""
    for i, name in enumerate(names):
        body = code if name == bad else f'let error = 1; println!("{dice.log()}");' if i % 6 == 0 else ""
        source += f"#[test]\nfn {name}() {{ {body} }}\n"
    command = "cargo test --offline --lib -- " + dice.flag("", "--nocapture", "--nocapture --test-threads=1")
    return Project({"Cargo.toml": CARGO, "src/lib.rs": source}, command, [bad, said])


def tsc(dice: Dice) -> Project:
    """tsc has no warnings, so the noise is its list of files, or errors of one other kind."""
    names, bad = dice.names(700)
    code, said = dice.fault(
        ('export const n: number = "seven";', "is not assignable to type 'number'"),
        ('export { gone } from "./gone";', "Cannot find module './gone'"),
        ("export const n = [1].sizes;", "Property 'sizes' does not exist"),
    )
    files = {f"src/{name}.ts": code if name == bad else "const unused = 1;\nexport {};\n" for name in names}
    files["tsconfig.json"] = '{"compilerOptions": {"noEmit": true, "types": []}}'
    flags = dice.flag("--listFiles", "--noUnusedLocals", "--noUnusedLocals --pretty")
    return Project(files, f"tsc {flags}", [bad, said])


def gcc(dice: Dice) -> Project:
    names, bad = dice.names(400)
    code, said = dice.fault(
        ("return missing_total;", "undeclared (first use in this function)"),
        ("struct { int a; } s; return s.b;", "has no member named"),
        ("return 1 1;", "before numeric constant"),
        ("int gone(void); return gone();", "undefined reference to `gone'"),
    )
    files = {"Makefile": "all: a b c d\n"}
    for i, name in enumerate(names):
        path = "abcd"[i // 100] + ".c"
        body = code if name == bad else f'int {dice.random.choice(WORDS)}; return puts("{dice.log()}");'
        start = "#include <stdio.h>\nint main(void) { return 0; }\n"
        files[path] = files.get(path, start) + f"int {name}(int error_code) {{\n  {body}\n}}\n"
    flags = dice.flag("", "-fdiagnostics-color=always")
    return Project(files, f"make -k CC=gcc CFLAGS='-Wall -Wextra {flags}'", [bad, said])


POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>app</groupId><artifactId>app</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency>
</dependencies><build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version></plugin>
</plugins></build></project>"""


def maven(dice: Dice) -> Project:
    names, bad = dice.names(250)
    code, said = dice.fault(
        ("org.junit.Assert.assertEquals(42, 41);", "expected:<42> but was:<41>"),
        ('throw new IllegalStateException("pool is closed");', "pool is closed"),
        ('Integer.parseInt("seven");', 'For input string: "seven"'),
    )
    files = {"pom.xml": POM}
    for i, name in enumerate(names):
        body = f'System.out.println("{dice.log()}");'
        if i % 20 == 0:
            body = 'new java.io.IOException("handled").printStackTrace();'
        test = f"@org.junit.Test public void runs() {{ {code if name == bad else body} }}"
        files[f"src/test/java/{name}Test.java"] = f"public class {name}Test {{ {test} }}"
    return Project(
        files, "mvn test -Dsurefire.runOrder=alphabetical " + dice.flag("-B", "-Dstyle.color=always"), [bad, said]
    )


TOOLS: list[Callable[[Dice], Project]] = [pytest, go_test, cargo_build, cargo_test, tsc, gcc, maven]


def record(project: Project, folder: Path) -> None:
    """Run the project, and keep each stream and the two together, in the order in which they came."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        for name, content in project.files.items():
            path = Path(work, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
        out, err, both = (shlex.quote(str(folder / name)) for name in ("stdout", "stderr", "merged"))
        script = f"{{ {project.command} 2>&1 >&3 | tee {err} >&4; }} 3>&1 | tee {out} >&4"
        ran = subprocess.run(["bash", "-o", "pipefail", "-c", f"exec 4>>{both}; {script}"], cwd=work, check=False)
    printed = re.sub(r"\x1b\[[\d;]*[mK]", "", (folder / "stdout").read_text() + (folder / "stderr").read_text())
    if ran.returncode == 0 or not all(part in printed for part in project.cause):
        raise SystemExit(f"{project.command} did not fail as planned. Its output is in {folder}.")


def measure(tool: Callable[[Dice], Project], seeds: list[int], recordings: Path, shell: Shell) -> tuple[int, int, int]:
    """Return how many playbacks were cut, how many of those show the cause, and the longest text."""
    cut = shown = longest = 0
    for seed in seeds:
        for i, (place, share) in enumerate(PLACES.items()):
            name = f"{tool.__name__}-{seed}-{place}"
            project, folder = tool(Dice(random.Random(name), share, len(PLACES) * seed + i)), recordings / name
            if not folder.exists():
                record(project, folder)
            for playback in ("cat stdout; cat stderr >&2", "cat merged"):
                result = shell.run(f"cd {shlex.quote(str(folder))}; {playback}; exit 1", max_output=MAX_OUTPUT)
                if not result.truncated:
                    continue
                missing = [part for part in project.cause if part not in result.text]
                cut, shown, longest = cut + 1, shown + (not missing), max(longest, len(result.text))
                if missing:
                    print(f"  {name} ({project.command}; {playback}) lacks {missing}")
    return cut, shown, longest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the recordings for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Shell() as shell:
        all_cut = all_shown = 0
        for tool in TOOLS:
            cut, shown, longest = measure(tool, options.seeds, (options.keep or Path(scratch)).resolve(), shell)
            print(f"{tool.__name__}: {shown} of {cut}, in at most {longest} characters", flush=True)
            all_cut, all_shown = all_cut + cut, all_shown + shown
    print(f"The cause is shown in {all_shown} of {all_cut} playbacks that were cut.")
    if not all_cut or all_shown < 0.9 * all_cut:
        raise SystemExit("That is under 90%.")


if __name__ == "__main__":
    main()
