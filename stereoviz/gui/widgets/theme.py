"""The light and the dark theme. A widget that paints itself watches `theme_of`."""

from dataclasses import asdict, dataclass, replace
from string import Template

from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from stereoviz.assets import RESOURCES
from stereoviz.workspace.core.state import State
from stereoviz.workspace.shell.appearance import Appearance

PRESENTING_EMPHASIS = 1.7

_ICONS = RESOURCES / "icons"
_ICON_PIXELS = 72
_LARGE_WHEN_PRESENTING = "QStatusBar QWidget, QFrame[level] QWidget, QFrame[role=strip] QWidget"


@dataclass(frozen=True)
class Theme:
    """`canvas` lies behind the spheres and `panel` behind the rest. `series` suits colour-blind readers."""

    canvas: str
    panel: str
    control: str
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    good: str
    warning: str
    error: str
    series: tuple[str, ...]
    emphasis: float = 1.0
    """Multiplies font sizes and line widths."""


DARK = Theme(
    canvas="#14171c",
    panel="#1d2128",
    control="#2a303a",
    border="#363d49",
    text="#e6e9ee",
    muted="#98a1af",
    accent="#5ab4f0",
    on_accent="#0d1a24",
    good="#4fcfa5",
    warning="#f0b84f",
    error="#f58b7c",
    series=("#56b4e9", "#e69f00", "#2fc49b", "#e08fbc", "#f0e442", "#f07a3a", "#a9a2f5", "#bbbbbb"),
)
LIGHT = Theme(
    canvas="#e9ecf1",
    panel="#fafbfc",
    control="#eceff3",
    border="#d0d6de",
    text="#1d232b",
    muted="#5c6675",
    accent="#0b6cb3",
    on_accent="#ffffff",
    good="#04795a",
    warning="#946000",
    error="#b83a28",
    series=("#0072b2", "#c98600", "#009e73", "#b8588d", "#8a8200", "#d55e00", "#5b4fc4", "#666666"),
)


_PRESENTING = {theme: replace(theme, emphasis=PRESENTING_EMPHASIS) for theme in (DARK, LIGHT)}


def theme_of(state: State) -> Theme:
    theme = DARK if state[Appearance].dark else LIGHT
    return _PRESENTING[theme] if state[Appearance].presenting else theme


def apply_theme(theme: Theme) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    template = Template((RESOURCES / "theme" / "window.qss").read_text(encoding="utf-8"))
    sheet = template.substitute(asdict(theme), icons=_ICONS.as_posix())
    if theme.emphasis > 1:
        sheet += f"{_LARGE_WHEN_PRESENTING} {{ font-size: {round(12 * theme.emphasis)}px; }}"
    if app.styleSheet() != sheet:
        app.setStyle("Fusion")
        app.setPalette(_palette(theme))
        app.setStyleSheet(sheet)


def load_icon(name: str, colour: str) -> QIcon:
    """Load resources/icons/NAME.svg, drawn in the given colour."""
    drawing = (_ICONS / f"{name}.svg").read_bytes().replace(b"currentColor", colour.encode())
    modes = QIcon()
    for mode, opacity in ((QIcon.Mode.Normal, 1.0), (QIcon.Mode.Disabled, 0.3)):
        pixmap = QPixmap(_ICON_PIXELS, _ICON_PIXELS)
        pixmap.fill(QColor(0, 0, 0, 0))
        with QPainter(pixmap) as painter:
            painter.setOpacity(opacity)
            QSvgRenderer(drawing).render(painter)
        modes.addPixmap(pixmap, mode)
    return modes


def _palette(theme: Theme) -> QPalette:
    palette, role = QPalette(QColor(theme.control), QColor(theme.panel)), QPalette.ColorRole
    for colour, roles in (
        (theme.panel, (role.Base, role.ToolTipBase)),
        (theme.control, (role.AlternateBase,)),
        (theme.text, (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)),
        (theme.muted, (role.PlaceholderText,)),
        (theme.accent, (role.Highlight, role.Accent, role.Link)),
        (theme.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.muted))
    return palette
