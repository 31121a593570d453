"""Renders the 3D view's surface or point cloud, whose vertices stay in OpenGL's memory between frames."""

from collections.abc import Callable
from typing import Any

import numpy as np
from vispy import gloo

from stereoviz.assets import RESOURCES
from stereoviz.gui.canvas.draw_list import Solid
from stereoviz.gui.canvas.layout import PaneLayout
from stereoviz.records import Array

_KEPT_BUFFERS = 3


class SolidRenderer:
    def __init__(self, context: Any, texture_of: Callable[[Array], Any]) -> None:
        self._context, self._texture_of = context, texture_of
        self._programs: dict[str, Any] = {}
        # Keyed by the identity of the array, which each entry keeps alive. The last was used last.
        self._buffers: dict[int, tuple[Array, Any]] = {}

    def draw(self, solid: Solid, layout: PaneLayout) -> None:
        """It leaves the solid's depths in the depth buffer."""
        program, projection = self._program("cloud" if solid.texture is None else "mesh"), solid.projection
        program.bind(self._buffer(solid.vertices, gloo.VertexBuffer))
        program["u_size"], program["u_eye"], program["u_near"] = layout.whole[2:], solid.eye, solid.near
        program["u_centre"], program["u_scale"] = projection.centre, projection.scale
        # OpenGL reads matrices by columns.
        program["u_frame"] = np.ascontiguousarray(projection.frame.T)
        self._context.set_state(blend=False, depth_test=True, depth_mask=True, cull_face=True)
        self._context.clear(color=False, depth=True)
        if solid.texture is None or solid.faces is None:
            program["u_ratio"] = layout.ratio
            program.draw("points")
        elif len(solid.faces):
            program["u_texture"] = self._texture_of(solid.texture)
            program.draw("triangles", self._buffer(solid.faces, gloo.IndexBuffer))
        self._context.set_state(blend=True, depth_test=False, depth_mask=False, cull_face=False)

    def _program(self, name: str) -> Any:
        if name not in self._programs:
            files = "eye.glsl", f"{name}.vert", f"{name}.frag"
            eye, vertex, fragment = ((RESOURCES / "shaders" / file).read_text("utf-8") for file in files)
            self._programs[name] = gloo.Program(eye + vertex, fragment)
        return self._programs[name]

    def _buffer(self, array: Array, kind: Callable[[Array], Any]) -> Any:
        entry = self._buffers.pop(id(array), None) or (array, kind(array))
        self._buffers[id(array)] = entry
        if len(self._buffers) > _KEPT_BUFFERS:
            self._buffers.pop(next(iter(self._buffers)))[1].delete()
        return entry[1]
