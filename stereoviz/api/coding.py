"""Encoding a panorama and decoding streams, from and to files."""

from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from stereoviz.api.inputs import FileName, as_image, as_path, open_dictionary
from stereoviz.api.reporting import finish_with_warnings
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.coding.decoder import Decoded, decode_steps
from stereoviz.coding.encoder import Encoded, encode_steps
from stereoviz.coding.entropy import require_coder
from stereoviz.coding.grid import working_grey
from stereoviz.coding.pursuit import pursuit_steps
from stereoviz.coding.settings import BYTES_RANGE, ROWS, Role, Scheme, byte_budget, checked_rows, kind_of
from stereoviz.coding.stream import Stream, read_stream
from stereoviz.errors import InputError, NoAnswerError
from stereoviz.geometry.pose import Pose
from stereoviz.io.images.arrays import ImageSource
from stereoviz.io.images.optics import UnknownLensError
from stereoviz.io.images.photograph import read_image
from stereoviz.io.images.view import view_steps
from stereoviz.io.reading import open_input, prefix_errors
from stereoviz.io.results.pose import read_pose
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array

StreamSource: TypeAlias = bytes | FileName


def coding_dictionary(source: Dictionary | FileName | None) -> Dictionary | None:
    """None stands for the coder's uniform dictionary."""
    return None if source is None or source == "uniform" else open_dictionary(source)


def encode_file_steps(
    path: ImageSource,
    bpp: float,
    role: Role,
    scheme: Scheme | None,
    rows: int,
    dictionary: Dictionary | FileName | None,
) -> Job[Encoded]:
    require_coder()
    kind, rows = kind_of(role, scheme), checked_rows(rows)
    byte_budget(bpp, rows)
    learned = coding_dictionary(dictionary)
    yield Progress(0.0, f"Opening {path.name}")
    picture = replace(read_image(path), lens=None)
    try:
        view = yield from as_part(view_steps(path, picture), 0, 0.1)
    except UnknownLensError as error:
        raise InputError(
            f"{path} is {picture.width}×{picture.height}, not 2:1. "
            "The coder takes one equirectangular panorama: stitch or convert the image first."
        ) from error
    with prefix_errors(path):
        grey = working_grey(view.image, rows)
    if view.image.share < 1:
        notice = f"{path} leaves {1 - view.image.share:.0%} of the sphere blank; it is filled in smoothly."
        yield Progress(0.1, f"Opening {path.name}", notice=notice)
    pursuit = yield from as_part(pursuit_steps(grey, bpp, learned), 0.1, 0.7)
    encoded = yield from as_part(encode_steps(pursuit, bpp, kind), 0.7, 1)
    yield Progress(1.0, "Encoded", encoded)


def decode_file_steps(
    source: StreamSource,
    reference: StreamSource | None,
    pose: Pose | FileName | None,
    dictionary: Dictionary | FileName | None,
) -> Job[Decoded]:
    require_coder()
    learned = coding_dictionary(dictionary)
    name, stream = _open_stream("stream", source, learned)
    other = None
    if stream.kind == "alone":
        if reference is not None or pose is not None:
            yield Progress(0.0, "Decoding", warning=f"{name} stands alone, so no reference or pose is used.")
        pose = None
    elif reference is not None:
        other_name, other = _open_stream("reference", reference, learned)
        if other.kind != "alone":
            raise InputError(f"{other_name} is a side stream. Give a reference encoded with --role alone.")
    known = pose if pose is None or isinstance(pose, Pose) else read_pose(as_path("pose", pose))
    try:
        with prefix_errors(name):
            yield from decode_steps(stream, other, known)
    except NoAnswerError as error:
        raise NoAnswerError(f"{name}: {error}") from error


def _open_stream(argument: str, source: StreamSource, dictionary: Dictionary | None) -> tuple[Path, Stream]:
    """What to call the stream in messages, and the stream."""
    if isinstance(source, bytes | bytearray | memoryview):
        name, data = Path(f"The {argument}"), bytes(source)
    else:
        name = as_path(argument, source)
        with open_input(name) as file:
            data = file.read(BYTES_RANGE[1] + 1)
    with prefix_errors(name):
        return name, read_stream(data, dictionary)


def encode(
    image: FileName | Array,
    bpp: float,
    *,
    role: Role = "alone",
    scheme: Scheme | None = None,
    rows: int = ROWS,
    dictionary: Dictionary | FileName | None = None,
) -> bytes:
    """Compress the grey levels of one panorama into a stream of atoms.

    Parameters
    ----------
    image : path or ndarray, shape (H, 2H) or (H, 2H, 3)
        An equirectangular panorama.
    bpp : float
        The largest rate, in bits per pixel of the coded image.
    role : {"alone", "side"}, default "alone"
        Independent coding, or distributed coding for a decoder that has another view.
    scheme : {"depth", "coset"}, optional
        For a side stream: "depth" by default, or the paper's "coset".
    rows : int, default 128
        The coded image's height, from 32 to 256.
    dictionary : Dictionary or path, optional
        The atoms' scales; by default they are spaced uniformly.

    Returns
    -------
    bytes

    Examples
    --------
    >>> len(sv.encode("left.jpg", 0.5, rows=32)) <= 0.5 * 32 * 64 / 8
    True
    """
    return finish_with_warnings(
        encode_file_steps(as_image("image", image), bpp, role, scheme, rows, dictionary)
    ).data


def decode(
    stream: StreamSource,
    reference: StreamSource | None = None,
    pose: Pose | FileName | None = None,
    *,
    dictionary: Dictionary | FileName | None = None,
) -> Decoded:
    """Decode a stream.

    Parameters
    ----------
    stream : bytes or path
        From `encode`.
    reference : bytes or path, optional
        For a side stream: the left view's stream, coded with the role "alone".
    pose : Pose or path, optional
        For a side stream: ``right_from_left``.
    dictionary : Dictionary or path, optional
        As it was given to the encoder.

    Returns
    -------
    Decoded
        ``image`` is uint8, of shape (rows, 2·rows).

    Examples
    --------
    >>> sv.decode(sv.encode("left.jpg", 0.5, rows=32)).image.shape
    (32, 64)
    """
    return finish_with_warnings(decode_file_steps(stream, reference, pose, dictionary))
