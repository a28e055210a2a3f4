#!/usr/bin/env python3
"""Time burro beside llama.cpp and ik_llama.cpp, and print a Markdown table of tokens per second.

Timings vary a lot from run to run, so the programs take turns, and each keeps its best round.
A peer runs with each of its settings, and keeps the best for prefill and for decode separately.
After half the rounds, only the peers' two fastest settings for each phase go on.
"""

import argparse
import dataclasses
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

BURRO = "burro"
PHASES = ("prefill", "decode")
FINALISTS = 2
IK_SETTINGS = ("-fa 1 -rtr 1", "-fa 0 -rtr 1", "-fa 1 -rtr 0", "-fa 1 -rtr 1 -mqkv 1 -muge 1")
IK_SWEEP_SETTINGS = ("-fa on -rtr", "-fa on")
IK_BATCHED_SETTINGS = ("-fa on -rtr", "-fa off -rtr", "-fa on", "-fa on -rtr -mqkv -muge")

Rates = dict[str, float]  # tokens per second, by phase


@dataclasses.dataclass(frozen=True)
class Contender:
    """One program with one choice of settings."""

    program: str
    settings: str
    path: str
    flags: str  # the model's path follows them
    read_rates: Callable[[str], Rates]


Results = dict[Contender, Rates]  # the best of all rounds


def read_burro_rates(output: str) -> Rates:
    return {phase: float(json.loads(output)[f"{phase}_tps"] or 0) for phase in PHASES}


def read_peer_rates(output: str) -> Rates:
    tests = json.loads(output)
    return {"decode" if test["n_gen"] else "prefill": float(test["avg_ts"]) for test in tests}


def read_sweep_rates(output: str) -> Rates:
    deepest = json.loads([line for line in output.splitlines() if '"speed_pp"' in line][-1])
    return {"prefill": float(deepest["speed_pp"]), "decode": float(deepest["speed_tg"])}


def read_batched_rates(output: str) -> Rates:
    header, _, row = [line.split("|") for line in output.splitlines() if line.startswith("|")]
    cells = dict(zip(map(str.strip, header), row, strict=True))
    return {"prefill": float(cells["S_PP t/s"]), "decode": float(cells["S_TG t/s"])}


def list_batched_contenders(options: argparse.Namespace) -> Iterator[Contender]:
    streams, prompt, generate = options.parallel, options.prompt, options.generate
    ours = f"bench -t {options.threads} -r 1 -p {prompt} -n {generate} --parallel {streams} --json"
    # A peer decodes after its prompt, so this does too.
    yield Contender(BURRO, "", options.burro, f"{ours} -n 0", read_burro_rates)
    yield Contender(BURRO, "decode", options.burro, f"{ours} -p 0 -d {prompt}", read_burro_rates)
    work = (
        f"-t {options.threads} -c {streams * (prompt + generate)} "
        f"-npp {prompt} -ntg {generate} -npl {streams}"
    )
    peers = [
        ("llama.cpp", options.llama_cpp, ("-fa on", "-fa off", "-fa on -kvu")),
        ("ik_llama.cpp", options.ik, IK_BATCHED_SETTINGS),
    ]
    for name, bench, choices in peers:
        for settings in choices if bench else ():
            path = str(Path(bench).with_name("llama-batched-bench"))
            yield Contender(name, settings, path, f"{work} {settings} -m", read_batched_rates)


def list_contenders(options: argparse.Namespace) -> Iterator[Contender]:
    work = f"-t {options.threads} -r 1 -p {options.prompt} -n {options.generate}"
    at_depth = f"{work} -d {options.depth}"
    yield Contender(BURRO, "", options.burro, f"bench {at_depth} --json", read_burro_rates)
    if options.llama_cpp:
        for settings in ("-fa 1", "-fa 0"):
            flags = f"{at_depth} {settings} -o json -m"
            yield Contender("llama.cpp", settings, options.llama_cpp, flags, read_peer_rates)
    if options.ik and not options.depth:
        for settings in IK_SETTINGS:
            flags = f"{work} {settings} -o json -m"
            yield Contender("ik_llama.cpp", settings, options.ik, flags, read_peer_rates)
    if options.ik and options.depth:
        # Its llama-bench has no -d. This program times each step of a growing context.
        path = str(Path(options.ik).with_name("llama-sweep-bench"))
        sweep = (
            f"-t {options.threads} -c {options.depth + options.prompt} -ub {options.prompt} "
            f"-n {options.generate} --sweep-stride {options.depth // options.prompt} "
            "--output-format jsonl"
        )
        for settings in IK_SWEEP_SETTINGS:
            flags = f"{sweep} {settings} -m"
            yield Contender("ik_llama.cpp", settings, path, flags, read_sweep_rates)


