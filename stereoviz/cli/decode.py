"""`stereoviz decode`."""

from pathlib import Path
from typing import Annotated

import typer

from stereoviz.cli import options
from stereoviz.cli.reporting import run_job, summarise
from stereoviz.errors import InputError
from stereoviz.io.atomic import atomic_write, require_writable

StreamFile = Annotated[
    Path, typer.Argument(metavar="STREAM", help="A file that encode wrote.", readable=False)
]
Reference = Annotated[
    Path | None, options.file_option("--reference", help="For a side stream: the left view's stream.")
]
PoseFile = Annotated[
    Path | None,
    options.file_option("--pose", help="For a side stream: right_from_left, as JSON or a matrix."),
]
Scales = Annotated[str | None, options.file_option("--dictionary", help="As it was given to the encoder.")]


def decode(
    stream: StreamFile,
    output: options.Output,
    reference: Reference = None,
    pose: PoseFile = None,
    dictionary: Scales = None,
    threads: options.Threads = None,
    quiet: options.Quiet = False,
) -> None:
    """Decode a stream into a grey PNG panorama."""
    from PIL import Image

    from stereoviz.api.coding import decode_file_steps

    require_writable(output, [stream, reference, pose, Path(dictionary) if dictionary else None])
    if output.suffix.lower() not in ("", ".png"):
        raise InputError(f"{output} would hold a PNG image under another name. End its name in .png.")
    decoded = run_job(decode_file_steps(stream, reference, pose, dictionary), quiet, logged=False)
    with atomic_write(output) as temporary, temporary.open("wb") as file:
        Image.fromarray(decoded.image).save(file, "PNG")
    rows, found, sent = len(decoded.image), len(decoded.atoms), len(decoded.resolved)
    atoms = f"{sent:,} atoms" if found == sent else f"{found:,} of {sent:,} atoms"
    summarise(f"Decoded {2 * rows}×{rows} pixels from {atoms}.", f"Wrote them to {output}.", quiet=quiet)
