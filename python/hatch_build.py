"""Builds the static binary into the wheel. GOOS and GOARCH choose another platform."""

import os
import shutil
import subprocess
import tempfile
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
        for name, goos in binaries.items():
            binary = os.path.join(self._scratch.name, name)
            if version == "editable":
                binary = os.path.join(self.root, "python", "shellhelper", "_bin", name)
            else:
                build_data["force_include"][binary] = f"shellhelper/_bin/{name}"
            flags = ("-trimpath", "-buildvcs=false", "-ldflags=-s -w")
            self._go("build", *flags, "-o", binary, "./cmd/shellhelper", GOOS=goos)
        build_data.update(tag=f"py3-none-{PLATFORMS[target]}", pure_python=False)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()

    def _go(self, *args: str, **env: str) -> str:
        env = os.environ | env | {"CGO_ENABLED": "0"}
        return subprocess.check_output(["go", *args], cwd=self.root, env=env, text=True)
