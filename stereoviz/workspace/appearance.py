"""How the window looks."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from stereoviz.workspace.workspace import Workspace

ThemeChoice: TypeAlias = Literal["system", "light", "dark"]

INSPECT = "Inspect"


@dataclass(frozen=True)
class Appearance:
    """`layout` names the set of panels on show."""

    theme: ThemeChoice = "system"
    system_is_dark: bool = True
    layout: str = INSPECT
    presenting: bool = False

    @property
    def dark(self) -> bool:
        return self.system_is_dark if self.theme == "system" else self.theme == "dark"


def show_layout(workspace: Workspace, layout: str) -> None:
    workspace.update(Appearance, layout=layout)


def toggle_presenting(workspace: Workspace) -> None:
    workspace.update(Appearance, presenting=not workspace.state[Appearance].presenting)


def follow_system(workspace: Workspace, wants_light: bool) -> None:
    """Where the system has no wish, dark suits photographs best."""
    workspace.update(Appearance, system_is_dark=not wants_light)
