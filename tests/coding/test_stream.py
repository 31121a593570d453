import zlib
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.coding.decoder import standalone_image
from stereoviz.coding.entropy import AdaptiveModel, SymbolWriter
from stereoviz.coding.shapes import shapes_for
from stereoviz.coding.stream import MAX_LEVEL, Stream, index_moduli, read_stream, write_stream
from stereoviz.errors import InputError

# Streams of version 1. Every later release must read them as they are read here.
GOLDEN = {
    "alone": bytes.fromhex("a13f9c04711ee140342ab3c9f21b041c46b0de01380a98291c01b227af62"),
    "coset": bytes.fromhex("a14a312094cc0e9f6a43a186ce83fd24fe6e87c6321cd93a08116815a7"),
    "depth": bytes.fromhex("a1a1f15d18a8cc0580c36dfef1840b1c000c9f6af910a3d522dd454f72"),
}
INDICES = [[0, 7, 0], [9, 100, 5], [20, 3, 0], [20, 3, 7], [20, 500, 2], [24, 77, 3], [47, 400, 6]]
LEVELS = [40, -3, 1, -1, 9, 2, -5]
# α and β in sixteenths, the number of positions, and whether it is a ridge.
SHAPES = {
    0: (23, 23, 49, False),
    9: (91, 45, 383, False),
    20: (64, 64, 640, True),
    24: (91, 23, 327, True),
    47: (724, 91, 10294, True),
}


def with_checksum(body):
    return body + zlib.crc32(body).to_bytes(4, "little")


@pytest.mark.parametrize(("kind", "rows", "count"), [("alone", 128, 7), ("coset", 128, 7), ("depth", 40, 6)])
def test_golden_streams_read_as_they_were_written(kind, rows, count):
    stream = read_stream(GOLDEN[kind], Dictionary.paper())
    assert (stream.kind, stream.rows, stream.mean, stream.step) == (kind, rows, 120, 64)
    assert (stream.indices.tolist(), stream.levels.tolist()) == (INDICES[:count], LEVELS[:count])
    assert write_stream(stream) == GOLDEN[kind]


def test_the_uniform_shapes_and_their_cosets_never_change():
    shapes = shapes_for(None, 256)
    table = np.array(
        [*index_moduli(shapes, "coset"), shapes.position_count, 16 * shapes.alpha, 16 * shapes.beta]
    )
    assert zlib.crc32(table.astype("<u4").tobytes()) == 2256194130


def test_the_golden_image_is_the_one_that_the_manual_defines():
    def ray(lon, lat):
        return np.stack([np.cos(lat) * np.sin(lon), -np.sin(lat), np.cos(lat) * np.cos(lon)], axis=-1)

    steps = (np.arange(256) + 0.5) * np.pi / 128
    lons, lats = np.meshgrid(steps - np.pi, np.pi / 2 - steps[:128])
    rays, total = ray(lons, lats), 0
    for (shape, position, orientation), level in zip(INDICES, LEVELS, strict=True):
        alpha, beta, positions, ridge = SHAPES[shape]
        lon, lat = 2 * np.pi * position * 0x61C88647 / 2**32, np.arcsin(1 - (2 * position + 1) / positions)
        axes = ray(lon + np.pi / 2, 0 * lat), ray(lon, lat - np.pi / 2)
        east, south = (2 * rays @ axis / (1 + rays @ ray(lon, lat)) for axis in axes)
        cos, sin = np.cos(np.pi * orientation / 16), np.sin(np.pi * orientation / 16)
        u, v = alpha / 16 * (east * cos + south * sin), beta / 16 * (south * cos - east * sin)
        atom = (2 - 4 * u * u if ridge else 1) * np.exp(-u * u - v * v) * (u * u + v * v < 9)
        total += 64 * level * atom * np.sqrt(np.pi * alpha * beta / (1.5 if ridge else 0.5)) / 16 / 128
    expected = 120 + total - np.average(total, weights=np.cos(lats))
    assert np.ptp(expected) > 150
    assert np.abs(standalone_image(read_stream(GOLDEN["alone"])) - expected.clip(0, 255)).max() < 0.05


