"""`stereoviz encode`."""

from pathlib import Path
from typing import Annotated

import typer

from stereoviz.cli import options
from stereoviz.cli.reporting import run_job, summarise
from stereoviz.coding.settings import ROWS, Role, Scheme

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
        "--scheme", case_sensitive=False, help="For a side stream: depth (default), or the paper's coset."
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
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
) -> None:
    """Compress one panorama's grey levels into a stream of atoms."""
    from stereoviz.api.coding import encode_file_steps
    from stereoviz.api.export import write_stream
    from stereoviz.io.outputs import require_named_output

    require_named_output(output, "svc", [image, Path(dictionary) if dictionary else None], overwrite)
    encoded = run_job(encode_file_steps(image, bpp, role, scheme, rows, dictionary), quiet, logged=False)
    write_stream(output, encoded.data)
    kind = "a stream that stands alone" if role == "alone" else f"a side stream ({encoded.stream.kind})"
    summarise(
        f"Coded {2 * rows}×{rows} pixels as {len(encoded.codes):,} atoms in {len(encoded.data):,} bytes, "
        f"{encoded.bpp:.4f} bpp.",
        f"Wrote {kind} to {output}.",
        quiet=quiet,
    )
