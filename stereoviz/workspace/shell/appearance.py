"""How the window looks."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from stereoviz.workspace.core.workspace import Workspace

ThemeChoice: TypeAlias = Literal["system", "light", "dark"]

INSPECT_LAYOUT = "Inspect"


@dataclass(frozen=True)
class Appearance:
    """`layout` names the set of displayed panels."""

    theme: ThemeChoice = "system"
    system_is_dark: bool = True
    layout: str = INSPECT_LAYOUT
    presenting: bool = False
    inspector_enlarged: bool = False

    @property
    def dark(self) -> bool:
        return self.system_is_dark if self.theme == "system" else self.theme == "dark"


def show_layout(workspace: Workspace, layout: str) -> None:
    workspace.update(Appearance, layout=layout)


def toggle_presenting(workspace: Workspace) -> None:
    workspace.update(Appearance, presenting=not workspace.state[Appearance].presenting)


def follow_system(workspace: Workspace, wants_light: bool) -> None:
    """If the system has no preference, the dark theme is used, as it suits photographs best."""
    workspace.update(Appearance, system_is_dark=not wants_light)
