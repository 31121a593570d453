"""The stream: a version byte, entropy-coded symbols and a CRC-32. docs/coding.md describes it."""

import zlib
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.coding.limits import BYTES_RANGE, ROWS, ROWS_RANGE, Kind
from stereoviz.coding.shapes import GOLDEN, IDENTIFIER_BITS, ORIENTATIONS, Shapes, shapes_for
from stereoviz.coding.symbols import Reader, Tally, Writer
from stereoviz.errors import InputError
from stereoviz.records import Array

VERSION = 1
MAX_ATOMS = 8191
MAX_LEVEL = 2**16 - 1
STEP_CODES = 256
# The first byte is this plus the version; no UTF-8 text starts with it.
_MARK = 0xA0
_KINDS: tuple[Kind, ...] = ("alone", "depth", "coset")
_SHAPE_EVENNESS, _SITE_EVENNESS = 2, 4
# A shape with fewer sites than this is wide, and has larger coefficients.
_WIDE_SITES = 1024
_MAX_COSET_SITES = 16


@dataclass(frozen=True, eq=False)
class Stream:
    """`codes` are rows of (shape, site, turn), in ascending order; `levels`, never zero, count `step`s.

    In a `coset` stream, sites and turns are remainders, and a level is the atom's inner product with the
    image, which keeps its meaning when other atoms are lost.
    """

    kind: Kind
    shapes: Shapes
    mean: int
    step_code: int
    codes: Array
    levels: Array

    @property
    def rows(self) -> int:
        return self.shapes.rows

    @property
    def step(self) -> float:
        return step_of(self.step_code)

    @property
    def coefficients(self) -> Array:
        return self.step * self.levels

    @property
    def partial(self) -> Array:
        """Which atoms are sent only modulo a coset."""
        return (self.shapes.sites[self.codes[:, 0]] >= _WIDE_SITES) & (self.kind == "coset")


def step_of(code: int) -> float:
    return float(2 ** (code / 16 - 4))


