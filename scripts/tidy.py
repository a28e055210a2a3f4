"""Runs clang-tidy in parallel, on only those files that have not passed in their present form."""

import hashlib
import json
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def read_flags(build: Path) -> dict[Path, tuple[str, ...]]:
    """Each source file's compiler flags, without the compiler, the file names and the warnings."""
    database = build / "compile_commands.json"
    if not database.exists():
        sys.exit(f"{database} does not exist; run `cmake --preset test` first")
    flags = {}
    for entry in json.loads(database.read_text()):
        words = shlex.split(entry["command"])
        before_files = words[1 : words.index("-o")]
        flags[Path(entry["file"]).resolve()] = tuple(
            word for word in before_files if not word.startswith("-W")
        )
    return flags


class Tidy:
    def __init__(self, root: Path, build: Path, cache: Path) -> None:
        self.root = root
        self.build = build
        self.cache = cache
        self.config = root / ".clang-tidy"
        self.flags = read_flags(build)
        self.tool = subprocess.check_output(["clang-tidy", "--version"]) + self.config.read_bytes()
        self.stamps: dict[Path, Path] = {}

    def check(self, files: list[Path], jobs: int) -> bool:
        unbuilt = [file for file in files if file not in self.flags]
        for file in unbuilt:
            print(f"{file}: no target of the build in {self.build} compiles this file")
        built = [file for file in files if file in self.flags]
        self.cache.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(jobs) as pool:
            self.stamps = dict(zip(built, pool.map(self.find_stamp, built), strict=True))
            changed = [file for file in built if not self.stamps[file].exists()]
            print(f"clang-tidy: {len(changed)} of {len(built)} files to check", flush=True)
            results = list(pool.map(self.check_batch, self.batches(changed)))
        return all(results) and not unbuilt

    def find_stamp(self, file: Path) -> Path:
        """The file whose presence says that this input has passed, in whichever checkout."""
        flags = self.flags[file]
        # Unlike plain -E, this keeps comments and macros, on which some checks depend.
        command = ["clang++", "-E", "-frewrite-includes", *flags, str(file)]
        text = subprocess.run(command, capture_output=True, check=False).stdout
        inputs = b"\0".join([self.tool, shlex.join(flags).encode(), file.read_bytes(), text])
        portable = inputs.replace(bytes(self.build), b"BUILD").replace(bytes(self.root), b"ROOT")
        return self.cache / hashlib.sha256(portable).hexdigest()

    def batches(self, files: list[Path]) -> list[list[Path]]:
        """Most of a test's time goes to GoogleTest's headers, so a folder's tests share a run."""
        groups: dict[tuple[Path, tuple[str, ...]], list[Path]] = defaultdict(list)
        for file in files:
            is_test = file.is_relative_to(self.root / "tests")
            groups[file.parent if is_test else file, self.flags[file]].append(file)
        return sorted(groups.values(), key=len, reverse=True)

    def check_batch(self, files: list[Path]) -> bool:
        if len(files) > 1 and self.pass_together(files):
            for file in files:
                self.stamps[file].touch()
            return True
        # Names may clash between joined files, so only a file on its own can fail.
        results = [self.check_alone(file) for file in files]
        return all(results)

    def pass_together(self, files: list[Path]) -> bool:
        with tempfile.NamedTemporaryFile(suffix=".cpp") as joined:
            joined.write(b"\n".join(file.read_bytes() for file in files))
            joined.flush()
            flags = (*self.flags[files[0]], "-iquote", str(files[0].parent))
            passed = self.run(Path(joined.name), flags).returncode == 0
        if not passed:
            print(f"clang-tidy: checking the files in {files[0].parent} one by one", flush=True)
        return passed

    def check_alone(self, file: Path) -> bool:
        result = self.run(file, self.flags[file])
        if result.returncode == 0:
            self.stamps[file].touch()
        else:
            print(f"{file} fails clang-tidy:\n{result.stdout or result.stderr}", flush=True)
        return result.returncode == 0

    def run(self, file: Path, flags: tuple[str, ...]) -> subprocess.CompletedProcess[str]:
        command = ["clang-tidy", "--quiet", f"--config-file={self.config}", str(file), "--", *flags]
        return subprocess.run(command, capture_output=True, errors="replace", check=False)
