"""What the workspace has to tell its user."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Level: TypeAlias = Literal["notice", "warning", "error"]


@dataclass(frozen=True)
class Remedy:
    """A button beside a message, and the command of the workspace that it runs."""

    text: str
    command: Callable[[Any], object]


@dataclass(frozen=True)
class Message:
    """`topic` is the kind of job, or the feature, that speaks; `error` is what a failed job raised.

    A notice passes after a while unless it is `lasting`; warnings and errors stay until dismissed.
    """

    topic: str
    text: str
    level: Level = "notice"
    error: Exception | None = None
    remedy: Remedy | None = None
    lasting: bool = False


@dataclass(frozen=True)
class Messages:
    items: tuple[Message, ...] = ()
