"""Messages to the user."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Severity: TypeAlias = Literal["notice", "warning", "error"]


@dataclass(frozen=True)
class MessageButton:
    """A button beside a message, and the command of the workspace that it runs."""

    text: str
    command: Callable[[Any], object]


@dataclass(frozen=True)
class Message:
    """`topic` is the kind of job, or the feature, that posted it. `error` is what a failed job raised.

    A notice expires unless it is `persistent`. Warnings and errors stay until they are dismissed.
    """

    topic: str
    text: str
    level: Severity = "notice"
    error: Exception | None = None
    button: MessageButton | None = None
    persistent: bool = False


@dataclass(frozen=True)
class Messages:
    items: tuple[Message, ...] = ()
