"""Finding the automatic mask: the sky and the rig, which get no correspondences and no finite depth."""

from weakref import WeakKeyDictionary

from stereoviz.depth.rig import find_rig, may_show_rig
from stereoviz.depth.sky import is_sky, outlined_sky, sky_coloured
from stereoviz.depth.surface import Surface, surface_steps
from stereoviz.progress import Job, Progress, as_part
from stereoviz.sphere.auto_mask import AutoMask
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.upright import UprightPanorama

_STAGE = "Looking for the sky and the rig"
_surfaces: WeakKeyDictionary[StereoPair, Surface] = WeakKeyDictionary()
_masks: WeakKeyDictionary[StereoPair, AutoMask] = WeakKeyDictionary()


def auto_mask_steps(pair: StereoPair) -> Job[AutoMask]:
    """Of an image pair with a pose; empty if its `auto_mask` is off. It is kept while the pair lives."""
    if pair not in _masks:
        _masks[pair] = (yield from as_part(_detect_steps(pair), 0.0, 1.0)) if pair.auto_mask else AutoMask()
    yield Progress(1.0, _STAGE, _masks[pair])


def coarse_surface_steps(pair: StereoPair) -> Job[Surface]:
    """The surface at a quarter of the default resolution, which the pose and the mask share."""
    if pair not in _surfaces:
        _surfaces[pair] = yield from as_part(surface_steps(pair, pair.default_rows // 4), 0.0, 1.0)
    yield Progress(1.0, _STAGE, _surfaces[pair])


def _detect_steps(pair: StereoPair) -> Job[AutoMask]:
    """Quick tests of appearance come first, so that most image pairs need no surface."""
    yield Progress(0.0, _STAGE)
    rows, translated = pair.default_rows, not pair.known_pose.rotation_only
    panoramas = [UprightPanorama(view, rows // 4) for view in (pair.left, pair.right)]
    regions = {side: region for side in (0, 1) if (region := sky_coloured(panoramas[side])) is not None}
    rig_suspected, surface, sky = may_show_rig(pair, rows // 2), None, {}
    if translated and (rig_suspected or regions):
        surface = yield from as_part(coarse_surface_steps(pair), 0.1, 0.7, _STAGE)
        if all(is_sky(panoramas[side], region, surface, side) for side, region in regions.items()):
            sky = {side: outlined_sky(panoramas[side], region, rows) for side, region in regions.items()}
    clouds = panoramas[0].to_camera(regions[0]) if 0 in regions else None
    rig = find_rig(pair, rows // 2, surface, clouds) if rig_suspected else None
    yield Progress(1.0, _STAGE, AutoMask((sky.get(0), sky.get(1)), rig or (None, None)))
