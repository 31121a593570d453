"""How the window looks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Appearance:
    dark: bool = True
