#!/usr/bin/env python3
"""Draw the README's chart from the first table of docs/performance.md."""

import dataclasses
from collections.abc import Iterator
from html import escape
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
HEADLINE_ROWS = (
    ("Llama-3.2-1B", "Q4_K_M"),
    ("Llama-3.2-1B", "Q8_0"),
    ("Llama-3.2-1B, after 8,192 tokens", "Q4_K_M"),
    ("Llama-3.1-8B", "Q4_K_M"),
    ("Qwen3-30B-A3B, 12 layers", "Q4_K_M"),
    ("Qwen3.5-2B", "Q4_K_M"),
    ("Gemma 4 E2B", "Q4_K_M"),
)
PHASES = ("Reading the prompt", "Generating")

MARGIN = 12
LABEL_WIDTH = 280
PANEL_WIDTH = 280
LONGEST_BAR = 180
BAR_HEIGHT = 13
ROW_HEIGHT = 38
HEADING_HEIGHT = 32
OWN_COLOUR = "#b4531a"
PEER_COLOUR = "#a8a29e"


@dataclasses.dataclass(frozen=True)
class Rates:
    """Tokens per second in one phase, and their ratio as the table gives it."""

    own: float
    peer: float
    ratio: str


def read_rates(cells: list[str]) -> Rates:
    return Rates(float(cells[0]), float(cells[1].split()[0]), cells[2].strip("*"))


def read_rows() -> dict[str, tuple[Rates, Rates]]:
    lines = (DOCS / "performance.md").read_text().splitlines()
    table = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    rows = {}
    for shape, weights in HEADLINE_ROWS:
        cells = next(cells for cells in table if cells[:2] == [shape, weights])
        rows[f"{shape}, {weights}"] = (read_rates(cells[2:5]), read_rates(cells[5:8]))
    return rows


def draw_text(left: float, baseline: float, text: str, weight: str = "normal") -> str:
    return f'<text x="{left:.0f}" y="{baseline:.0f}" font-weight="{weight}">{escape(text)}</text>'


def draw_bar(left: float, top: float, width: float, colour: str, label: str) -> str:
    bar = f'<rect x="{left}" y="{top}" width="{width:.0f}" height="{BAR_HEIGHT}" fill="{colour}"/>'
    return bar + draw_text(left + width + MARGIN / 2, top + BAR_HEIGHT - 2, label)


def draw_panel(left: int, title: str, column: list[Rates]) -> Iterator[str]:
    yield draw_text(left, HEADING_HEIGHT - MARGIN, f"{title}, tokens/s", "bold")
    scale = LONGEST_BAR / max(max(rates.own, rates.peer) for rates in column)
    for row, rates in enumerate(column):
        top = HEADING_HEIGHT + row * ROW_HEIGHT
        yield draw_bar(left, top, rates.own * scale, OWN_COLOUR, f"{rates.own} ({rates.ratio})")
        yield draw_bar(left, top + BAR_HEIGHT + 1, rates.peer * scale, PEER_COLOUR, f"{rates.peer}")


def draw_chart(rows: dict[str, tuple[Rates, Rates]]) -> Iterator[str]:
    legend_top = HEADING_HEIGHT + len(rows) * ROW_HEIGHT
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LABEL_WIDTH + 2 * PANEL_WIDTH}" '
        f'height="{legend_top + BAR_HEIGHT + MARGIN}" font-family="sans-serif" font-size="12">'
    )
    yield '<rect width="100%" height="100%" fill="white"/>'
    for row, label in enumerate(rows):
        yield draw_text(MARGIN, HEADING_HEIGHT + (row + 0.5) * ROW_HEIGHT, label)
    for phase, title in enumerate(PHASES):
        column = [rates[phase] for rates in rows.values()]
        yield from draw_panel(LABEL_WIDTH + phase * PANEL_WIDTH, title, column)
    peers = "the faster of llama.cpp and ik_llama.cpp"
    yield draw_bar(LABEL_WIDTH, legend_top, BAR_HEIGHT, OWN_COLOUR, "burro")
    yield draw_bar(LABEL_WIDTH + LONGEST_BAR / 2, legend_top, BAR_HEIGHT, PEER_COLOUR, peers)
    yield "</svg>"


if __name__ == "__main__":
    (DOCS / "images/speed.svg").write_text("\n".join(draw_chart(read_rows())) + "\n")
