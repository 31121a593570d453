"""Putting a benchmark's tables into docs/benchmarks.md, between the comments that carry its name."""

import re
import sys
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "benchmarks.md"
README = PAGE.parents[1] / "README.md"


def report(name: str, lines: list[str]) -> None:
    """Print the lines; with `--write` on the command line, also put them in the docs."""
    text = "\n".join(lines)
    print(text)
    if "--write" in sys.argv:
        section = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- /{name} -->)", re.DOTALL)
        page, found = section.subn(lambda _: text + "\n", PAGE.read_text("utf-8"))
        if not found:
            sys.exit(f"{PAGE} has no section named {name}.")
        PAGE.write_text(page, "utf-8")


def headline(label: str, ours: str, baseline: str) -> None:
    """With `--write`, rewrite the README's row of results that has this label."""
    if "--write" in sys.argv:
        row = re.compile(rf"^\| {re.escape(label)} \|.*$", re.MULTILINE)
        page, found = row.subn(lambda _: f"| {label} | {ours} | {baseline} |", README.read_text("utf-8"))
        if not found:
            sys.exit(f"{README} has no row named {label}.")
        README.write_text(page, "utf-8")
