"""A correspondence as in the paper's Fig. 3, with both patches and their atoms, and then its numbers."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt

from stereoviz.geometry.epipolar import epipolar_error
from stereoviz.geometry.rays import lonlat_from_ray
from stereoviz.gui.inspector.info_table import InfoRow, InfoTable
from stereoviz.gui.inspector.tiles import CloseUpRow, TileGrid
from stereoviz.gui.widgets.controls import button, column_of
from stereoviz.gui.widgets.panel import Panel
from stereoviz.matching.pairs import Pairs
from stereoviz.pursuit.energy import Energy
from stereoviz.records import Array
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inspector.inspection import (
    Inspection,
    InspectionTarget,
    enlarge,
    inspection_target,
    own_step_and_rho,
    show_step,
)
from stereoviz.workspace.inspector.strip import grey_limit
from stereoviz.workspace.matching.quantities import NCC, QUANTITIES, SCALE_UNIT, depth_unit, dictionary_scales

STEPS = 3
_PATCH_TIP = (
    "The patch as it was photographed, but grey, and whitened so that edges stand out. The right one covers "
    "the same piece of surface as the left one, so its shape shows the foreshortening."
)
_ATOM_TIP = (
    "MVMP approximates both patches by three atom pairs, shown here times their coefficients. The "
    "inspected correspondence has a frame. Click to see how this atom pair was chosen."
)

_NO_VALUE = "–"

TERMS = {
    "fidelity": "The residual energy of both patches. Every atom pair lowers it.",
    "epipolar": "The cost of deviating from the epipolar geometry: W, weighted by ρ.",
    "coefficient": "The cost of unequal coefficients in the two views, weighted by ρ.",
    "sparsity": "The cost of using atoms at all: 1 for each atom pair.",
}


class AtomsPage(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.photos = CloseUpRow()
        self.figure = TileGrid([("patch", _PATCH_TIP), *((f"atom {n + 1}", _ATOM_TIP) for n in range(STEPS))])
        for tiles in self.figure.tiles:
            for step, tile in enumerate(tiles[1:]):
                tile.setCursor(Qt.CursorShape.PointingHandCursor)
                tile.clicked.connect(partial(show_step, workspace, step))
        self._numbers, self._energy = InfoTable(), InfoTable()
        self._watch = button("Watch MVMP choose these atoms", partial(enlarge, workspace, "pursuit"))
        column_of(self, self.photos, self.figure, self._watch, self._numbers, self._energy)
        self.watch(inspection_target, self._show_numbers)
        self.watch(lambda state: (state[Inspection], own_step_and_rho(state)), lambda now: self._show(*now))

    def _show_numbers(self, target: InspectionTarget | None) -> None:
        correspondence = None if target is None else target.correspondence
        self._numbers.show_rows([] if correspondence is None else correspondence_rows(correspondence))

    def _show(self, inspection: Inspection, own: tuple[int, float] | None) -> None:
        self.photos.show_inspection(inspection)
        self.figure.clear()
        for widget in (self.figure, self._watch, self._energy):
            widget.setVisible(own is not None or not inspection.close_ups)
        if own is None:
            self._energy.show_rows(energy_rows(None, None))
            return
        steps = inspection.pursuits[own[1]]
        self._energy.show_rows(energy_rows(steps[own[0]].winner.change, steps[-1].energy))
        for side, (patch, *atoms) in enumerate(self.figure.tiles):
            view, limit = inspection.patch_views[side], grey_limit(steps)
            patch.show_patch(view, steps[0].before[side], limit)
            for tile, step in zip(atoms, steps, strict=True):
                tile.show_patch(view, step.winner.parts[side], limit)
            atoms[own[0]].marked = True


def energy_rows(change: Energy[float] | None, final: Energy[float] | None) -> list[InfoRow]:
    """The change in each term from one atom pair, and the term's value at the end of the pursuit."""
    meaning = (
        "MVMP minimises the sum of these terms. The columns give the change from this atom pair, and the "
        "value after all three."
    )
    rows = [InfoRow("Energy", meaning, ("This step", "After all three"), "caption")]
    for term, meaning in TERMS.items():
        values = (signed(getattr(change, term)), f"{getattr(final, term):.2f}") if change else ("", "")
        rows.append(InfoRow(term.capitalize(), meaning, values))
    return rows


