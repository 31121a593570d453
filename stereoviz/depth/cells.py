"""One view's planes at one level of the pyramid, and the steps that improve them."""

import cv2
import numpy as np

from stereoviz.depth import cost
from stereoviz.depth.consistency import round_trips
from stereoviz.depth.labelling import choose_planes
from stereoviz.depth.proposals import FIT_POINTS, propose, search_rows, transfer_planes
from stereoviz.depth.rectify import CELL, CELL_CENTRES, RectifiedView
from stereoviz.records import Array
from stereoviz.simd import LANES

f32 = np.float32

# Bands of cells are solved apart, each with this many rows of its neighbours.
_OVERLAP = 3
# The largest penalty between two cells, and the pixels of disparity at which it is reached.
_SMOOTHNESS, _STEP = 0.105, 3.3
# Across a colour difference of this size the penalty falls by 1/e, towards the floor.
_EDGE, _EDGE_FLOOR = 24, 0.16
# Confidence falls to zero at this cost, and to half at this variance of grey.
_CONFIDENT_COST, _CONFIDENT_VARIANCE = 0.47, 2.9
_CONSISTENT_WITHIN, _INCONSISTENT_WEIGHT = 2.0, 0.3
_SEARCH_ABOVE = 0.15
# Colour offsets between the views are smoothed over about this share of the rows.
_OFFSET_REACH = 0.09


