#!/usr/bin/env python3
"""Time burro beside llama.cpp and ik_llama.cpp, and print a Markdown table of tokens per second.

Timings vary a lot from run to run, so the programs take turns, and each keeps its best round.
A peer runs with each of its settings, and keeps the best for prefill and for decode separately.
"""

import argparse
import dataclasses
import json
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

BURRO = "burro"
PHASES = ("prefill", "decode")

Rates = dict[str, float]  # tokens per second, by phase


@dataclasses.dataclass(frozen=True)
class Contender:
    """One program with one choice of settings."""

    program: str
    settings: str
    command: list[str]  # the model's path comes last
    read_rates: Callable[[Any], Rates]


@dataclasses.dataclass(frozen=True, order=True)
class Result:
    rate: float
    settings: str


Results = dict[tuple[str, str], Result]  # by program and phase


def read_burro_rates(report: Any) -> Rates:
    return {phase: float(report[f"{phase}_tps"]) for phase in PHASES}


def read_peer_rates(report: Any) -> Rates:
    return {"decode" if test["n_gen"] else "prefill": float(test["avg_ts"]) for test in report}


def list_contenders(options: argparse.Namespace) -> Iterator[Contender]:
    common = f"-t {options.threads} -r 1"
    work = f"-p {options.prompt} -n {options.generate}"
    if options.depth:
        work += f" -d {options.depth}"

    def peer(program: str, path: str, peer_work: str, settings: str) -> Contender:
        flags = f"{common} {peer_work} {settings} -o json -m"
        return Contender(program, settings, [path, *flags.split()], read_peer_rates)

    burro_flags = f"bench {common} {work} --json"
    yield Contender(BURRO, "", [options.burro, *burro_flags.split()], read_burro_rates)
    for attention in options.flash_attention:
        if options.llama_cpp:
            yield peer("llama.cpp", options.llama_cpp, work, f"-fa {attention}")
        if options.ik:
            # Its llama-bench has no -d: at depth it can time decode, but not prefill.
            ik_work = f"-p 0 -n 0 -gp {options.depth},{options.generate}" if options.depth else work
            for repack in (0, 1):
                yield peer("ik_llama.cpp", options.ik, ik_work, f"-fa {attention} -rtr {repack}")


def run_once(contender: Contender, model: Path) -> Rates:
    command = [*contender.command, str(model)]
    try:
        process = subprocess.run(command, capture_output=True, errors="replace", check=True)
        return contender.read_rates(json.loads(process.stdout))
    except OSError as error:
        raise SystemExit(f"cannot run {command[0]}: {error.strerror}") from error
    except subprocess.CalledProcessError as error:
        reason = error.stderr.strip().rpartition("\n")[2] or f"exit status {error.returncode}"
        raise SystemExit(f"`{shlex.join(command)}` failed: {reason}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise SystemExit(f"`{shlex.join(command)}` did not print the expected JSON") from error


def measure(contenders: list[Contender], model: Path, rounds: int) -> Results:
    best: Results = {}
    for number in range(1, rounds + 1):
        for contender in contenders:
            rates = run_once(contender, model)
            for phase, rate in rates.items():
                key, result = (contender.program, phase), Result(rate, contender.settings)
                best[key] = max(result, best.get(key, result))
            label = f"{contender.program} {contender.settings}".strip()
            figures = ", ".join(f"{phase} {rate:.1f}" for phase, rate in rates.items())
            print(f"{model.name}, round {number}/{rounds}, {label}: {figures}", file=sys.stderr)
    return best


def format_result(result: Result | None) -> str:
    if result is None:
        return "not measured"
    return f"{result.rate:.1f} (`{result.settings}`)" if result.settings else f"{result.rate:.1f}"


def format_ratio(results: list[Result | None]) -> str:
    """The first result over the best of the others; blank unless all are known."""
    rates = [result.rate for result in results if result is not None]
    return f"**{rates[0] / max(rates[1:]):.2f}x**" if len(rates) == len(results) else ""


def format_table(programs: list[str], results: dict[Path, Results]) -> str:
    header = ["Model", "Phase", *programs, "burro / fastest peer"]
    rows = [header, ["---"] * len(header)]
    for model, best in results.items():
        for phase in PHASES:
            cells = [best.get((program, phase)) for program in programs]
            rows.append([model.stem, phase, *map(format_result, cells), format_ratio(cells)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL", help="a GGUF file")
    parser.add_argument("--burro", default="build/burro", metavar="PATH", help="the burro program")
    parser.add_argument("--llama-cpp", metavar="PATH", help="llama.cpp's llama-bench")
    parser.add_argument("--ik", metavar="PATH", help="ik_llama.cpp's llama-bench")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("-p", "--prompt", type=int, default=512, help="tokens to prefill")
    parser.add_argument("-n", "--generate", type=int, default=128, help="tokens to decode")
    parser.add_argument("-d", "--depth", type=int, default=0, help="tokens already in the cache")
    parser.add_argument("-t", "--threads", type=int, default=2)
    parser.add_argument(
        "--flash-attention",
        choices=["0", "1"],
        help="run the peers only without or only with it, instead of both ways",
    )
    options = parser.parse_args()
    options.flash_attention = [options.flash_attention] if options.flash_attention else ["0", "1"]
    if not options.llama_cpp and not options.ik:
        parser.error("name a peer with --llama-cpp or --ik")
    if min(options.rounds, options.prompt, options.generate, options.threads) < 1:
        parser.error("--rounds, -p, -n and -t must be at least 1")
    for model in options.models:
        if not model.is_file():
            parser.error(f"{model} is not a file")
    return options


def main() -> None:
    options = parse_options()
    contenders = list(list_contenders(options))
    results = {model: measure(contenders, model, options.rounds) for model in options.models}
    programs = list(dict.fromkeys(contender.program for contender in contenders))
    print(
        f"Tokens per second with -p {options.prompt} -n {options.generate} -d {options.depth} "
        f"-t {options.threads}, best of {options.rounds}:\n"
    )
    print(format_table(programs, results))


if __name__ == "__main__":
    main()
