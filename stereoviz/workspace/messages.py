"""What the workspace has to tell its user."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Level: TypeAlias = Literal["notice", "warning", "error"]


@dataclass(frozen=True)
class Message:
    """`topic` is the kind of job, or the feature, that speaks; `error` is what a failed job raised."""

    topic: str
    text: str
    level: Level = "notice"
    error: Exception | None = None


@dataclass(frozen=True)
class Messages:
    items: tuple[Message, ...] = ()
