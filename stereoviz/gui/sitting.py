"""One sitting at the window, from the moment that its features are loaded."""

from pathlib import Path

from stereoviz.api.datasets import is_dataset
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.gui.editing.recovery import Recovery
from stereoviz.gui.remembering import furnish, preferences_of
from stereoviz.gui.screenshot import Screenshot
from stereoviz.gui.window import Window
from stereoviz.workspace.dataset import browse_dataset
from stereoviz.workspace.features import add_every_rule
from stereoviz.workspace.learning import set_full_speed, start_learning
from stereoviz.workspace.matching import use_dictionary
from stereoviz.workspace.preferences import Preferences, write_preferences
from stereoviz.workspace.reopening import open_workspace


class Sitting:
    """`path` is a workspace or a data set to open. With `screenshot`, nothing else is written."""

    def __init__(
        self,
        window: Window,
        preferences: Preferences,
        path: Path | None,
        dictionary: Dictionary | None,
        learn: bool,
        screenshot: Path | None,
    ) -> None:
        self._window, workspace = window, window.workspace
        with workspace.batch():
            add_every_rule(workspace)
            if dictionary is not None:
                use_dictionary(workspace, dictionary, "as given")
        if path is not None:
            (browse_dataset if is_dataset(path) else open_workspace)(workspace, path)
        if learn:
            set_full_speed(workspace, screenshot is not None)
            start_learning(workspace)
        furnish(window, preferences)
        self._taker = None if screenshot is None else Screenshot(window, screenshot)
        self._recovery = Recovery(window) if screenshot is None else None

    def remember(self) -> None:
        """Call it while the window still stands."""
        if self._taker is None:
            write_preferences(preferences_of(self._window))

    def finish(self, interrupted: bool) -> None:
        """Call it once the jobs have ended. It raises whatever kept the screenshot from being saved."""
        if self._recovery is not None:
            self._recovery.finish()
        if self._taker is not None and not interrupted:
            self._taker.require_saved()
