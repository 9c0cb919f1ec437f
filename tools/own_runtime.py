#!/usr/bin/env python3
"""own_runtime.py WHEEL EXPAT [RUNTIME]: gives the wheel the Expat and C++ runtime in those folders.

auditwheel leaves both to the system. A slim one has no Expat, and RHEL 8's runtime lacks C++20.
"""

import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def binaries_in(wheel: Path) -> list[Path]:
    return [one for one in wheel.rglob("*") if one.is_file() and one.read_bytes()[:4] == b"\x7fELF"]


def platform_tag(wheel: Path) -> str:
    """auditwheel would go by the C++ runtime's versions, although the wheel now has that."""
    needs = run("readelf", "--version-info", *binaries_in(wheel))
    newest = max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", needs)))
    return f"manylinux_2_{newest}_{platform.machine()}"


def add_copy(library: Path, users: list[Path], folder: Path) -> Path:
    copy = folder / library.name.replace("lib", "libedgeloam_", 1)
    shutil.copy(library, copy)
    run("strip", copy)
    run("patchelf", "--set-soname", copy.name, copy)
    for user in users:
        run("patchelf", "--replace-needed", library.name, copy.name, user)
    return copy


def add_runtime(wheel: Path, source: Path) -> None:
    folder = wheel / "edgeloam.libs"
    files = binaries_in(wheel)
    # Only for arithmetic. Exceptions must go through the unwinder that the C library uses.
    users = [one for one in files if "GCC_1" in run("readelf", "--version-info", one)]
    add_copy(source / "libgcc_s.so.1", users, folder)

    # PyTorch makes the system's copy global, and two that share their symbols crash.
    runtime = add_copy(source / "libstdc++.so.6", files, folder)
    listed = run("nm", "--dynamic", "--defined-only", runtime).splitlines()
    symbols = {line.split()[2].partition("@")[0] for line in listed if line.split()[1] != "A"}
    names = wheel.with_name("names")
    names.write_text("".join(f"{symbol} edgeloam_{symbol}\n" for symbol in sorted(symbols)))
    for file in [*files, runtime]:
        run("patchelf", "--rename-dynamic-symbols", names, file)
        way = "../" * len(file.parent.relative_to(wheel).parts) + folder.name
        paths = [run("patchelf", "--print-rpath", file).strip(), f"$ORIGIN/{way}"]
        run("patchelf", "--force-rpath", "--set-rpath", ":".join(filter(None, paths)), file)


def main() -> None:
    wheel, expat, *runtime = map(Path, sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        run(sys.executable, "-m", "wheel", "unpack", wheel, "--dest", scratch)
        (unpacked,) = Path(scratch).iterdir()
        add_copy(expat / "libexpat.so.1", binaries_in(unpacked), unpacked / "edgeloam.libs")
        if runtime:
            add_runtime(unpacked, runtime[0])
        run(sys.executable, "-m", "wheel", "pack", unpacked, "--dest-dir", wheel.parent)
        if runtime:
            tag = platform_tag(unpacked)
            run(sys.executable, "-m", "wheel", "tags", "--remove", "--platform-tag", tag, wheel)


if __name__ == "__main__":
    main()