def test_the_entropy_coder_is_plain_integer_arithmetic():
    rng, writer, model, intervals = (
        np.random.default_rng(0),
        SymbolWriter(),
        AdaptiveModel([16, 3, 1, 8], 5),
        [],
    )
    for size, value in zip(
        rng.integers(2, 4096, 300).tolist(), rng.integers(0, 4, 300).tolist(), strict=True
    ):
        uniform, width = size - 1 - value % 2, 2**24 // size
        intervals.append((uniform * width, width if uniform < size - 1 else 2**24 - uniform * width))
        writer.uniform(uniform, size)
        widths = [1 + weight * (2**24 - 4) // sum(model.weights) for weight in model.weights]
        widths[0] += 2**24 - sum(widths)
        intervals.append((sum(widths[:value]), widths[value]))
        writer.adaptive(value, model)
    state, words = 1234 + 1, b""
    for start, width in reversed(intervals):
        if state >> 40 >= width:
            words, state = words + (state % 2**32).to_bytes(4, "little"), state >> 32
        state = (state // width << 24) + start + state % width
    assert writer.finish(1234) == words + state.to_bytes(8, "little").rstrip(b"\0")


@given(st.sampled_from(list(GOLDEN)), st.integers(32, 256), st.integers(0, 60), st.integers(0, 2**32))
def test_any_stream_reads_back(kind, rows, count, seed):
    rng = np.random.default_rng(seed)
    dictionary = Dictionary.random(seed) if seed % 2 else None
    shapes = shapes_for(dictionary, rows)
    shape = rng.integers(0, len(shapes), count)
    indices = np.column_stack(
        [shape, *(rng.integers(0, limit[shape]) for limit in index_moduli(shapes, kind))]
    )
    indices = indices[np.lexsort(indices.T[::-1])]
    levels = rng.choice([-1, 1], count) * (MAX_LEVEL >> rng.integers(0, 16, count))
    mean, step_code = rng.choice([0, 99, 255], 2).tolist()
    back = read_stream(write_stream(Stream(kind, shapes, mean, step_code, indices, levels)), dictionary)
    assert (back.kind, back.rows, back.mean, back.step_code) == (kind, rows, mean, step_code)
    assert np.array_equal(back.indices, indices)
    assert np.array_equal(back.levels, levels)


@pytest.mark.parametrize("data", GOLDEN.values(), ids=GOLDEN)
def test_every_truncation_and_every_flipped_bit_is_refused(data):
    number = int.from_bytes(data)
    flipped = [(number ^ 1 << bit).to_bytes(len(data)) for bit in range(8 * len(data))]
    for damaged in [
        *flipped,
        *(data[:end] for end in range(len(data))),
        data + b"\0",
        data + b"\n",
        2 * data,
    ]:
        with pytest.raises(InputError, match=r"damaged|not a stereoviz stream"):
            read_stream(damaged, Dictionary.paper())


@settings(max_examples=300)
@given(st.sampled_from(list(GOLDEN.values())), st.integers(0, 30), st.integers(0, 30), st.binary(max_size=40))
def test_any_splice_is_refused(data, start, length, patch):
    damaged = data[:start] + patch + data[start + length :]
    if damaged != data:
        with pytest.raises(InputError):
            read_stream(damaged, Dictionary.paper())


def test_noise_with_a_valid_checksum_cannot_ask_for_thousands_of_atoms():
    rng = np.random.default_rng(0)
    for size in range(1, 60, 3):
        data = with_checksum(b"\xa1" + rng.bytes(size))
        # Entropy-coded symbols look like noise, so some noise is a stream.
        with suppress(InputError):
            assert len(read_stream(data).indices) <= len(data)
    oversized = replace(
        read_stream(GOLDEN["alone"]), indices=np.zeros((4000, 3), int), levels=np.ones(4000, int)
    )
    with pytest.raises(InputError, match="damaged"):
        read_stream(write_stream(oversized))


def test_a_later_version_asks_for_an_update():
    with pytest.raises(InputError, match=r"version 2.*Update"):
        read_stream(with_checksum(b"\xa2" + GOLDEN["alone"][1:-4]))


@pytest.mark.parametrize(
    ("dictionary", "cause"), [(None, "none is"), (Dictionary.log_spaced(), "the one given")]
)
def test_a_wrong_dictionary_is_refused(dictionary, cause):
    with pytest.raises(InputError, match=f"needs the dictionary [0-9a-f]{{6}}, but {cause}"):
        read_stream(GOLDEN["depth"], dictionary)
