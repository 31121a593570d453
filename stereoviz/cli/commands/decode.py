"""`stereoviz decode`."""

from pathlib import Path
from typing import Annotated

import typer

from stereoviz.cli import options
from stereoviz.cli.reporting import run_job, summarise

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
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
) -> None:
    """Decode a stream into a grey PNG panorama."""
    from stereoviz.api.coding import decode_file_steps
    from stereoviz.api.export import require_no_photograph, write_decoded
    from stereoviz.io.outputs import require_named_output

    inputs = [stream, reference, pose, Path(dictionary) if dictionary else None]
    require_named_output(output, "png", inputs, overwrite)
    require_no_photograph(output, overwrite)
    decoded = run_job(decode_file_steps(stream, reference, pose, dictionary), quiet, logged=False)
    write_decoded(output, decoded)
    rows, found, sent = len(decoded.image), len(decoded.atoms), len(decoded.resolved)
    atoms = f"{sent:,} atoms" if found == sent else f"{found:,} of {sent:,} atoms"
    summarise(f"Decoded {2 * rows}×{rows} pixels from {atoms}.", f"Wrote them to {output}.", quiet=quiet)
