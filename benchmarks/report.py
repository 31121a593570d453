"""Putting a benchmark's tables into docs/benchmarks.md, between the comments that carry its name."""

import re
import sys
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "benchmarks.md"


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
