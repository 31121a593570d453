"""The stream format: a version byte, entropy-coded symbols and a CRC-32. See docs/file-formats.md."""

import zlib
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.coding.entropy import AdaptiveModel, SymbolReader, SymbolWriter
from stereoviz.coding.settings import BYTES_RANGE, ROWS, ROWS_RANGE, Kind
from stereoviz.coding.shapes import GOLDEN_ANGLE, IDENTIFIER_BITS, ORIENTATIONS, Shapes, shapes_for
from stereoviz.errors import InputError
from stereoviz.records import Array

VERSION = 1
MAX_ATOMS = 8191
MAX_LEVEL = 2**16 - 1
STEP_CODES = 256
# The first byte is this plus the version; no UTF-8 text starts with it.
_MAGIC = 0xA0
_KINDS: tuple[Kind, ...] = ("alone", "depth", "coset")
_SHAPE_CONCENTRATION, _POSITION_CONCENTRATION = 2, 4
# A shape with fewer positions than this is large. Its coefficients are larger, and it is always sent in full.
_MIN_SMALL_SHAPE_POSITIONS = 1024
_MAX_COSET_POSITIONS = 16


@dataclass(frozen=True, eq=False)
class Stream:
    """`indices` are sorted rows of (shape, position, orientation). `levels` are the quantised coefficients.

    No level is zero. In a `coset` stream, positions and orientations are remainders (see `index_moduli`). A
    coefficient is then the atom's inner product with the image, which stays valid if other atoms are lost.
    """

    kind: Kind
    shapes: Shapes
    mean: int
    step_code: int
    indices: Array
    levels: Array

    @property
    def rows(self) -> int:
        return self.shapes.rows

    @property
    def step(self) -> float:
        return quantiser_step(self.step_code)

    @property
    def coefficients(self) -> Array:
        return self.step * self.levels

    @property
    def partial(self) -> Array:
        """True for the atoms of which only the coset is sent."""
        is_small = self.shapes.position_count[self.indices[:, 0]] >= _MIN_SMALL_SHAPE_POSITIONS
        return is_small & (self.kind == "coset")


def quantiser_step(code: int) -> float:
    return float(2 ** (code / 16 - 4))


