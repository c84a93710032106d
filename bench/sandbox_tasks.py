"""Small real tasks, one for each tool. Each starts by removing what its last run built, and prints a fixed result."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Task:
    name: str
    program: str  # the task fails at once where this is missing
    command: str
    prints: str
    files: dict[str, str] = field(default_factory=dict)
    before: str = ""  # what the user did earlier, outside the sandbox
    folder: str = "."  # the workspace, from the project's folder
    quick: bool = False
    offline: str = ""  # the same task on what the user's own cache holds


SIX = "import six; print(six.__version__)"
PACKAGE = '{"name": "a", "version": "1.0.0", "type": "module", "dependencies": {%s}}'
IS_NUMBER = {"package.json": PACKAGE % '"is-number": "7.0.0"', "a.js": "import n from 'is-number'; console.log(n(7))"}
POETRY = """[project]
name = "a"
version = "1"
requires-python = ">=3.10"
dependencies = ["six==1.16.0"]
[tool.poetry]
package-mode = false
"""
GO = {
    "go.mod": "module a\n\ngo 1.21\n\nrequire github.com/mitchellh/go-wordwrap v1.0.1\n",
    "a.go": """package main
import "github.com/mitchellh/go-wordwrap"
func main() { println(wordwrap.WrapString("42", 9)) }""",
}
CARGO = {
    "Cargo.toml": '[package]\nname = "a"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\nitoa = "=1.0.11"\n',
    "src/main.rs": 'fn main() { println!("{}", itoa::Buffer::new().format(42)); }',
}
JAVA = {
    "src/main/java/A.java": """public class A {
  public static void main(String[] args) throws Exception {
    System.out.println(java.io.File.createTempFile("made", null).delete());
  }
  org.hamcrest.Matcher<A> unused;
}"""
}
POM = """<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>
<properties><maven.compiler.release>17</maven.compiler.release></properties>
<dependencies><dependency><groupId>org.hamcrest</groupId><artifactId>hamcrest</artifactId><version>2.2</version>
</dependency></dependencies></project>"""
GRADLE = {
    "settings.gradle": "rootProject.name = 'a'",
    "build.gradle": "plugins { id 'java' }\nrepositories { mavenCentral() }\n"
    "dependencies { implementation 'org.hamcrest:hamcrest:2.2' }",
}
MAVEN_BUILD = "rm -rf target && mvn -q {} compile >&2 && java -cp target/classes A"
GRADLE_BUILD = "rm -rf build && gradle -q --no-daemon {} classes >&2 && java -cp build/classes/java/main A"
SORT = """pragma cache_size = 10;
create table t as with recursive n(i) as (select 1 union all select i + 1 from n limit 200000)
  select hex(i * 7919 % 100000) || hex(zeroblob(20)) as x from n;
select count(*) from (select x from t group by x);
create index by_x on t(x);"""
POSTGRES = """rm -rf db && initdb --no-sync db >&2 && pg_ctl -w -D db -l log -o "-F -h '' -k /tmp -p $PORT" start >&2
psql -h /tmp -p $PORT -At -c 'select 6 * 7' postgres; pg_ctl -w -D db stop >&2"""
BROWSER = (
    "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --dump-dom page.html | grep -o '<p>[0-9]*</p>'"
)
REPOSITORY = "git init -q && mkdir sub && touch sub/f && git add . && git commit -qm first"
COMMIT = "date +%N >>f && git add f && git commit -qm next {} && git log -1 --format={}"
SIGNING = (
    f"{REPOSITORY} && ssh-keygen -q -t ed25519 -N '' -f {{key}} && git config gpg.format ssh"
    ' && git config user.signingKey {key} && echo "a@example.com $(cat {key}.pub)" >~/.ssh/allowed_signers'
    " && git config gpg.ssh.allowedSignersFile ~/.ssh/allowed_signers"
)


def git(
    name: str, before: str, folder: str = ".", command: str = COMMIT.format("", "%s"), prints: str = "next"
) -> Task:
    return Task(f"git, {name}", "git", command, prints, before=before, folder=folder, quick=True)


TASKS = [
    Task(
        "pip", "pip", f"rm -rf lib && pip install -q -t lib six==1.16.0 && PYTHONPATH=lib python -c '{SIX}'", "1.16.0"
    ),
    Task(
        "uv", "uv", f"rm -rf .venv && uv venv -q && uv pip install -q six==1.16.0 && uv run python -c '{SIX}'", "1.16.0"
    ),
    Task(
        "poetry", "poetry", f"poetry install -q && poetry run python -c '{SIX}'", "1.16.0", {"pyproject.toml": POETRY}
    ),
    Task(
        "pytest",
        "pytest",
        "pytest -q | grep -o '1 passed'",
        "1 passed",
        {"test_a.py": "def test_a(tmp_path):\n    assert (tmp_path / 'a').write_text('a') == 1\n"},
    ),
    Task("npm", "npm", "rm -rf node_modules && npm install -s && node a.js", "true", IS_NUMBER, quick=True),
    Task("pnpm", "pnpm", "rm -rf node_modules && pnpm install -s && node a.js", "true", IS_NUMBER),
    Task(
        "vite",
        "npm",
        "rm -rf node_modules dist && npm install -s && npx vite build >&2 && node dist/assets/*.js",
        "42",
        {
            "package.json": PACKAGE % '"vite": "8.3.4"',
            "index.html": '<script type="module" src="a.js"></script>',
            "vite.config.js": "export default {build: {modulePreload: false}}",
            "a.js": "console.log(6 * 7)",
        },
    ),
    Task("Go", "go", "go mod tidy && go run . 2>&1", "42", GO, quick=True, offline="go list -deps >&2 && echo 42"),
    Task(
        "cargo",
        "cargo",
        "rm -rf target && cargo run -q",
        "42",
        CARGO,
        offline="rm -rf target && cargo run -q --offline",
    ),
    Task("Maven", "mvn", MAVEN_BUILD.format(""), "true", JAVA | {"pom.xml": POM}, offline=MAVEN_BUILD.format("-o")),
    Task("Gradle", "gradle", GRADLE_BUILD.format(""), "true", JAVA | GRADLE, offline=GRADLE_BUILD.format("--offline")),
    Task(
        "make with gcc",
        "gcc",
        "make -sB CC=gcc a && ./a",
        "42",
        {"a.c": '#include <stdio.h>\nint main(void) { printf("%d\\n", 6 * 7); }'},
        quick=True,
    ),
    Task(
        "SQLite, a large sort", "sqlite3", "rm -f db && sqlite3 db <sort.sql", "100000", {"sort.sql": SORT}, quick=True
    ),
    Task("PostgreSQL on a local socket", "initdb", POSTGRES, "42"),
    Task(
        "headless Chromium",
        "chromium",
        BROWSER,
        "<p>42</p>",
        {"page.html": "<script>document.write(`<p>${6 * 7}`)</script>"},
    ),
    git("commit", REPOSITORY),
    git("signed commit", SIGNING.format(key="~/signing-key"), command=COMMIT.format("-S", "%G?"), prints="G"),
    git("worktree", f"{REPOSITORY} && git worktree add -q tree", "tree"),
    git(
        "submodule",
        "git init -q lib && git -C lib commit -q --allow-empty -m first && git init -q app && cd app"
        " && git -c protocol.file.allow=always submodule -q add ../lib",
        "app/lib",
    ),
    git("subfolder", REPOSITORY, "sub"),
    git(
        "hooks",
        f"{REPOSITORY} && echo 'echo hooked >$1' >.git/hooks/commit-msg && chmod +x .git/hooks/commit-msg",
        prints="hooked",
    ),
]