def moduli(shapes: Shapes, kind: Kind) -> tuple[Array, Array]:
    """For each shape, the numbers modulo which its sites and turns are sent."""
    if kind != "coset":
        return shapes.sites, shapes.turns
    sites, turns = shapes.sites.copy(), shapes.turns.copy()
    for shape in np.flatnonzero(shapes.sites >= _WIDE_SITES):
        modulus = max(int(sites[shape]) // _MAX_COSET_SITES, _WIDE_SITES // 2)
        # A stride of about the golden angle spreads a coset's sites evenly over the sphere.
        while abs(modulus * GOLDEN % 2**32 - GOLDEN) > 2**26:
            modulus += 1
        sites[shape], turns[shape] = modulus, min(turns[shape], ORIENTATIONS // 2)
    return sites, turns


def write_stream(stream: Stream) -> bytes:
    writer, shapes = Writer(), stream.shapes
    writer.even(_KINDS.index(stream.kind), len(_KINDS))
    writer.even(int(stream.rows != ROWS), 2)
    if stream.rows != ROWS:
        writer.even(stream.rows - ROWS_RANGE[0], ROWS_RANGE[1] - ROWS_RANGE[0] + 1)
    writer.even(int(shapes.identifier is not None), 2)
    if shapes.identifier is not None:
        writer.even(shapes.identifier, 2**IDENTIFIER_BITS)
    codes, (sites, turns) = stream.codes.tolist(), moduli(shapes, stream.kind)
    writer.even(len(codes), MAX_ATOMS + 1)
    writer.ascending([code[0] for code in codes], 0, len(shapes), _SHAPE_EVENNESS)
    for shape, group in groupby(codes, lambda code: code[0]):
        writer.ascending([code[1] for code in group], 0, int(sites[shape]), _SITE_EVENNESS)
    turn_tallies, size_tallies = _tallies(shapes, turns)
    for (shape, _, turn), level in zip(codes, stream.levels.tolist(), strict=True):
        if turns[shape] > 1:
            writer.tallied(turn, turn_tallies[shape])
        octave = abs(level).bit_length() - 1
        writer.tallied(octave, size_tallies[shape])
        writer.even(2 * (abs(level) - 2**octave) + (level < 0), 2 ** (octave + 1))
    body = bytes([_MARK + VERSION]) + writer.finish(stream.mean * STEP_CODES + stream.step_code)
    return body + zlib.crc32(body).to_bytes(4, "little")


def read_stream(data: bytes, dictionary: Dictionary | None = None) -> Stream:
    """A stream of the uniform dictionary needs none, and pays no heed to one that is given."""
    if not data or data[0] & 0xF0 != _MARK or len(data) > BYTES_RANGE[1]:
        raise InputError("It is not a stereoviz stream. Give a file that 'stereoviz encode' wrote.")
    damaged = InputError(
        "The stream is damaged or cut short, or is no stream. Copy it again, or encode it anew."
    )
    if len(data) < 6 or zlib.crc32(data[:-4]) != int.from_bytes(data[-4:], "little"):
        raise damaged
    if data[0] != _MARK + VERSION:
        raise InputError(
            f"The stream is of version {data[0] - _MARK}, and this release reads {VERSION}. Update stereoviz."
        )
    try:
        return _read_symbols(Reader(data[1:-4]), len(data), dictionary)
    except InputError:
        raise
    except ValueError as error:
        raise damaged from error


def _read_symbols(reader: Reader, size: int, dictionary: Dictionary | None) -> Stream:
    kind = _KINDS[reader.even(len(_KINDS))]
    rows = ROWS_RANGE[0] + reader.even(ROWS_RANGE[1] - ROWS_RANGE[0] + 1) if reader.even(2) else ROWS
    identifier = reader.even(2**IDENTIFIER_BITS) if reader.even(2) else None
    shapes = shapes_for(None if identifier is None else dictionary, rows)
    if shapes.identifier != identifier:
        given = "none is given" if shapes.identifier is None else f"the one given is {shapes.identifier:06x}"
        raise InputError(
            f"The stream needs the dictionary {identifier:06x}, but {given}. "
            "Give --dictionary as it was given to the encoder."
        )
    sites, turns = moduli(shapes, kind)
    count = reader.even(MAX_ATOMS + 1)
    if count > size:
        raise ValueError("an atom takes more than a byte")
    owners = reader.ascending(count, 0, len(shapes), _SHAPE_EVENNESS)
    places = [
        (shape, site)
        for shape, group in groupby(owners)
        for site in reader.ascending(len(list(group)), 0, int(sites[shape]), _SITE_EVENNESS)
    ]
    turn_tallies, size_tallies = _tallies(shapes, turns)
    codes, levels = [], []
    for shape, site in places:
        codes.append((shape, site, reader.tallied(turn_tallies[shape]) if turns[shape] > 1 else 0))
        octave = reader.tallied(size_tallies[shape])
        rest, negative = divmod(reader.even(2 ** (octave + 1)), 2)
        levels.append((2**octave + rest) * (-1 if negative else 1))
    mean, step_code = divmod(reader.finish(), STEP_CODES)
    return Stream(
        kind, shapes, mean, step_code, np.array(codes, np.int64).reshape(-1, 3), np.array(levels, int)
    )


def _tallies(shapes: Shapes, turns: Array) -> tuple[list[Tally], list[Tally]]:
    """Each shape's models of the turn and of the level's octave; like shapes share one."""
    # Upright and level edges are the commonest.
    of_turns = {count: Tally([8 if turn % 8 == 0 else 3 for turn in range(count)], 1) for count in set(turns)}
    of_sizes = [Tally([16] * 5 + [8, 4, 2] + [1] * 8, 24) for _ in range(2)]
    return [of_turns[count] for count in turns], [
        of_sizes[int(sites < _WIDE_SITES)] for sites in shapes.sites
    ]