class Cells:
    """`planes` (rows, columns, 3) are in the view's rectified frame, and `costs` are theirs.

    `offset` is what exposure and shading add to the cells' colours in the other view, and `tolerance` widens
    the colour term where that is much. `partners` and `errors` come from the last left-right check.
    """

    def __init__(
        self, own: RectifiedView, other: RectifiedView, max_disparity: float, coarser: "Cells | None"
    ) -> None:
        self.own, self.other, grid = own, other, own.grid
        self.shape = shape = grid.shape[0] // CELL, grid.shape[1] // CELL
        self.row_trig = grid.row_trig[CELL_CENTRES].copy()
        self.column_trig = grid.column_trig[CELL_CENTRES].copy()
        self.max_disparity = max_disparity
        self.angles = other.grid.origin, grid.pitch, grid.phi_step, max_disparity
        sines = self.column_trig[:, 1]
        self._row_offsets = cost.window_row_offsets(sines, grid.pitch / grid.phi_step, grid.shape[0])
        self._templates = np.empty((*shape, cost.TEMPLATE_SIZE), f32)
        cost.fill_templates(own.channels, self._row_offsets, self._templates)
        self.variance = np.nan_to_num(self._templates[..., cost.VARIANCE])
        self._colours = own.channels[:, CELL_CENTRES, CELL_CENTRES].copy()
        self._weights = f32(_SMOOTHNESS) * edge_weights(self._colours, _EDGE, _EDGE_FLOOR)
        self._steepness = steepness(sines, _STEP * grid.pitch)
        self.partners, self.errors = np.zeros((2, *shape), f32)
        if coarser is None:
            self.planes, self.costs = np.zeros((*shape, 3), f32), np.full(shape, 0.3, f32)
            self.offset, self.tolerance = np.zeros((3, *shape), f32), f32(30)
        else:
            self.planes, self.costs = (
                old.repeat(2, 0).repeat(2, 1) for old in (coarser.planes, coarser.costs)
            )
            self.offset, self.tolerance = coarser.offset.repeat(2, 1).repeat(2, 2), coarser.tolerance
        self._expected = self._colours + self.offset

    def check_against(self, other: "Cells") -> None:
        self.partners, self.errors = round_trips(self.planes, self.own.grid, other.planes, other.own.grid)

    def confidence(self, checked: bool = True) -> Array:
        """From 0 to 1. While the planes are still rough, the left-right check should not count."""
        fit = np.maximum(1 - self.costs / f32(_CONFIDENT_COST), 0)
        fit *= self.variance / (self.variance + f32(_CONFIDENT_VARIANCE))
        return fit * self._consistency() if checked else fit

    def _consistency(self) -> Array:
        return np.where(self.errors < _CONSISTENT_WITHIN, f32(1), f32(_INCONSISTENT_WEIGHT))

    def rows_round(self, band: slice, overlap: int) -> Array:
        return np.arange(band.start - overlap, band.stop + overlap) % self.shape[0]

    def window_costs(self, rows: Array, candidates: Array) -> Array:
        costs, grid = np.empty((len(rows), self.shape[1], LANES), f32), self.own.grid
        cost.window_costs(
            self._expected, self.other.channels, self.tolerance, self._templates, self._row_offsets,
            grid.row_trig, grid.column_trig, self.angles, rows, candidates, costs,
        )  # fmt: skip
        return costs

    def improved(self, band: slice, kinds: Array, seed: int, given: Array, confidence: Array) -> Array:
        """A band's new planes and costs, (rows, columns, 4), chosen from one candidate of each kind."""
        rows = self.rows_round(band, _OVERLAP)
        candidates = np.empty((len(rows), self.shape[1], 3, LANES), f32)
        propose(
            self.planes, given, confidence, self.row_trig, self.column_trig, f32(self.own.grid.pitch), kinds,
            seed, rows, np.empty((FIT_POINTS, 6), f32), candidates,
        )  # fmt: skip
        costs, weights = self.window_costs(rows, candidates), self._weights[rows]
        chosen = choose_planes(
            costs, candidates, self.row_trig[rows], self.column_trig, weights, self._steepness
        )
        return chosen[_OVERLAP:-_OVERLAP]

    def searched(self, band: slice) -> Array:
        """A band's planes, with each poor one replaced by a search along its row. Those face the camera."""
        grid, other, (cos, sin) = self.own.grid, self.other.grid, self.column_trig.T
        ends = ((np.pi - np.arccos(cos) - other.origin) / grid.pitch + 2).astype(np.int64)
        partners, sums = np.full(self.costs[band].shape, -1, np.int64), np.empty(other.shape[1], f32)
        wanted = self.costs > _SEARCH_ABOVE
        search_rows(self.own.channels, self.other.channels, wanted, ends, band.start, sums, partners)
        rows, columns = (np.arange(side)[CELL_CENTRES] for side in grid.shape)
        inverse_depth = cos + sin * (other.column_trig[:, 0] / other.column_trig[:, 1])[partners]
        facing = grid.local_rays(rows[band, None], columns) * inverse_depth[..., None]
        return np.where(partners[..., None] < 0, self.planes[band], facing)

    def transferred(self, other: "Cells") -> Array:
        """The other view's planes where they land in this one."""
        planes = self.planes.copy()
        transfer_planes(other.planes, other.partners, other.costs, np.full(self.shape, np.inf, f32), planes)
        return planes

    def match_colours(self) -> None:
        """Estimate the offset from the present planes: its mean, and then a smooth field about that."""
        rows = np.arange(self.own.grid.shape[0], dtype=f32)[CELL_CENTRES, None].repeat(self.shape[1], 1)
        seen = np.array(
            [
                cv2.remap(channel, self.partners, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
                for channel in self.other.channels
            ]
        )
        difference = seen - self._colours
        valid = np.isfinite(difference[0])
        difference[:, ~valid] = 0
        weight = valid * (self.confidence() + f32(0.02) * self._consistency())
        total = max(weight.sum(), f32(1e-6))
        mean = (difference * weight).sum(axis=(1, 2), keepdims=True) / total
        self.tolerance = f32(2.5 * (np.abs(difference).sum(axis=0) * weight).sum() / total)
        weight /= 1 + (np.abs(difference - mean).sum(axis=0) / f32(20)) ** 2
        size = (max(int(_OFFSET_REACH * self.shape[0]), 3) | 1,) * 2
        weight, *field = (
            cv2.blur(cv2.blur(each, size), size) for each in (weight, *(weight * (difference - mean)))
        )
        self.offset = mean + np.array(field) / (weight + f32(0.002))
        self._expected = self._colours + self.offset


def edge_weights(channels: Array, edge: float, floor: float) -> Array:
    """For the edges to the left of and above each site: 1 within one colour, and `floor` between two."""
    weights = np.empty((*channels.shape[1:], 2), f32)
    for index, axis in enumerate((2, 1)):
        step = np.abs(channels - np.roll(channels, 1, axis)).sum(axis=0)
        # Beside a mask the step is NaN, which counts as a moderate edge.
        weights[..., index] = np.exp(np.where(step >= 0, step * f32(-1 / edge), f32(-1.2)))
    return f32(floor) + f32(1 - floor) * weights


def steepness(sines: Array, disparity: float) -> Array:
    """For each column, the inverse of the gap in inverse depth that amounts to this disparity."""
    return np.maximum(sines, f32(0.3)) / f32(disparity)
