"""Builds the static binary into the wheel. GOOS and GOARCH choose another platform."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The binary needs no C library, so one Linux wheel serves glibc and musl. Go 1.26 needs macOS 12.
PLATFORMS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}

NOTICES = "THIRD_PARTY_NOTICES.txt"
LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice|patents)([-_]\w+)?(\.(md|txt))?", re.I)


def licence_files(folder: Path) -> set[Path]:
    return {path for path in folder.iterdir() if LICENCE_FILE.fullmatch(path.name) and path.is_file()}


class BinaryHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not shutil.which("go"):
            raise SystemExit(
                "Building shellhelper from source needs Go 1.26 or later, and there is no go on PATH. "
                "Install Go (https://go.dev/dl/), or install a shellhelper wheel, which needs none."
            )
        target = "/".join(self._go("env", "GOOS", "GOARCH").split())
        if target not in PLATFORMS:
            raise SystemExit(f"shellhelper does not support {target}. It runs on {', '.join(PLATFORMS)}.")
        self._scratch = tempfile.TemporaryDirectory()
        system = target.split("/")[0]
        binaries = {"shellhelper.exe" if system == "windows" else "shellhelper": system}
        if system != "linux":
            binaries["shellhelper-linux"] = "linux"  # This is the one that install=True sends to a container.
        folder = Path(self.root, "python", "shellhelper", "_bin") if version == "editable" else Path(self._scratch.name)
        for name, goos in binaries.items():
            flags = ("-trimpath", "-buildvcs=false", "-ldflags=-s -w")
            self._go("build", *flags, "-o", str(folder / name), "./cmd/shellhelper", GOOS=goos)
        (folder / NOTICES).write_bytes(self._notices(binaries.values()))
        if version != "editable":
            build_data["force_include"] |= {str(path): f"shellhelper/_bin/{path.name}" for path in folder.iterdir()}
        build_data.update(tag=f"py3-none-{PLATFORMS[target]}", pure_python=False)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()

    def _notices(self, systems: Iterable[str]) -> bytes:
        """The licence files of Go, and of each module that the binary links on one of these systems."""
        row = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}|{{.Dir}}|{{$.Dir}}{{end}}{{end}}"
        files: dict[str, set[Path]] = {}
        for goos in systems:
            for line in self._go("list", "-deps", "-f", row, "./cmd/shellhelper", GOOS=goos).splitlines():
                module, top, package = line.split("|")
                # A package may have a licence of its own, beside its module's.
                folders = [folder for folder in (Path(package), *Path(package).parents) if folder.is_relative_to(top)]
                files.setdefault(module, set()).update(*map(licence_files, folders))
        release, root = self._go("env", "GOVERSION", "GOROOT").splitlines()
        # Some distributions move Go's licence out of GOROOT. The Go project's own modules have the same text.
        same = next(found for module, found in files.items() if module.startswith("golang.org/x/sys "))
        files[f"Go {release}"] = licence_files(Path(root)) or same
        text = b"The shellhelper binary holds code from these projects, under these terms.\n"
        for module, found in sorted(files.items()):
            if not found:
                raise SystemExit(f"The binary links {module}, which has no licence file to pass on.")
            for path in sorted(found):
                text += f"\n==== {module}: {path.name} ====\n\n".encode() + path.read_bytes()
        return text

    def _go(self, *args: str, **env: str) -> str:
        env = os.environ | env | {"CGO_ENABLED": "0"}
        return subprocess.check_output(["go", *args], cwd=self.root, env=env, text=True)
