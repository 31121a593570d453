"""`stereoviz encode`."""

from pathlib import Path
from typing import Annotated

import typer

from stereoviz.cli import options
from stereoviz.cli.reporting import run_job, summarise
from stereoviz.coding.settings import ROWS, Role, Scheme
from stereoviz.errors import InputError
from stereoviz.io.atomic import atomic_write, require_writable

Panorama = Annotated[
    Path, typer.Argument(metavar="IMAGE", help="An equirectangular panorama.", readable=False)
]
Rate = Annotated[
    float, typer.Option("--bpp", metavar="X", help="The largest rate, in bits per pixel at --rows.")
]
RoleName = Annotated[
    Role,
    typer.Option("--role", case_sensitive=False, help="A side stream is decoded with another view's help."),
]
SchemeName = Annotated[
    Scheme | None,
    typer.Option(
        "--scheme", case_sensitive=False, help="Of a side stream: depth by default, or the paper's coset."
    ),
]
Rows = Annotated[int, typer.Option("--rows", metavar="N", help="The resolution, from 32 to 256.")]
Scales = Annotated[
    str | None, options.file_option("--dictionary", help="A dictionary file or name. By default, 'uniform'.")
]


def encode(
    image: Panorama,
    bpp: Rate,
    output: options.Output,
    role: RoleName = "alone",
    scheme: SchemeName = None,
    rows: Rows = ROWS,
    dictionary: Scales = None,
    threads: options.Threads = None,
    quiet: options.Quiet = False,
) -> None:
    """Compress one panorama's grey levels into a stream of atoms."""
    from stereoviz.api.coding import encode_file_steps
    from stereoviz.io.images.photograph import IMAGE_SUFFIXES

    require_writable(output, [image, Path(dictionary) if dictionary else None])
    if output.suffix.lower() in IMAGE_SUFFIXES:
        raise InputError(f"{output} would hold a stream under an image's name. End its name in .svc.")
    encoded = run_job(encode_file_steps(image, bpp, role, scheme, rows, dictionary), quiet, logged=False)
    with atomic_write(output) as temporary:
        temporary.write_bytes(encoded.data)
    kind = "a stream that stands alone" if role == "alone" else f"a side stream ({encoded.stream.kind})"
    summarise(
        f"Coded {2 * rows}×{rows} pixels as {len(encoded.codes):,} atoms in {len(encoded.data):,} bytes, "
        f"{encoded.bpp:.4f} bpp.",
        f"Wrote {kind} to {output}.",
        quiet=quiet,
    )
