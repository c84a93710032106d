"""Runs a Windows program under Wine, with Windows CPython and PowerShell 7 on its PATH.

    python wine.py PROGRAM [ARG...]

The first run unpacks all three into the user's cache, and installs nothing on the system. It needs
Debian on amd64, and micromamba.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "shellhelper" / "wine-10"
ROOT, PREFIX = HOME / "root", HOME / "prefix"
PROGRAMS, LIBRARIES = ROOT / "usr/lib/wine", ROOT / "usr/lib/x86_64-linux-gnu"
CONDA = PREFIX / "drive_c" / "conda"
# Debian 12's Wine lacks a library that every Go program needs. Debian 13's needs that release's libc.
SUITE = "trixie"
DEBS = ["wine", "wine64", "libwine", "libz-mingw-w64", "libc6", "libunwind8", "liblzma5", "libgcc-s1", "patchelf"]
CONDA_PACKAGES = ["python=3.12", "pip", "powershell=7.5"]
ENV = {
    "WINEPREFIX": str(PREFIX),
    "WINEDEBUG": "-all",
    "WINEPATH": r"C:\conda;C:\conda\Library\bin;C:\conda\Scripts;C:\conda\powershell",
    "LC_ALL": "C.UTF-8",
    "DISPLAY": "",
    "POWERSHELL_TELEMETRY_OPTOUT": "1",
}


def run(*command: str | Path, cwd: Path | None = None, **env: str) -> str:
    return subprocess.check_output(command, cwd=cwd, env=os.environ | ENV | env, text=True)


def download_wine(folder: Path) -> None:
    """Asks the mirror that this machine's apt uses, with a state of its own."""
    mirrors = run("apt-get", "indextargets", "--format=$(REPO_URI)", "Label: Debian").split()
    if not mirrors:
        sys.exit("apt knows no Debian mirror. Run apt-get update first.")
    (folder / "lists" / "partial").mkdir(parents=True)
    (folder / "status").touch()
    keys = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (folder / "sources.list").write_text(f"deb [signed-by={keys}] {mirrors[0]} {SUITE} main\n")
    options = {
        "Dir::Etc::SourceList": folder / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": folder / "lists",
        "Dir::State::status": folder / "status",
        "Dir::Cache": folder,
        "APT::Sandbox::User": "root",  # apt's own user may not enter root's cache.
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in options.items())]
    run(*apt, "update")
    run(*apt, "download", *DEBS, cwd=folder)


def unpack_wine(folder: Path) -> None:
    for deb in folder.glob("*.deb"):
        run("dpkg-deb", "--extract", deb, ROOT)
    loader = LIBRARIES / "ld-linux-x86-64.so.2"
    patchelf = (loader, "--library-path", LIBRARIES, ROOT / "usr/bin/patchelf")
    for program in ("wine64", "wineserver64"):
        run(*patchelf, "--set-interpreter", loader, "--force-rpath", "--set-rpath", LIBRARIES, PROGRAMS / program)
    server = PROGRAMS / "wineserver"
    server.write_text(server.read_text().replace("/usr/lib/wine", str(PROGRAMS)))
    (ROOT / "usr/share/wine/wine").symlink_to(".")
    # Installing libwine would make this copy, with the mark by which Wine knows its own libraries.
    zlib = (ROOT / "usr/x86_64-w64-mingw32/lib/zlib1.dll").read_bytes()
    marked = zlib[:64] + b"Wine builtin DLL".ljust(32, b"\0") + zlib[96:]
    (LIBRARIES / "wine/x86_64-windows/zlib1.dll").write_bytes(marked)


def make_prefix(folder: Path) -> None:
    # With these two libraries, wineboot would offer to download .NET and a browser.
    run(PROGRAMS / "wine64", "wineboot", "--init", WINEDLLOVERRIDES="mscoree,mshtml=")
    run(PROGRAMS / "wineserver", "--wait")
    where = (f"--root-prefix={folder}", f"--prefix={CONDA}", "--platform=win-64")
    run("micromamba", "create", "--yes", "--quiet", *where, "--override-channels", "-cconda-forge", *CONDA_PACKAGES)
    # micromamba puts pure Python packages where its own system would look for them.
    [packages] = CONDA.glob("lib/python*/site-packages")
    shutil.copytree(packages, CONDA / "Lib/site-packages", dirs_exist_ok=True)
    shutil.rmtree(CONDA / "lib")


def set_up() -> None:
    done, downloads = HOME / "done", HOME / "downloads"
    if done.exists():
        return
    if missing := [tool for tool in ("apt-get", "dpkg-deb", "micromamba") if not shutil.which(tool)]:
        sys.exit(f"Setting Wine up needs {' and '.join(missing)} on PATH.")
    shutil.rmtree(HOME, ignore_errors=True)
    download_wine(downloads)
    unpack_wine(downloads)
    make_prefix(downloads)
    shutil.rmtree(downloads)
    done.touch()


if __name__ == "__main__":
    set_up()
    os.execve(PROGRAMS / "wine64", [str(PROGRAMS / "wine64"), *sys.argv[1:]], os.environ | ENV)
