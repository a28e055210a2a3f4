"""Runs clang-tidy in parallel, on only those files that have not passed in their present form."""

import hashlib
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

# The kernels are compiled once for each instruction set. This small file includes all that differs
# between them, so only it is checked in every form.
CHECKED_IN_EVERY_FORM = "probes.cpp"

# A batch that fails is checked again file by file, so it should not be large.
BATCH_FILES = 16

# Only the compiler that made them reads precompiled headers, and they would hide a missing include.
PRECOMPILED = re.compile(r"(-Xclang )?-include(-pch)? (-Xclang )?\S*cmake_pch\S*")

PRIVATE_PART = re.compile(r"^namespace \{$.*?^\}  // namespace$", re.MULTILINE | re.DOTALL)
DEFINED_NAME = re.compile(
    r"^(?!namespace|template)\w[^=({\n]*?[ *&](\w+)(?:\(| ?\{| =| :| final)", re.MULTILINE
)


class Unit(NamedTuple):
    file: Path
    flags: tuple[str, ...]  # without the compiler, the file names and the warnings


def sources_in(compiled: Path) -> list[Path]:
    """The file itself, or those that the build has joined in it."""
    if compiled.parent.name != "Unity":
        return [compiled]
    return [Path(name) for name in re.findall(r'#include "(.+)"', compiled.read_text())]


def read_database(database: Path, *more_flags: str) -> Iterator[Unit]:
    for entry in json.loads(database.read_text()):
        words = shlex.split(PRECOMPILED.sub("", entry["command"]))
        flags = [word for word in words[1 : words.index("-o")] if not word.startswith("-W")]
        for file in sources_in(Path(entry["file"])):
            yield Unit(file.resolve(), (*flags, *more_flags))


def read_units(build: Path) -> dict[Path, list[Unit]]:
    database = build / "compile_commands.json"
    if not database.exists():
        sys.exit(f"{database} does not exist; run `cmake --preset test` first")
    found = list(read_database(database))
    if (arm_database := build / "arm" / database.name).exists():
        found += read_database(arm_database, "--target=aarch64-linux-gnu")
    units: dict[Path, list[Unit]] = {}
    for unit in found:
        if unit.file not in units or unit.file.name == CHECKED_IN_EVERY_FORM:
            units.setdefault(unit.file, []).append(unit)
    return units


def private_names(source: str) -> set[str]:
    return {name for part in PRIVATE_PART.findall(source) for name in DEFINED_NAME.findall(part)}


def join_sources(sources: list[str]) -> str:
    """As one file, in which each private name that several define is numbered."""
    uses = Counter(name for source in sources for name in private_names(source))
    parts = []
    for number, source in enumerate(sources):
        for name in private_names(source):
            if uses[name] > 1:
                source = re.sub(rf"(?<![\w./:])(?<!->){name}\b", f"{name}{number}", source)
        parts.append(source)
    return "\n".join(parts)


class Tidy:
    def __init__(self, root: Path, build: Path, cache: Path) -> None:
        self.root = root
        self.build = build
        self.cache = cache
        self.config = root / ".clang-tidy"
        self.units = read_units(build)
        self.tool = subprocess.check_output(["clang-tidy", "--version"]) + self.config.read_bytes()
        self.stamps: dict[Unit, Path] = {}

    def add(self, file: Path, *flags: str) -> None:
        """A file that another build compiles."""
        self.units[file] = [Unit(file, flags)]

    def check(self, files: list[Path], jobs: int) -> bool:
        unbuilt = [file for file in files if file not in self.units]
        for file in unbuilt:
            print(f"{file}: no target of the build in {self.build} compiles this file")
        built = [unit for file in files for unit in self.units.get(file, [])]
        self.cache.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(jobs) as pool:
            self.stamps = dict(zip(built, pool.map(self.find_stamp, built), strict=True))
            changed = [unit for unit in built if not self.stamps[unit].exists()]
            print(f"clang-tidy: {len(changed)} of {len(built)} files to check", flush=True)
            results = list(pool.map(self.check_batch, self.batches(changed)))
        return all(results) and not unbuilt

    def find_stamp(self, unit: Unit) -> Path:
        """The file whose presence says that this input has passed, in whichever checkout."""
        file, flags = unit
        # Unlike plain -E, this keeps comments and macros, on which some checks depend.
        command = ["clang++", "-E", "-frewrite-includes", *flags, str(file)]
        text = subprocess.run(command, capture_output=True, check=False).stdout
        inputs = b"\0".join([self.tool, shlex.join(flags).encode(), file.read_bytes(), text])
        portable = inputs.replace(bytes(self.build), b"BUILD").replace(bytes(self.root), b"ROOT")
        return self.cache / hashlib.sha256(portable).hexdigest()

    def batches(self, units: list[Unit]) -> list[list[Unit]]:
        """Most of the time goes to the libraries' headers, so a folder's files share a run."""
        groups: dict[Unit, list[Unit]] = defaultdict(list)
        for unit in units:
            groups[Unit(unit.file.parent, unit.flags)].append(unit)
        batches = [
            group[first : first + BATCH_FILES]
            for group in groups.values()
            for first in range(0, len(group), BATCH_FILES)
        ]
        return sorted(batches, key=len, reverse=True)

    def check_batch(self, units: list[Unit]) -> bool:
        if len(units) > 1 and self.pass_together(units):
            for unit in units:
                self.stamps[unit].touch()
            return True
        # Names may still clash between joined files, so only a file on its own can fail.
        results = [self.check_alone(unit) for unit in units]
        return all(results)

    def pass_together(self, units: list[Unit]) -> bool:
        folder = units[0].file.parent
        with tempfile.NamedTemporaryFile(suffix=".cpp") as joined:
            joined.write(join_sources([unit.file.read_text() for unit in units]).encode())
            joined.flush()
            flags = (*units[0].flags, "-iquote", str(folder))
            passed = self.run(Path(joined.name), flags).returncode == 0
        if not passed:
            print(f"clang-tidy: checking the files in {folder} one by one", flush=True)
        return passed

    def check_alone(self, unit: Unit) -> bool:
        result = self.run(*unit)
        if result.returncode == 0:
            self.stamps[unit].touch()
        else:
            print(f"{unit.file} fails clang-tidy:\n{result.stdout or result.stderr}", flush=True)
        return result.returncode == 0

    def run(self, file: Path, flags: tuple[str, ...]) -> subprocess.CompletedProcess[str]:
        command = ["clang-tidy", "--quiet", f"--config-file={self.config}", str(file), "--", *flags]
        return subprocess.run(command, capture_output=True, errors="replace", check=False)
