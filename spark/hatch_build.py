"""Builds the Go binary into the wheel, for the platform that GOOS and GOARCH name."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# A static binary needs no C library. Go 1.26 needs macOS 12.
PLATFORMS = {
    "linux/amd64": "manylinux_2_17_x86_64.manylinux2014_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.manylinux2014_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
}
LICENCE_NAMES = ("LICENSE", "LICENCE", "COPYING", "NOTICE")


class GoBinary(BuildHookInterface):  # type: ignore[type-arg]  # its parameters differ among releases
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.checkout = Path(self.root).resolve().parent
        system, architecture, suffix, goroot = self.go("env", "GOOS", "GOARCH", "GOEXE", "GOROOT")
        platform = PLATFORMS.get(f"{system}/{architecture}")
        if platform is None:
            raise ValueError(f"there is no wheel for {system}/{architecture}, only for {', '.join(PLATFORMS)}")
        self.scratch = tempfile.TemporaryDirectory()
        binary = Path(self.scratch.name, f"hfile{suffix}")
        self.go("build", "-ldflags=-s -w", "-o", str(binary), "./cmd/hfile")
        build_data["tag"] = f"py3-none-{platform}"
        build_data["pure_python"] = False
        build_data["force_include"][str(binary)] = f"hfile_spark/bin/{binary.name}"
        build_data["extra_metadata"].update(self.licences(Path(goroot)))

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

    def licences(self, goroot: Path) -> dict[str, str]:
        """Those of this project, of Go, and of each module that the binary links."""
        modules = self.go("list", "-deps", "-f", "{{with .Module}}{{.Path}} {{.Dir}}{{end}}", "./cmd/hfile")
        folders = dict(line.split(" ", 1) for line in modules if line) | {"go": str(goroot)}
        return {
            str(file): f"licenses/{module}/{file.name}"
            for module, folder in folders.items()
            for file in Path(folder).iterdir()
            if file.is_file() and file.name.upper().startswith(LICENCE_NAMES)
        }

    def go(self, *args: str) -> list[str]:
        environment = os.environ | {"CGO_ENABLED": "0"}
        return subprocess.check_output(["go", *args], cwd=self.checkout, env=environment, text=True).splitlines()
