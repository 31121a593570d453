"""The displayed correspondences as a table: sorting, stepping through it, and copying rows."""

from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.rays import lonlat_from_ray
from stereoviz.matching.pairs import Verdict
from stereoviz.records import Array
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.matching.display import shown_correspondences, unfiltered_correspondences
from stereoviz.workspace.matching.filters import Filter, HistogramChoice, Limits, set_limits
from stereoviz.workspace.matching.quantities import GROUND_TRUTH_ERROR, NCC, QUANTITIES, VERDICT, MatchSubset
from stereoviz.workspace.matching.selection import Selection, select, selected_index

NUMBER = "number"
WORST_COUNT = 10
_COLUMNS = (GROUND_TRUTH_ERROR, "error", "W", "depth", NCC, "scale", "coefficient")


@dataclass(frozen=True)
class Sorting:
    """`by` is `NUMBER`, `VERDICT` or a key of `QUANTITIES`."""

    by: str = NUMBER
    descending: bool = False


@dataclass(frozen=True)
class RemovedRow:
    """The line from which a correspondence was removed. It is valid while this selection and sorting last."""

    line: int = 0
    selection: Selection | None = None
    sorting: Sorting | None = None


@dataclass(frozen=True)
class WorstLimits:
    """The limits that `show_worst` set. They are dropped for another match, where they would mean nothing."""

    key: str = ""
    limits: Limits | None = None


@dataclass(frozen=True, eq=False)
class CorrespondenceTable:
    """`columns` are in the order of `shown`. Line i of the table displays their entry `order[i]`."""

    shown: MatchSubset
    columns: dict[str, Array]
    sorting: Sorting
    order: Array

    def line_of(self, index: int) -> int:
        return int(np.argmax(self.order == index))

    def title(self, key: str) -> str:
        return (
            QUANTITIES[key].title(self.shown.correspondences.pose) if key in QUANTITIES else key.capitalize()
        )

    def as_text(self, lines: Array) -> str:
        """Some lines as tab-separated text for a spreadsheet, with headings and both atoms' positions."""
        indices = self.order[lines]
        cells = {self.title(key): _texts(key, values[indices]) for key, values in self.columns.items()}
        for side, atoms in (("Left", self.shown.correspondences.left), ("Right", self.shown.right)):
            lon, lat = np.degrees(lonlat_from_ray(atoms.ray[indices]))
            cells |= {f"{side} longitude (°)": _texts("", lon), f"{side} latitude (°)": _texts("", lat)}
        return "\n".join(map("\t".join, [tuple(cells), *zip(*cells.values(), strict=True)])) + "\n"


@dataclass(frozen=True, eq=False)
class MarkedLines:
    """The lines that the user selected in a table. They count while that table and this selection last."""

    table: CorrespondenceTable | None = None
    selection: Selection | None = None
    lines: Array | None = None


def verdict_name(verdict: int) -> str:
    return Verdict(verdict).reason or "verified"


@derived(shown_correspondences, unfiltered_correspondences, lambda state: state[Sorting])
def correspondence_table(
    shown: MatchSubset | None, unfiltered: MatchSubset, sorting: Sorting
) -> CorrespondenceTable | None:
    """Missing values sort last, in either direction."""
    if shown is None:
        return None
    # The unfiltered subset caches its errors, so changing the filter does not compute them again.
    kept = np.searchsorted(unfiltered.rows, shown.rows)
    measured = {
        key: every[kept] for key in _COLUMNS if (every := QUANTITIES[key].values(unfiltered)) is not None
    }
    columns = {NUMBER: shown.rows + 1, **measured, VERDICT: shown.correspondences.verdict}
    sorting = sorting if sorting.by in columns else Sorting()
    values = columns[sorting.by].astype(float)
    return CorrespondenceTable(
        shown, columns, sorting, np.argsort(-values if sorting.descending else values, kind="stable")
    )


def sort_by(workspace: Workspace, key: str) -> None:
    """Sort with the worst values first. Sorting by the same key again reverses the order."""
    table = correspondence_table(workspace.state)
    if table is not None and table.sorting.by == key:
        workspace.put(Sorting(key, not table.sorting.descending))
    else:
        workspace.put(Sorting(key, QUANTITIES[key].descending if key in QUANTITIES else key == VERDICT))


def has_shown_correspondences(state: State) -> bool:
    shown = shown_correspondences(state)
    return shown is not None and len(shown.rows) > 0


def step_selection(workspace: Workspace, step: int) -> None:
    """Select the next (1) or the previous (−1) correspondence in the table's order, wrapping at the ends."""
    table, index = correspondence_table(workspace.state), selected_index(workspace.state)
    if table is not None and len(table.order):
        gap, now = workspace.state[RemovedRow], (workspace.state[Selection], workspace.state[Sorting])
        start = gap.line if (gap.selection, gap.sorting) == now else 0
        line = start + min(step, 0) if index is None else table.line_of(index) + step
        select(workspace, int(table.order[line % len(table.order)]))


def mark_lines(workspace: Workspace, table: CorrespondenceTable, lines: Array) -> None:
    workspace.put(MarkedLines(table, workspace.state[Selection], lines) if len(lines) else MarkedLines())


def marked_indices(state: State) -> Array:
    """Among the displayed correspondences, those selected in the table, or else the selected one."""
    marked = state[MarkedLines]
    if marked.selection is state[Selection] and marked.table and marked.table is correspondence_table(state):
        return marked.table.order[marked.lines]
    index = selected_index(state)
    return np.array([] if index is None else [index], int)


def deselect_leaving_rows(workspace: Workspace) -> None:
    """Clear the selection, which is about to leave the table. Stepping continues from its first line."""
    table, indices = correspondence_table(workspace.state), marked_indices(workspace.state)
    workspace.put(none := Selection())
    if table is not None and len(indices):
        workspace.put(RemovedRow(table.line_of(indices[0]), none, workspace.state[Sorting]))


def show_worst(workspace: Workspace) -> None:
    """Filter to the largest errors, against the ground truth if there is one, and select the first."""
    if (table := correspondence_table(workspace.state)) is None:
        return
    key = GROUND_TRUTH_ERROR if GROUND_TRUTH_ERROR in table.columns else "error"
    with workspace.batch():
        set_limits(workspace, key, None)
        workspace.put(Sorting(key, descending=True))
        if (table := correspondence_table(workspace.state)) is not None and len(table.order):
            minimum = float(table.columns[key][table.order[:WORST_COUNT][-1]])
            set_limits(workspace, key, (minimum, np.inf))
            workspace.put(WorstLimits(key, (minimum, np.inf)))
            workspace.put(HistogramChoice(key))
            select(workspace, None)
            step_selection(workspace, 1)


def drop_worst_limits(workspace: Workspace) -> None:
    worst = workspace.state[WorstLimits]
    if worst.limits and workspace.state[Filter].limits.get(worst.key) == worst.limits:
        set_limits(workspace, worst.key, None)
    workspace.put(WorstLimits())


def _texts(key: str, values: Array) -> list[str]:
    if key == VERDICT:
        return np.array([verdict_name(verdict) for verdict in Verdict])[values].tolist()
    if key == NUMBER:
        return list(map(str, values.tolist()))
    return [f"{value:.6g}" if value == value else "" for value in values.tolist()]
