"""The program's entry: it runs one command, and turns its failures into messages and exit codes."""

import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from stereoviz.cli.interruption import handling_ctrl_c
from stereoviz.cli.reporting import print_message
from stereoviz.cli.routing import COMMANDS, HELP_FLAGS, command_named
from stereoviz.errors import InputError, NoAnswerError
from stereoviz.io.atomic import DISK_FULL, is_disk_full

BAD_INPUT = 2
NO_ANSWER = 3
INTERRUPTED = 130
_GC_THRESHOLD = 20_000
_SWITCH_SECONDS = 0.0005


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Pillow warns of odd metadata in Python's own words, which mean nothing to a user.
    warnings.filterwarnings("ignore", module="PIL")
    # Each copy of OpenBLAS starts threads that would spin while the pool needs their cores.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    if command_named(sys.argv[1:]):
        # Imports make most objects and no garbage, and must not keep the pool's threads waiting for the GIL.
        gc.set_threshold(_GC_THRESHOLD)
        sys.setswitchinterval(_SWITCH_SECONDS)
    code = run(sys.argv[1:])
    # Otherwise Python spends tenths of a second collecting numba's modules.
    gc.freeze()
    # Python now waits for the pool's last chunks; a further Ctrl-C ends that without a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(code)


def run(arguments: Sequence[str]) -> int:
    """Run the program and return its exit code."""
    try:
        with handling_ctrl_c():
            code = _invoke(arguments)
    except InputError as error:
        return _failed(str(error), BAD_INPUT)
    except NoAnswerError as error:
        return _failed(str(error), NO_ANSWER)
    except MemoryError:
        return _failed(
            "There is not enough memory. Close other programs, or work at a smaller size.", BAD_INPUT
        )
    except OSError as error:
        if not is_disk_full(error):
            raise
        return _failed(DISK_FULL, BAD_INPUT)
    except KeyboardInterrupt:
        code = INTERRUPTED
    if code == INTERRUPTED:
        print_message("Interrupted. No file was left half written.")
    return code


def _invoke(arguments: Sequence[str]) -> int:
    # Here, so that a Ctrl-C while it loads ends in a message too.
    import typer

    name = command_named(arguments)
    module, program, rest = (
        (name, f"stereoviz {name}", arguments[1:]) if name else ("window", "stereoviz", arguments)
    )
    listing = "\n".join(f"  {command:<10}{summary}" for command, summary in COMMANDS.items())
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(
        # \b keeps the lines that follow from being joined into a paragraph.
        epilog=None if name else f"\b\nCommands, each with its own --help:\n{listing}",
        context_settings={"help_option_names": list(HELP_FLAGS), "max_content_width": 110},
    )(getattr(import_module(f"stereoviz.cli.commands.{module}"), module))
    try:
        return typer.main.get_command(app).main(list(rest), program, standalone_mode=False) or 0
    except typer.TyperException as error:
        raise InputError(f"{' '.join(error.format_message().split())} See '{program} --help'.") from error


def _failed(message: str, code: int) -> int:
    print_message(f"Error: {message}")
    return code
