"""Renders draw lists with OpenGL, through vispy. Every method needs the OpenGL context to be current."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import cv2
import numpy as np
from vispy import gloo
from vispy.gloo import gl

from stereoviz.assets import RESOURCES
from stereoviz.atoms.functions import function_named
from stereoviz.gui.canvas.draw_list import DrawList, Pane
from stereoviz.gui.canvas.ellipses import WAVEFORM_EXTENT
from stereoviz.gui.canvas.layout import PaneLayout
from stereoviz.gui.canvas.opengl.solids import SolidRenderer
from stereoviz.gui.canvas.opengl.textures import PhotoTextures
from stereoviz.gui.canvas.projections import Box, GlobeProjection
from stereoviz.gui.canvas.scene import SphereScene
from stereoviz.gui.canvas.shapes import QUAD, rgba, unit_circle
from stereoviz.records import Array
from stereoviz.workspace.views.tools import SideName

_WAVEFORM_SAMPLES = 64
_POSITION_VERTEX = np.dtype([("a_position", np.float32, 2)])
_SPRITE_VERTEX = np.dtype([("a_position", np.float32, 2), ("a_uv", np.float32, 2)])


class Renderer:
    def __init__(self, context: Any, textures: Mapping[tuple[SideName, bool], PhotoTextures]) -> None:
        self._context = context
        self._photos = textures
        self._programs: dict[tuple[str, ...], tuple[Any, Any]] = {}
        # Keyed by the identity of the pixel array, which each entry keeps alive.
        self._textures: dict[int, tuple[Array, Any]] = {}
        self._used: set[int] = set()
        self._backdrop: DrawList | None = None
        self._cache = gloo.FrameBuffer(gloo.Texture2D(shape=(1, 1, 4)), gloo.RenderBuffer((1, 1)))
        self._solids = SolidRenderer(context, partial(self._texture, whole_sphere=True))
        self._is_cached = False

    def draw(self, scene: SphereScene, layout: PaneLayout, backdrop: DrawList, highlights: DrawList) -> None:
        """A backdrop that is drawn twice in a row is cached as a texture, so that hovering costs little."""
        self._scene, self._layout = scene, layout
        width, height = self._layout.in_device_pixels(layout.whole)[2:]
        self._context.set_viewport(0, 0, width, height)
        self._context.set_state(
            blend=True, depth_test=False, scissor_test=True, blend_func=("one", "one_minus_src_alpha")
        )
        repeated, self._backdrop = backdrop is self._backdrop, backdrop
        if repeated:
            if not self._is_cached:
                self._cache.resize((height, width))
                with self._cache:
                    self._draw_backdrop(backdrop)
            self._clip(layout.whole)
            self._draw_quad(self._cache.color_buffer, np.array([0, height]), np.array([width, -height]))
        else:
            self._draw_backdrop(backdrop)
        self._is_cached = repeated
        self._draw_list(highlights)
        self._context.set_state(scissor_test=False)
        if not repeated:
            for unused in self._textures.keys() - self._used:
                self._textures.pop(unused)[1].delete()
            self._used.clear()

    def _draw_backdrop(self, backdrop: DrawList) -> None:
        self._clip(self._layout.whole)
        self._context.clear(color=rgba(self._scene.colours.background), depth=False, stencil=False)
        self._draw_list(backdrop)

    def _draw_list(self, draw_list: DrawList) -> None:
        layout = self._layout
        bounds = layout.area if self._scene.view_mode == "3d" else layout.whole
        self._clip(bounds)
        if draw_list.solid is not None:
            self._solids.draw(draw_list.solid, layout)
        for pane in draw_list.panes:
            self._context.set_state(depth_test=pane.depth_tested)
            self._draw_pane(pane)
        self._context.set_state(depth_test=False)
        self._clip(bounds)
        self._run(("stroke",), draw_list.strokes, u_ratio=layout.ratio)
        self._clip(layout.whole)
        for sprite in draw_list.sprites:
            self._draw_quad(self._texture(sprite.pixels), sprite.corner, np.array(sprite.pixels.shape[1::-1]))

    def _draw_pane(self, pane: Pane) -> None:
        projection, box = pane.projection, pane.projection.box.within(self._layout.area)
        shared: dict[str, Any] = {
            "u_centre": projection.centre,
            "u_scale": projection.scale,
            "u_ratio": self._layout.ratio,
        }
        if pane.divider is not None:
            self._clip(box._replace(right=pane.divider))
            self._draw_photo(pane, self._photos[pane.side, True], shared)
        if pane.dimming is not None:
            self._clip(box if pane.divider is None else box._replace(left=pane.divider))
            self._draw_photo(pane, self._photos[pane.side, False], shared)
        self._clip(box)
        if pane.waveforms:
            waveform = self._texture(_waveform(self._scene.function))
            self._run(("atom", projection.shader, "WAVEFORM"), pane.waveforms, u_waveform=waveform, **shared)
        self._run(("atom", projection.shader), pane.ellipses, **shared)
        self._run(("stroke",), pane.strokes, u_ratio=self._layout.ratio)

    def _draw_photo(self, pane: Pane, textures: PhotoTextures, shared: dict[str, Any]) -> None:
        projection = pane.projection
        if textures.whole is None:
            return
        variant: tuple[str, ...] = ("photo", projection.shader)
        uniforms = {
            "u_photo": self._texture(textures.whole.pixels, whole_sphere=True),
            "u_rows": len(textures.whole.pixels),
            # OpenGL reads matrices by columns.
            "u_frame": np.ascontiguousarray(projection.frame.T),
            "u_dimming": pane.dimming,
            "u_spotlight": pane.spotlight,
            "u_background": rgba(self._scene.colours.background)[:3],
        }
        if textures.detail is not None:
            variant += ("DETAIL",)
            uniforms |= {
                "u_detail": self._texture(textures.detail.pixels),
                "u_region": textures.detail.extent,
            }
        if isinstance(projection, GlobeProjection):
            # A polygon saves shading the corners of a square.
            corners, mode = (
                projection.centre + (1.02 * projection.scale + 2) * unit_circle(16)[:-1],
                "triangle_fan",
            )
        else:
            corners, mode = (
                projection.box[:2] + QUAD * (projection.box.width, projection.box.height),
                "triangles",
            )
        vertices = np.zeros(len(corners), _POSITION_VERTEX)
        vertices["a_position"] = corners
        self._run(variant, [vertices], mode, **shared, **uniforms)

    def _draw_quad(self, texture: Any, corner: Array, size: Array) -> None:
        """Copy a texture to a rectangle of device pixels."""
        vertices = np.zeros(len(QUAD), _SPRITE_VERTEX)
        vertices["a_position"], vertices["a_uv"] = (corner + QUAD * size) / self._layout.ratio, QUAD
        self._run(("sprite",), [vertices], u_sprite=texture)

    def _run(
        self, variant: tuple[str, ...], parts: list[Array], mode: str = "triangles", **uniforms: Any
    ) -> None:
        """Draw vertices with the shaders named `variant[0]`.

        The rest of `variant` are preprocessor definitions.
        """
        if not sum(map(len, parts)):
            return
        if variant not in self._programs:
            self._programs[variant] = gloo.Program(*_sources(*variant)), gloo.VertexBuffer()
        program, buffer = self._programs[variant]
        buffer.set_data(np.concatenate(parts))
        program.bind(buffer)
        program["u_size"] = self._layout.whole[2:]
        for name, value in uniforms.items():
            program[name] = value
        program.draw(mode)

    def _texture(self, pixels: Array, whole_sphere: bool = False) -> Any:
        key = id(pixels)
        self._used.add(key)
        if key not in self._textures:
            wrapping = ("repeat" if whole_sphere else "clamp_to_edge", "clamp_to_edge")
            texture = gloo.Texture2D(pixels, interpolation="linear", wrapping=wrapping)
            self._textures[key] = pixels, texture
            if whole_sphere:
                self._make_mipmaps(texture, pixels)
        return self._textures[key][1]

    def _make_mipmaps(self, texture: Any, pixels: Array) -> None:
        """In software OpenGL, glGenerateMipmap would stall the window for a tenth of a second."""
        self._context.glir.associate(texture.glir)
        self._context.flush_commands()
        self._context.shared.parser.get_object(texture.id).activate()
        height, width = pixels.shape[:2]
        for level in range(1, max(width, height).bit_length()):
            pixels = cv2.resize(
                pixels, (max(width >> level, 1), max(height >> level, 1)), interpolation=cv2.INTER_AREA
            )
            gl.glTexImage2D(gl.GL_TEXTURE_2D, level, gl.GL_RGBA, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels)
        gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MIN_FILTER, gl.GL_LINEAR_MIPMAP_LINEAR)

    def _clip(self, box: Box) -> None:
        left, top, right, bottom = self._layout.in_device_pixels(box)
        height = self._layout.in_device_pixels(self._layout.whole)[3]
        self._context.set_scissor(left, height - bottom, max(right - left, 0), max(bottom - top, 0))


def _sources(name: str, *defined: str) -> tuple[str, str]:
    def read(file: str) -> str:
        return (RESOURCES / "shaders" / file).read_text(encoding="utf-8")

    header = "".join(f"#define {word}\n" for word in defined)
    projection = read("projection.glsl") if defined else ""
    return read("screen.glsl") + read(f"{name}.vert"), header + projection + read(f"{name}.frag")


@cache
def _waveform(function: str) -> Array:
    """The generating function within an atom's outline, with zero as mid grey."""
    steps = WAVEFORM_EXTENT * ((2 * np.arange(_WAVEFORM_SAMPLES) + 1) / _WAVEFORM_SAMPLES - 1)
    values = function_named(function)(*np.meshgrid(steps, steps))
    return np.round(127.5 + 127.5 * values / np.abs(values).max()).astype(np.uint8)
