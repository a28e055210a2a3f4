#!/usr/bin/env python3
"""Checks the format and style of C++, Python and JavaScript; --format fixes the format."""

import argparse
import hashlib
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from tidy import Tidy

ROOT = Path(__file__).resolve().parent.parent
REQUIREMENTS = ROOT / "scripts" / "lint-requirements.txt"
CUDA_SOURCE = ROOT / "src" / "backends" / "cuda" / "cuda_device.cpp"  # needs the toolkit
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "burro-lint"


def project_files() -> list[Path]:
    """Everything that Git tracks or would track."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return sorted({ROOT / name for name in names if (ROOT / name).is_file()})


def python_tools() -> Path:
    """The folder with ruff and mypy, which are installed on first use."""
    recipe = REQUIREMENTS.read_bytes() + sys.version.encode()
    environment = CACHE / f"tools-{hashlib.sha256(recipe).hexdigest()[:16]}"
    programs = environment / "bin"
    finished = environment / "finished"
    if not finished.exists():
        print(f"Installing the Python linters in {environment}", flush=True)
        subprocess.run([sys.executable, "-m", "venv", "--clear", environment], check=True)
        subprocess.run([programs / "pip", "install", "--quiet", "-r", REQUIREMENTS], check=True)
        finished.touch()
    return programs


def python_headers() -> list[str]:
    command = [python_tools() / "python", "-m", "nanobind", "--include_dir"]
    nanobind = subprocess.check_output(list(map(str, command)), text=True).strip()
    return ["-isystem", nanobind, "-isystem", sysconfig.get_path("include")]


def run(files: list[Path], *command: str | Path) -> bool:
    if not files:
        return True
    print(f"{Path(command[0]).name} {command[1]}: {len(files)} files", flush=True)
    return subprocess.run([*command, *files], cwd=ROOT, check=False).returncode == 0


def lint_cpp(files: list[Path], options: argparse.Namespace) -> bool:
    if options.format:
        return run(files, "clang-format", "-i")
    is_formatted = run(files, "clang-format", "--dry-run", "--Werror")
    # The drivers for llama.cpp need its headers.
    built = [file for file in files if not file.is_relative_to(ROOT / "tests" / "conformance")]
    sources = [file for file in built if file.suffix in (".cpp", ".c")]
    tidy = Tidy(ROOT, options.build.resolve(), CACHE / "tidy")
    tidy.add(ROOT / "python" / "native.cpp", "-std=c++20", f"-I{ROOT}/include", *python_headers())
    for stand_in in (file for file in sources if file.name == "absent.cpp"):
        tidy.add(stand_in, "-std=c++20", f"-I{ROOT}/src")
    if CUDA_SOURCE not in tidy.units:
        sources = [file for file in sources if file != CUDA_SOURCE]
    return tidy.check(sources, options.jobs) and is_formatted


def lint_python(files: list[Path], options: argparse.Namespace) -> bool:
    tools = python_tools()
    ruff = tools / "ruff"
    if options.format:
        is_sorted = run(files, ruff, "check", "--select", "I", "--fix")
        return run(files, ruff, "format") and is_sorted
    typed = [file for file in files if not file.is_relative_to(ROOT / "tests")]
    results = [
        run(files, ruff, "format", "--diff"),
        run(files, ruff, "check"),
        run(typed, tools / "mypy", "--strict", "--cache-dir", CACHE / "mypy"),
    ]
    return all(results)


def lint_javascript(files: list[Path], options: argparse.Namespace) -> bool:
    if options.format:
        return run(files, "clang-format", "-i")
    is_formatted = run(files, "clang-format", "--dry-run", "--Werror")
    return run([ROOT / "web" / "tsconfig.json"], "tsc", "--project") and is_formatted


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders (default: all)")
    parser.add_argument("--format", action="store_true", help="rewrite the files")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a build with tests")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1)
    options = parser.parse_args()

    wanted = [path.resolve() for path in options.paths] or [ROOT]
    files = [file for file in project_files() if any(map(file.is_relative_to, wanted))]
    cpp = [file for file in files if file.suffix in (".cpp", ".hpp", ".c", ".h", ".cu")]
    python = [file for file in files if file.suffix in (".py", ".pyi")]
    javascript = [file for file in files if file.suffix == ".js"]
    if not cpp and not python and not javascript:
        parser.error("there is no C++, Python or JavaScript file of the project in these paths")
    javascript_passed = not javascript or lint_javascript(javascript, options)
    python_passed = not python or lint_python(python, options)
    cpp_passed = not cpp or lint_cpp(cpp, options)
    return 0 if javascript_passed and python_passed and cpp_passed else 1


if __name__ == "__main__":
    sys.exit(main())
