#!/usr/bin/env python3
"""Measure a pipeline of ranks with one thread each, beside one such process, and their memory."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

CASES = {
    "prefill": ["-p", "512", "-n", "0"],
    "decode": ["-p", "0", "-n", "24", "--parallel", "8"],
}


def measure(burro: list[str], ranks: int, phase: str) -> tuple[float, list[int]]:
    """The rate, and each rank's peak memory in MiB."""
    with tempfile.TemporaryDirectory() as folder:
        peaks = Path(folder, "peaks")
        timed = ["/usr/bin/time", "-f", "%M", "-a", "-o", str(peaks), *burro]
        command = ["mpirun", "-n", str(ranks), *timed, *CASES[phase], "-t1", "-r1", "--json"]
        output = subprocess.check_output([*command, "--pipeline"], stdin=subprocess.DEVNULL)
        memory = [int(line) >> 10 for line in peaks.read_text().split()]
    return json.loads(output)[f"{phase}_tps"], sorted(memory, reverse=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--burro", default="build/burro")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    burro = [arguments.burro, "bench", arguments.model]
    for phase in CASES:
        rounds = [
            (measure(burro, 1, phase), measure(burro, arguments.ranks, phase))
            for _ in range(arguments.rounds)
        ]
        (one, alone), (many, shared) = (max(runs) for runs in zip(*rounds, strict=True))
        speed = f"{one:.1f} -> {many:.1f} tokens/s ({many / one:.2f}x)"
        print(f"{phase}: {speed}; MiB {alone} -> {shared}")


if __name__ == "__main__":
    main()
