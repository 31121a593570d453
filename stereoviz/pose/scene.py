"""What is known of an image pair before its pose: where it has texture, may be sky, or is static."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stereoviz.depth.sky import sky_coloured
from stereoviz.errors import NoAnswerError
from stereoviz.geometry.matches import Matches
from stereoviz.geometry.rays import angle_between, dot, upright_frame
from stereoviz.pose.features import sample_frames, seen_share, standardised, working_rows
from stereoviz.records import Array
from stereoviz.sphere.alignment import align_affine
from stereoviz.sphere.image import values_at
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import FLAT_BELOW, PATCH_SIZE, contrast
from stereoviz.sphere.sampling import sample_windows
from stereoviz.sphere.upright import UprightPanorama, dilated

MIN_CONTRAST, MIN_SHARPNESS = 1.5 / 255, 0.03
# The shift, in pixels, below which a match is static, and may show the rig or a mirror's border.
_STATIC_WITHIN = 1.0
_ALIKE_NCC, _RIG_NCC = 0.7, 0.95
_MOSTLY = 0.7
# What looks like sky is used after all if the rest of the view has less than this share of the texture.
_MIN_GROUND = 0.1


@dataclass(frozen=True, eq=False)
class Scene:
    pair: StereoPair
    sample_count: int = 3000

    @cached_property
    def rows(self) -> int:
        return working_rows(self.pair)

    @cached_property
    def seen(self) -> float:
        return seen_share(self.pair)

    @cached_property
    def sample_rays(self) -> Array:
        """Left rays, evenly spread, whose windows have texture in two directions and cannot be sky."""
        frames = self.even_frames(self.sample_count)
        rows, itself = self.rows // 2, StereoPair(self.pair.left, self.pair.left)
        warps = frames * [np.pi / rows, np.pi / rows, 1]
        windows = align_affine(itself, rows, warps, warps)
        sharp = np.minimum(windows.along, windows.across) > MIN_SHARPNESS
        return self.without_sky(frames[sharp & (windows.contrast > MIN_CONTRAST), :, 2])

    def without_sky(self, left_rays: Array) -> Array:
        ground = ~self.may_be_sky(left_rays)
        return left_rays[ground] if ground.sum() >= _MIN_GROUND * len(left_rays) else left_rays

    def even_frames(self, count: int) -> Array:
        """About `count` frames over the narrower view's area, and at that spacing over all the left one."""
        return sample_frames(self.pair.left.image, np.sqrt(4 * np.pi * self.seen / count))

    def may_be_sky(self, left_rays: Array) -> Array:
        """By appearance alone, which a white or blue ceiling shares."""
        return np.zeros(len(left_rays), bool) if self._sky is None else values_at(self._sky, left_rays)

    def off_rig(self, matches: Matches) -> Array:
        """Things fixed to the camera vote for no motion, so they count only if most of the view is static."""
        moved = angle_between(matches.left, matches.right) > _STATIC_WITHIN * matches.pitch
        if moved.all() or (self.pair.auto_mask and not self._mostly_static):
            return moved
        return np.ones_like(moved)

    @cached_property
    def samples_on_rig(self) -> Array:
        """The sample rays below the horizon whose windows are the same at the same place in both images."""
        below = self.sample_rays @ self.pair.left.down > 0
        if not self.pair.auto_mask or self._mostly_static:
            return np.zeros_like(below)
        left, right = self._windows_in_both(upright_frame(self.sample_rays))
        return below & (dot(standardised(left), standardised(right)) > _RIG_NCC)

    def require_texture(self) -> None:
        for side, view in (("left", self.pair.left), ("right", self.pair.right)):
            name = view.path or f"The {side} image"
            grey = view.image.level(self.rows).grey
            seen = grey[np.isfinite(grey)]
            if len(seen) < PATCH_SIZE**2:
                raise NoAnswerError(
                    f"{name} is masked all over, so it gives no pose. Black in a mask is ignored."
                )
            if np.ptp(seen) < 4 * FLAT_BELOW:
                raise NoAnswerError(
                    f"{name} is blank, so it gives no pose. Use a photograph with some texture."
                )

    @cached_property
    def _sky(self) -> Array | None:
        panorama = UprightPanorama(self.pair.left, self.pair.default_rows // 4)
        region = sky_coloured(panorama) if self.pair.auto_mask else None
        return None if region is None else panorama.to_camera(dilated(region, 1))

    @cached_property
    def _mostly_static(self) -> bool:
        """Whether most textured windows look the same at the same place in both images."""
        frames = sample_frames(self.pair.left.image, PATCH_SIZE * np.pi / self.rows)
        left, right = self._windows_in_both(frames[~self.may_be_sky(frames[..., 2])])
        textured: Array = np.maximum(contrast(left), contrast(right))
        if not np.any(textured > 0):
            return False
        alike = dot(standardised(left), standardised(right)) > _ALIKE_NCC
        # Noise alone gives a plain wall some contrast, so only textured windows can count against.
        textured = textured >= min(3 * FLAT_BELOW, np.median(textured[textured > 0]))
        return bool(alike.sum() > _MOSTLY * np.sum(alike | textured))

    def _windows_in_both(self, frames: Array) -> list[Array]:
        views = self.pair.left, self.pair.right
        return [sample_windows(view.image.level(self.rows), frames, PATCH_SIZE) for view in views]
