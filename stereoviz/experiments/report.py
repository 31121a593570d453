"""The report: a self-contained HTML page, with each figure and its data beside it as SVG and CSV."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from decimal import Decimal
from html import escape
from pathlib import Path
from typing import get_args

from matplotlib.figure import Figure

from stereoviz.assets import RESOURCES
from stereoviz.experiments.claims import VERDICT_RULE, Claim, ClaimVerdict, Inequality
from stereoviz.experiments.plots import svg_of
from stereoviz.io.atomic import atomic_write, require_writable

REPORT_NAME = "report.html"
_FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class ReportTable:
    header: Sequence[str]
    rows: Sequence[Sequence[str | float]]


@dataclass(frozen=True)
class Section:
    """One experiment's part of the report. All its text is plain, not HTML.

    `table` is shown in the page. `figure` and `data` are also written as `name`.svg and `name`.csv.
    """

    name: str
    title: str
    text: str
    data: ReportTable
    figure: Figure | None = None
    table: ReportTable | None = None
    claims: Sequence[Claim] = ()


def write_report(folder: Path, title: str, paragraphs: Sequence[str], sections: Sequence[Section]) -> None:
    """No file is replaced until all are written, and the page is replaced last."""
    figures = {
        section.name: svg_of(section.figure, section.name)
        for section in sections
        if section.figure is not None
    }
    body = [f"<h1>{escape(title)}</h1>", *(f"<p>{escape(text)}</p>" for text in paragraphs)]
    files = {f"{name}.svg": svg for name, svg in figures.items()}
    files |= {f"{section.name}.csv": _csv(section.data) for section in sections}
    if any(section.claims for section in sections):
        body.append(_overview(sections))
        files["verdicts.csv"] = _csv(_verdict_data(sections))
    body += [_section(section, figures.get(section.name)) for section in sections]
    with ExitStack() as stack:
        for name, text in {REPORT_NAME: _page(title, body), **files}.items():
            require_writable(folder / name)
            temporary = stack.enter_context(atomic_write(folder / name))
            # Spreadsheets take a CSV file for UTF-8 only if it starts with a byte order mark.
            temporary.write_bytes(text.encode("utf-8-sig" if name.endswith(".csv") else "utf-8"))


def printable(name: str) -> str:
    """Replace a file name's control codes and undecodable bytes, which XML and UTF-8 cannot hold."""
    return "".join(letter if letter.isprintable() else "\N{REPLACEMENT CHARACTER}" for letter in name)


def verdict_summary(sections: Sequence[Section]) -> str:
    """One sentence that counts the verdicts on the paper's own claims."""
    counts = Counter(
        claim.verdict for section in sections for claim in section.claims if not claim.additional
    )
    verdicts = ", ".join(f"{verdict} {counts[verdict]}" for verdict in get_args(ClaimVerdict))
    return f"Verdicts on the paper's {counts.total()} claims: {verdicts}."


def _page(title: str, body: Iterable[str]) -> str:
    style = (RESOURCES / "theme" / "report.css").read_text(encoding="utf-8")
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    lines = [
        f"<head>{head}<title>{escape(title)}</title><style>{style}</style></head>",
        "<body><main>",
        *body,
    ]
    return "\n".join(["<!DOCTYPE html>", '<html lang="en">', *lines, "</main></body></html>", ""])


def _overview(sections: Sequence[Section]) -> str:
    rows = [
        [
            _statement(claim),
            f'<a href="#{section.name}">{escape(section.title.partition(":")[0])}</a>',
            _badge(claim.verdict),
        ]
        for section in sections
        for claim in section.claims
    ]
    return (
        '<section class="overview"><h2>Verdicts</h2>'
        f"<p><b>{escape(verdict_summary(sections))}</b> {escape(VERDICT_RULE)}</p>"
        f"{_table(['Claim', 'Evidence', 'Verdict'], rows)}{_links(['verdicts.csv'])}</section>"
    )


def _section(section: Section, svg: str | None) -> str:
    parts = [f'<section id="{section.name}"><h2>{escape(section.title)}</h2><p>{escape(section.text)}</p>']
    files = [f"{section.name}.csv"]
    if svg is not None:
        inline = svg[svg.index("<svg") :].replace('<g id="', f'<g id="{section.name}-')
        parts.append(f'<figure role="img" aria-label="{escape(section.title)}">{inline}</figure>')
        files.append(f"{section.name}.svg")
    if section.table is not None:
        parts.append(
            _table(section.table.header, [[escape(str(c)) for c in row] for row in section.table.rows])
        )
    return "\n".join([*parts, *map(_claim, section.claims), _links(files), "</section>"])


def _claim(claim: Claim) -> str:
    header = ["Quantity", "Measured", "Claimed", "Paper", "Verdict"]
    evidence = _table(header, map(_evidence, claim.inequalities))
    if not claim.inequalities:
        evidence = "<p>This data set cannot test the claim.</p>"
    return f'<div class="claim"><h3>{_statement(claim)} {_badge(claim.verdict)}</h3>{evidence}</div>'


def _evidence(inequality: Inequality) -> list[str]:
    published = "" if inequality.published is None else f"{inequality.published:.3f}".replace("-", "−")
    cells = [
        inequality.quantity,
        inequality.estimate.text(3),
        f"{inequality.relation} {inequality.bound:g}",
        published,
        inequality.verdict,
    ]
    return [escape(cell) for cell in cells]


def _statement(claim: Claim) -> str:
    return escape(claim.statement) + (
        ' <span class="added">not in the paper</span>' if claim.additional else ""
    )


def _badge(verdict: ClaimVerdict) -> str:
    return f'<span class="verdict {verdict.replace(" ", "-")}">{verdict}</span>'


def _links(names: Iterable[str]) -> str:
    links = " · ".join(f'<a href="{name}">{name}</a>' for name in names)
    return f'<p class="files">{links}</p>'


def _table(header: Sequence[str], marked_up_rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f"<th>{escape(title)}</th>" for title in header)
    body = "\n".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in marked_up_rows)
    return f'<div class="scroll"><table><tr>{head}</tr>\n{body}</table></div>'


def _verdict_data(sections: Sequence[Section]) -> ReportTable:
    rows: list[list[str | float]] = []
    for section in sections:
        for claim in section.claims:
            start: list[str | float] = [
                section.name,
                claim.statement,
                int(not claim.additional),
                claim.verdict,
            ]
            for inequality in claim.inequalities:
                published = "" if inequality.published is None else inequality.published
                rows.append(
                    [
                        *start,
                        inequality.quantity,
                        *inequality.estimate,
                        inequality.relation,
                        inequality.bound,
                        published,
                    ]
                )
            if not claim.inequalities:
                rows.append([*start, *[""] * 7])
    header = "section claim in_paper verdict quantity mean low high relation bound published"
    return ReportTable(header.split(), rows)


def _csv(table: ReportTable) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(table.header)
    # Text is always quoted, as some spreadsheets split at semicolons and tabs too.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in table.rows)
    return text.getvalue()


def _cell(value: str | float) -> str | Decimal:
    if isinstance(value, str):
        # A spreadsheet would run such a name as a formula.
        return f"'{value}" if value.lstrip().startswith(_FORMULA_STARTS) else value
    return Decimal(f"{value:.7g}")