def index_moduli(shapes: Shapes, kind: Kind) -> tuple[Array, Array]:
    """For each shape, the numbers modulo which its positions and its orientations are sent."""
    if kind != "coset":
        return shapes.position_count, shapes.orientation_count
    position_moduli, orientation_moduli = shapes.position_count.copy(), shapes.orientation_count.copy()
    for shape in np.flatnonzero(shapes.position_count >= _MIN_SMALL_SHAPE_POSITIONS):
        modulus = max(int(position_moduli[shape]) // _MAX_COSET_POSITIONS, _MIN_SMALL_SHAPE_POSITIONS // 2)
        # A stride of about the golden angle spreads a coset's positions evenly over the sphere.
        while abs(modulus * GOLDEN_ANGLE % 2**32 - GOLDEN_ANGLE) > 2**26:
            modulus += 1
        position_moduli[shape] = modulus
        orientation_moduli[shape] = min(orientation_moduli[shape], ORIENTATIONS // 2)
    return position_moduli, orientation_moduli


def write_stream(stream: Stream) -> bytes:
    writer, shapes = SymbolWriter(), stream.shapes
    writer.uniform(_KINDS.index(stream.kind), len(_KINDS))
    writer.uniform(int(stream.rows != ROWS), 2)
    if stream.rows != ROWS:
        writer.uniform(stream.rows - ROWS_RANGE[0], ROWS_RANGE[1] - ROWS_RANGE[0] + 1)
    writer.uniform(int(shapes.identifier is not None), 2)
    if shapes.identifier is not None:
        writer.uniform(shapes.identifier, 2**IDENTIFIER_BITS)
    indices = stream.indices.tolist()
    position_moduli, orientation_moduli = index_moduli(shapes, stream.kind)
    writer.uniform(len(indices), MAX_ATOMS + 1)
    writer.sorted_values([index[0] for index in indices], 0, len(shapes), _SHAPE_CONCENTRATION)
    for shape, group in groupby(indices, lambda index: index[0]):
        writer.sorted_values(
            [index[1] for index in group], 0, int(position_moduli[shape]), _POSITION_CONCENTRATION
        )
    orientation_models, magnitude_models = _adaptive_models(shapes, orientation_moduli)
    for (shape, _, orientation), level in zip(indices, stream.levels.tolist(), strict=True):
        if orientation_moduli[shape] > 1:
            writer.adaptive(orientation, orientation_models[shape])
        exponent = abs(level).bit_length() - 1
        writer.adaptive(exponent, magnitude_models[shape])
        writer.uniform(2 * (abs(level) - 2**exponent) + (level < 0), 2 ** (exponent + 1))
    body = bytes([_MAGIC + VERSION]) + writer.finish(stream.mean * STEP_CODES + stream.step_code)
    return body + zlib.crc32(body).to_bytes(4, "little")


def read_stream(data: bytes, dictionary: Dictionary | None = None) -> Stream:
    """Parse a stream. `dictionary` is ignored if the stream was encoded with the uniform one."""
    if not data or data[0] & 0xF0 != _MAGIC or len(data) > BYTES_RANGE[1]:
        raise InputError("It is not a stereoviz stream. Give a file that 'stereoviz encode' wrote.")
    damaged = InputError(
        "The stream is damaged or truncated, or is another kind of file. Copy it or encode it again."
    )
    if len(data) < 6 or zlib.crc32(data[:-4]) != int.from_bytes(data[-4:], "little"):
        raise damaged
    if data[0] != _MAGIC + VERSION:
        raise InputError(
            f"The stream has version {data[0] - _MAGIC}, but this release reads {VERSION}. Update stereoviz."
        )
    try:
        return _read_symbols(SymbolReader(data[1:-4]), len(data), dictionary)
    except InputError:
        raise
    except ValueError as error:
        raise damaged from error


def _read_symbols(reader: SymbolReader, size: int, dictionary: Dictionary | None) -> Stream:
    kind = _KINDS[reader.uniform(len(_KINDS))]
    rows = ROWS_RANGE[0] + reader.uniform(ROWS_RANGE[1] - ROWS_RANGE[0] + 1) if reader.uniform(2) else ROWS
    identifier = reader.uniform(2**IDENTIFIER_BITS) if reader.uniform(2) else None
    shapes = shapes_for(None if identifier is None else dictionary, rows)
    if shapes.identifier != identifier:
        given = "none is given" if shapes.identifier is None else f"the one given is {shapes.identifier:06x}"
        raise InputError(
            f"The stream needs the dictionary {identifier:06x}, but {given}. "
            "Give --dictionary as it was given to the encoder."
        )
    position_moduli, orientation_moduli = index_moduli(shapes, kind)
    count = reader.uniform(MAX_ATOMS + 1)
    if count > size:
        raise ValueError("the stream claims more atoms than it has bytes")
    shape_numbers = reader.sorted_values(count, 0, len(shapes), _SHAPE_CONCENTRATION)
    shapes_and_positions = [
        (shape, position)
        for shape, group in groupby(shape_numbers)
        for position in reader.sorted_values(
            len(list(group)), 0, int(position_moduli[shape]), _POSITION_CONCENTRATION
        )
    ]
    orientation_models, magnitude_models = _adaptive_models(shapes, orientation_moduli)
    indices, levels = [], []
    for shape, position in shapes_and_positions:
        orientation = reader.adaptive(orientation_models[shape]) if orientation_moduli[shape] > 1 else 0
        indices.append((shape, position, orientation))
        exponent = reader.adaptive(magnitude_models[shape])
        rest, negative = divmod(reader.uniform(2 ** (exponent + 1)), 2)
        levels.append((2**exponent + rest) * (-1 if negative else 1))
    mean, step_code = divmod(reader.finish(), STEP_CODES)
    return Stream(
        kind, shapes, mean, step_code, np.array(indices, np.int64).reshape(-1, 3), np.array(levels, int)
    )


def _adaptive_models(
    shapes: Shapes, orientation_moduli: Array
) -> tuple[list[AdaptiveModel], list[AdaptiveModel]]:
    """Each shape's models of the orientation and of the level's exponent. Similar shapes share a model."""
    # Vertical and horizontal edges are the most common.
    by_modulus = {
        modulus: AdaptiveModel([8 if orientation % 8 == 0 else 3 for orientation in range(modulus)], 1)
        for modulus in set(orientation_moduli)
    }
    small, large = (AdaptiveModel([16] * 5 + [8, 4, 2] + [1] * 8, 24) for _ in range(2))
    magnitude_models = [
        small if count >= _MIN_SMALL_SHAPE_POSITIONS else large for count in shapes.position_count
    ]
    return [by_modulus[modulus] for modulus in orientation_moduli], magnitude_models
