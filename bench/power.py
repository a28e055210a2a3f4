#!/usr/bin/env python3
"""Measure the governor: CPU time in each mode, the cap on tokens, a competitor, and reactions."""

import argparse
import contextlib
import json
import multiprocessing
import os
import re
import resource
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

TOKENS = 256
WINDOW_SECONDS = 6.0
SETTLING_SECONDS = 3.0
PROMPT = "The history of bridges begins"

PLUG = "sys/class/power_supply/AC/online"
HEAT = "sys/class/thermal/thermal_zone0/temp"
TREE = {
    "sys/class/power_supply/AC/type": "Mains",
    PLUG: "1",
    "sys/class/power_supply/BAT0/type": "Battery",
    "sys/class/thermal/thermal_zone0/trip_point_0_type": "passive",
    "sys/class/thermal/thermal_zone0/trip_point_0_temp": "90000",
    HEAT: "45000",
}
FREE = "nothing holds it back"
EVENTS = [
    ("unplugged", PLUG, "0", "on battery"),
    ("plugged in", PLUG, "1", FREE),
    ("overheated", HEAT, "95000", "too hot"),
    ("cooled", HEAT, "50000", FREE),
    ("overheated", HEAT, "95000", "too hot"),
    ("garbled", HEAT, "9#?", FREE),
    ("overheated", HEAT, "95000", "too hot"),
    ("vanished", HEAT, None, FREE),
]


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare_modes(burro: str, model: str, rounds: int) -> None:
    """For the whole process, with its start and its loading."""
    results: dict[str, list[tuple[float, float]]] = {}
    for _ in range(rounds):
        for mode in ("performance", "auto", "balanced", "saver"):
            before = cpu_seconds_of_children()
            command = [
                burro,
                "bench",
                model,
                "-p0",
                f"-n{TOKENS}",
                "-r1",
                "--json",
                "--power",
                mode,
            ]
            rate = json.loads(subprocess.check_output(command))["decode_tps"]
            cost = (cpu_seconds_of_children() - before) / TOKENS
            results.setdefault(mode, []).append((rate, cost))
    full = min(cost for _, cost in results["performance"])
    for mode, runs in results.items():
        rate, cost = max(rate for rate, _ in runs), min(cost for _, cost in runs)
        print(f"{mode}: {rate:.1f} tokens/s, {cost:.4f} CPU-s a token ({cost / full - 1:+.0%})")
    for (rate, cost), (_, saved) in zip(results["performance"], results["saver"], strict=True):
        print(f"a round with performance at {rate:.0f} tokens/s: saver {saved / cost - 1:+.0%}")


@contextlib.contextmanager
def serving(burro: str, *arguments: str) -> Iterator[str]:
    command = [burro, "serve", "--host", "127.0.0.1", "--port", "0", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr is not None
            found = (re.search(r"listening on (\S+)", line) for line in process.stderr)
            yield next(match[1] for match in found if match)
        finally:
            process.terminate()


def ask(url: str, body: dict[str, Any] | None = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, data) as response:
        return json.load(response)


def complete(url: str, tokens: int) -> Any:
    request = {"prompt": PROMPT, "max_tokens": tokens, "seed": 1, "ignore_eos": True, "logprobs": 1}
    return ask(url + "/v1/completions", request)["choices"]


def while_generating(url: str, measure: Callable[[], None]) -> list[Any]:
    answers = []
    with ThreadPoolExecutor(1) as pool:
        measuring = pool.submit(measure)
        while not measuring.done():
            answers.append(complete(url, 32))
        measuring.result()
    return answers


def check_caps(url: str) -> None:
    for cap in (5, 20, 40):
        ask(url + "/power", {"max_tps": cap})
        start = time.monotonic()
        complete(url, cap * 8 + 1)
        print(f"--max-tps {cap}: {cap * 8 / (time.monotonic() - start):.2f} tokens/s")
    ask(url + "/power", {"max_tps": None})


def count_loops(_: int) -> int:
    end = time.monotonic() + SETTLING_SECONDS
    while time.monotonic() < end:
        pass
    loops, end = 0, end + WINDOW_SECONDS
    while time.monotonic() < end:
        loops += sum(range(1000)) > 0
    return loops


def check_competitor(url: str, processes: int, mode: str) -> None:
    ask(url + "/power", {"mode": mode})
    loops: list[int] = []
    with multiprocessing.Pool(processes) as pool:

        def compete() -> None:
            loops.append(sum(pool.map(count_loops, range(processes), 1)))

        compete()
        while_generating(url, compete)
        compete()
    share = loops[1] / max(loops[0], loops[2])
    print(f"a competitor on {processes} CPUs keeps {share:.0%} under {mode}")


def write_sensor(file: Path, value: str | None) -> None:
    if value is None:
        file.unlink()
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    file.with_suffix(".new").write_text(value + "\n")
    file.with_suffix(".new").replace(file)


def time_reactions(url: str, root: Path) -> None:
    for name, file, value, reason in EVENTS:
        write_sensor(root / file, value)
        start = time.monotonic()
        seen = []
        while time.monotonic() < start + WINDOW_SECONDS / 2:
            seen.append((time.monotonic() - start, ask(url + "/power")["reason"] == reason))
            time.sleep(0.02)
        first = next(seconds for seconds, is_right in seen if is_right)
        lapses = sum(not is_right for seconds, is_right in seen if seconds > first)
        print(f"{name}: '{reason}' after {first:.2f} s, with {lapses} lapses")


def check_reactions(burro: str, model: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for file, value in TREE.items():
            write_sensor(Path(folder, file), value)
        with serving(burro, model, "--sysfs-root", folder) as url:
            answers = while_generating(url, lambda: time_reactions(url, Path(folder)))
    print(f"{answers.count(answers[0])} of {len(answers)} answers were the same")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--burro", default="build/burro")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    compare_modes(arguments.burro, arguments.model, arguments.rounds)
    with serving(arguments.burro, arguments.model) as url:
        check_caps(url)
        for processes in sorted({1, len(os.sched_getaffinity(0))}):
            for mode in ("performance", "saver"):
                check_competitor(url, processes, mode)
    check_reactions(arguments.burro, arguments.model)


if __name__ == "__main__":
    main()