def signed(value: float) -> str:
    return f"{value:+.{2 if abs(value) < 10 else 1 if abs(value) < 1000 else 0}f}".replace("-", "−")


def correspondence_rows(correspondence: Pairs) -> list[InfoRow]:
    """The table for one row of `Pairs`."""
    left, right, chosen = correspondence.left, correspondence.right, correspondence.mvmp_right

    added = bool(correspondence.added)

    def both(own: str, refined: str) -> tuple[str, ...]:
        if added:
            return (refined,)
        return own, refined if correspondence.verified else _NO_VALUE

    errors = (
        f"{np.degrees(epipolar_error(correspondence.pose, left.ray, atom.ray)):.3f}°"
        for atom in (chosen, right)
    )
    return [
        InfoRow(
            "Depth",
            f"{QUANTITIES['depth'].meaning} The value after ± is one standard deviation.",
            (depth_text(correspondence),),
        ),
        InfoRow("NCC", QUANTITIES[NCC].meaning, (_ncc(correspondence),)),
        InfoRow(
            "Left centre", "The longitude and latitude of the left atom's centre.", (_lon_lat(left.ray),)
        ),
        InfoRow("", "", ("Added by hand",) if added else ("MVMP", "Refined"), "caption"),
        InfoRow(
            "Right centre",
            "The longitude and latitude of the right atom: as MVMP chose it, on the patch's pixel grid, "
            "and after alignment.",
            both(_lon_lat(chosen.ray), _lon_lat(right.ray)),
        ),
        InfoRow(
            "W", QUANTITIES["W"].meaning, both(_distance(correspondence.mvmp_W), _distance(correspondence.W))
        ),
        InfoRow("Error", QUANTITIES["error"].meaning, both(*errors)),
        InfoRow("", "", ("Left", "Right"), "caption"),
        InfoRow(
            "a, b",
            "The coefficients of the left and the right atom. They are similar in a correct correspondence.",
            (f"{left.coefficient:.2f}", f"{right.coefficient:.2f}"),
        ),
        InfoRow(
            "α, β",
            f"The scales across and along the atom's ridge, {SCALE_UNIT}. Larger values mean a smaller atom. "
            "A guided right atom's include the foreshortening.",
            tuple(
                "{:.1f}, {:.1f}".format(*dictionary_scales(atom, correspondence.origin.pitch))
                for atom in (left, right)
            ),
        ),
    ]


def depth_text(correspondence: Pairs) -> str:
    if correspondence.depth is None or correspondence.depth_sigma is None:
        return "none: pure rotation"
    if not correspondence.verified:
        return "none: rejected"
    if not np.isfinite(correspondence.depth):
        return "too far to measure"
    # Enough decimals to show two digits of the uncertainty.
    decimals = int(np.clip(1 - np.floor(np.log10(max(float(correspondence.depth_sigma), 1e-9))), 0, 6))
    depth, sigma = correspondence.depth, correspondence.depth_sigma
    return f"{depth:.{decimals}f} ± {sigma:.{decimals}f} {depth_unit(correspondence.pose)}"


def _ncc(correspondence: Pairs) -> str:
    return f"{correspondence.ncc:.3f}" if np.isfinite(correspondence.ncc) else _NO_VALUE


def _distance(value: Array | None) -> str:
    return _NO_VALUE if value is None else f"{value:.2e}"


def _lon_lat(ray: Array) -> str:
    lon, lat = np.degrees(lonlat_from_ray(ray))
    return f"{lon:.1f}°, {lat:.1f}°"
