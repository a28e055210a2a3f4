#!/usr/bin/env python3
"""Measure speed against KL divergence for --drop-experts, beside the plain model."""

import argparse
import json
import subprocess
from typing import Any


def figures(command: list[str]) -> Any:
    return json.loads(subprocess.check_output([*command, "--json"], stderr=subprocess.DEVNULL))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("shares", nargs="+")
    parser.add_argument("--text", help="for the divergence; without it, only speed is measured")
    parser.add_argument("--chunks", default="4")
    parser.add_argument("--burro", default="build/burro")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    def command(name: str, share: str) -> list[str]:
        return [arguments.burro, name, arguments.model, "--drop-experts", share]

    best = {share: {"prefill": 0.0, "decode": 0.0} for share in ["0", *arguments.shares]}
    for _ in range(arguments.rounds):
        for share, rates in best.items():
            run = figures([*command("bench", share), "-p256", "-n64", "-r2"])
            for phase, rate in rates.items():
                rates[phase] = max(rate, run[f"{phase}_best_tps"])
    for share, rates in best.items():
        line = [
            f"{phase} {rate:.1f} ({rate / best['0'][phase]:.2f}x)" for phase, rate in rates.items()
        ]
        if arguments.text and share != "0":
            against = ["-f", arguments.text, "--against", arguments.model]
            quality = figures(
                [*command("perplexity", share), *against, "--chunks", arguments.chunks]
            )
            line.append(f"KL {quality['kl']:.4f}, same top token {quality['top1']:.1%}")
        print(f"{share}: {', '.join(line)}", flush=True)


if __name__ == "__main__":
    main()
