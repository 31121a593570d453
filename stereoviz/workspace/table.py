"""The pairs on show as columns of numbers: their order, stepping through it, and copying rows."""

from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.rays import lonlat_from_ray
from stereoviz.matching.pairs import Verdict
from stereoviz.records import Array
from stereoviz.workspace.filters import Filter, FilterFocus, Limits, set_limits
from stereoviz.workspace.matching import match_inputs
from stereoviz.workspace.opening import open_serial
from stereoviz.workspace.quantities import QUANTITIES, TRUE_ERROR, VERDICT
from stereoviz.workspace.selection import Selection, select, selected_index
from stereoviz.workspace.showing import shown_pairs, unfiltered_pairs
from stereoviz.workspace.shown import Shown
from stereoviz.workspace.state import State, derived
from stereoviz.workspace.workspace import Workspace

NUMBER = "number"
WORST = 10
_COLUMNS = (TRUE_ERROR, "error", "W", "depth", "likeness", "scale", "coefficient")


@dataclass(frozen=True)
class Sorting:
    """`by` is `NUMBER`, `VERDICT` or a key of `QUANTITIES`."""

    by: str = NUMBER
    descending: bool = False


@dataclass(frozen=True)
class _Gap:
    """Where a pair has left the table, for as long as this empty selection and this order stand."""

    line: int = 0
    selection: Selection | None = None
    sorting: Sorting | None = None


@dataclass(frozen=True)
class _Worst:
    """The limits that singled out the worst pairs. They would mean nothing for another match."""

    key: str = ""
    limits: Limits | None = None


@dataclass(frozen=True, eq=False)
class Table:
    """`columns` are in the order of `shown`; line i of the table has the pair `order[i]` of them."""

    shown: Shown
    columns: dict[str, Array]
    sorting: Sorting
    order: Array

    def line_of(self, index: int) -> int:
        return int(np.argmax(self.order == index))

    def title(self, key: str) -> str:
        return QUANTITIES[key].title(self.shown.pairs.pose) if key in QUANTITIES else key.capitalize()

    def as_text(self, lines: Array) -> str:
        """Some lines under their headings, with tabs between, for a spreadsheet. Both places follow."""
        indices = self.order[lines]
        cells = {self.title(key): _texts(key, values[indices]) for key, values in self.columns.items()}
        for side, atoms in (("Left", self.shown.pairs.left), ("Right", self.shown.right)):
            lon, lat = np.degrees(lonlat_from_ray(atoms.ray[indices]))
            cells |= {f"{side} longitude (°)": _texts("", lon), f"{side} latitude (°)": _texts("", lat)}
        return "\n".join(map("\t".join, [tuple(cells), *zip(*cells.values(), strict=True)])) + "\n"


def verdict_name(verdict: int) -> str:
    return Verdict(verdict).reason or "verified"


@derived(shown_pairs, unfiltered_pairs, lambda state: state[Sorting])
def pair_table(shown: Shown | None, whole: Shown, sorting: Sorting) -> Table | None:
    """Pairs that lack the value come last, in either direction."""
    if shown is None:
        return None
    # The unfiltered pairs keep their errors, so a moving filter need not compute them again.
    kept = np.searchsorted(whole.rows, shown.rows)
    measured = {key: every[kept] for key in _COLUMNS if (every := QUANTITIES[key].values(whole)) is not None}
    columns = {NUMBER: shown.rows + 1, **measured, VERDICT: shown.pairs.verdict}
    sorting = sorting if sorting.by in columns else Sorting()
    values = columns[sorting.by].astype(float)
    return Table(
        shown, columns, sorting, np.argsort(-values if sorting.descending else values, kind="stable")
    )


def sort_by(workspace: Workspace, key: str) -> None:
    """The worst come first; asking again turns the order round."""
    table = pair_table(workspace.state)
    if table is not None and table.sorting.by == key:
        workspace.put(Sorting(key, not table.sorting.descending))
    else:
        workspace.put(Sorting(key, QUANTITIES[key].descending if key in QUANTITIES else key == VERDICT))


def has_shown_pairs(state: State) -> bool:
    shown = shown_pairs(state)
    return shown is not None and len(shown.rows) > 0


def add_rules(workspace: Workspace) -> None:
    workspace.when(match_inputs, _forget_worst)
    workspace.when(open_serial, lambda _: workspace.put(_Gap()))


def step_selection(workspace: Workspace, step: int) -> None:
    """Select the next pair (1) or the previous one (−1), round and round in the table's order."""
    table, index = pair_table(workspace.state), selected_index(workspace.state)
    if table is not None and len(table.order):
        gap, now = workspace.state[_Gap], (workspace.state[Selection], workspace.state[Sorting])
        start = gap.line if (gap.selection, gap.sorting) == now else 0
        line = start + min(step, 0) if index is None else table.line_of(index) + step
        select(workspace, int(table.order[line % len(table.order)]))


def vacate_line(workspace: Workspace) -> None:
    """Select none, as the selected pair is about to leave the table. Stepping goes on from its line."""
    table, index = pair_table(workspace.state), selected_index(workspace.state)
    workspace.put(none := Selection())
    if table is not None and index is not None:
        workspace.put(_Gap(table.line_of(index), none, workspace.state[Sorting]))


def show_worst(workspace: Workspace) -> None:
    """Narrow the filter to the greatest errors, the true ones where known, and select the first."""
    if (table := pair_table(workspace.state)) is None:
        return
    key = TRUE_ERROR if TRUE_ERROR in table.columns else "error"
    with workspace.batch():
        set_limits(workspace, key, None)
        workspace.put(Sorting(key, descending=True))
        if (table := pair_table(workspace.state)) is not None and len(table.order):
            least = float(table.columns[key][table.order[:WORST][-1]])
            set_limits(workspace, key, (least, np.inf))
            workspace.put(_Worst(key, (least, np.inf)))
            workspace.put(FilterFocus(key))
            select(workspace, None)
            step_selection(workspace, 1)


def _forget_worst(workspace: Workspace) -> None:
    worst = workspace.state[_Worst]
    if worst.limits and workspace.state[Filter].limits.get(worst.key) == worst.limits:
        set_limits(workspace, worst.key, None)
    workspace.put(_Worst())


def _texts(key: str, values: Array) -> list[str]:
    if key == VERDICT:
        return np.array([verdict_name(verdict) for verdict in Verdict])[values].tolist()
    if key == NUMBER:
        return list(map(str, values.tolist()))
    return [f"{value:.6g}" if value == value else "" for value in values.tolist()]