def run_once(contender: Contender, model: Path) -> Rates:
    command = [os.path.abspath(contender.path), *contender.flags.split(), os.path.abspath(model)]
    try:
        # llama-sweep-bench reports on standard error, and leaves a log where it runs.
        with tempfile.TemporaryDirectory() as folder:
            process = subprocess.run(
                command, capture_output=True, errors="replace", check=True, cwd=folder
            )
        return contender.read_rates(process.stdout or process.stderr)
    except OSError as error:
        raise SystemExit(f"cannot run {command[0]}: {error.strerror}") from error
    except subprocess.CalledProcessError as error:
        reason = error.stderr.strip().rpartition("\n")[2] or f"exit status {error.returncode}"
        raise SystemExit(f"`{shlex.join(command)}` failed: {reason}") from error
    except (ValueError, LookupError, TypeError) as error:
        raise SystemExit(f"`{shlex.join(command)}` did not print the expected JSON") from error


def rank_peers(results: Results, phase: str) -> list[Contender]:
    peers = [contender for contender in results if contender.program != BURRO]
    return sorted(peers, key=lambda peer: results[peer][phase], reverse=True)


def measure(contenders: list[Contender], model: Path, rounds: int) -> Results:
    best: Results = {}
    for number in range(1, rounds + 1):
        for contender in contenders:
            rates = run_once(contender, model)
            earlier = best.get(contender, rates)
            best[contender] = {phase: max(rates[phase], earlier[phase]) for phase in PHASES}
            label = f"{contender.program} {contender.settings}".strip()
            figures = ", ".join(f"{phase} {rate:.1f}" for phase, rate in rates.items())
            print(f"{model.name}, round {number}/{rounds}, {label}: {figures}", file=sys.stderr)
        if number >= rounds // 2:  # one slow run must not drop a peer's best setting
            finalists = [peer for phase in PHASES for peer in rank_peers(best, phase)[:FINALISTS]]
            contenders = [one for one in contenders if one.program == BURRO or one in finalists]
    return best


def format_row(model: Path, results: Results) -> list[str]:
    own = [rates for contender, rates in results.items() if contender.program == BURRO]
    ours = {phase: max(rates[phase] for rates in own) for phase in PHASES}
    cells = [model.stem]
    for phase in PHASES:
        peer = rank_peers(results, phase)[0]
        rate = results[peer][phase]
        cells += [f"{ours[phase]:.1f}", f"{rate:.1f} ({peer.program} `{peer.settings}`)"]
        cells.append(f"**{ours[phase] / rate:.2f}x**")
    return cells


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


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
    parser.add_argument("--parallel", type=int, default=1, help="streams; the rates are totals")
    parser.add_argument("-t", "--threads", type=int, default=2)
    options = parser.parse_args()
    if options.ik and options.depth % max(options.prompt, 1):
        parser.error("with --ik, -d must be a multiple of -p")
    if options.parallel > 1 and options.depth:
        parser.error("--parallel cannot go with -d")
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
    choose = list_batched_contenders if options.parallel > 1 else list_contenders
    contenders = list(choose(options))
    print(
        f"Tokens per second with -p {options.prompt} -n {options.generate} -d {options.depth} "
        f"-t {options.threads} --parallel {options.parallel}, best of {options.rounds}:\n"
    )
    header = ["Model", "Prefill", "Fastest peer", "Ratio", "Decode", "Fastest peer", "Ratio"]
    print_row(header)
    print_row(["---"] * len(header))
    for model in options.models:
        print_row(format_row(model, measure(contenders, model, options.rounds)))


if __name__ == "__main__":
    main()
