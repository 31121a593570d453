"""The options that describe cameras, which every command that opens two images takes."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from stereoviz.io.images.optics import CalibrationModel, LensKind, Optics, Split

NONE_GIVEN = Optics()


def _option(kind: Any, name: str, help: str, metavar: str | None = None, **more: Any) -> Any:
    return Annotated[
        kind | None, typer.Option(name, metavar=metavar, help=help, case_sensitive=False, **more)
    ]


_OPTIONS = {
    "calibration": _option(
        list[Path],
        "--calibration",
        "Once for both cameras or twice, left first. A pose in it is used.",
        "FILE",
        readable=False,
    ),
    "calibration_model": _option(
        CalibrationModel, "--calibration-model", "What an OpenCV file's four coefficients describe."
    ),
    "cameras": _option(tuple[str, str], "--cameras", "Which two cameras of a calibration.", "LEFT RIGHT"),
    "lens": _option(LensKind, "--lens", "The kind of lens, for uncalibrated images that are not 2:1."),
    "fov_deg": _option(float, "--fov", "The lens's field of view: across its circle, or the image.", "DEG"),
    "circle": _option(
        tuple[float, float], "--circle", "The centre of the image circle. Found if absent.", "U V"
    ),
    "inner_radius": _option(float, "--inner-radius", "Ignore what is nearer to that centre.", "PIXELS"),
    "outer_radius": _option(float, "--outer-radius", "The image circle's radius. Found if absent.", "PIXELS"),
    "split": _option(Split, "--split", "One file holds both views, the left one first."),
    "pixel_aspect": _option(
        float, "--pixel-aspect", "A pixel's width over its height: 2 for half-width side-by-side.", "RATIO"
    ),
    "rectified": _option(
        bool,
        "--rectified/--raw",
        "Which images these are, if the calibration describes both. Found if absent.",
    ),
}


def with_optics(command: Callable[..., Any]) -> Callable[..., Any]:
    """Put these options in place of a command's parameter `optics`, which gets them as one record."""

    @wraps(command)
    def wrapper(**given: Any) -> Any:
        values = {name: given.pop(name) for name in _OPTIONS}
        return command(
            **given, optics=Optics(**{**values, "calibration": tuple(values["calibration"] or ())})
        )

    parameters = []
    for each in inspect.signature(command).parameters.values():
        spread = [each.replace(name=name, annotation=kind, default=None) for name, kind in _OPTIONS.items()]
        parameters += spread if each.name == "optics" else [each]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper
