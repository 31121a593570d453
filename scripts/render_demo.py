"""Render the demo image pair and its ranges into resources/demo. It takes about 90 CPU seconds."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from stereoviz.geometry.pose import relative_pose
from stereoviz.geometry.rays import unit
from stereoviz.io.images.ranges import ranges_beside, write_ranges
from stereoviz.io.results.pose import write_pose
from stereoviz.progress import finish
from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.synthetic.lighting import RenderSettings, light_steps
from stereoviz.synthetic.pairs import camera_at
from stereoviz.synthetic.render import panorama_steps
from stereoviz.synthetic.rooms import RoomStyle, furnished_room
from stereoviz.synthetic.solids import GRAINED, Material, Room, Texture, euler_rotation

SEED = 1
RANGE_ROWS = 512
STYLE = RoomStyle(
    size=(5.7, 3.0, 5.6),
    sides=(0, 3, 2, 1),
    walls=(
        Material(Texture("brick"), span=2.6),
        Material(Texture("plaster"), (1, 0.99, 0.95), span=2.6),
        Material(Texture("brick", 1), span=2.6),
        Material(Texture("plaster"), (0.56, 0.7, 0.66), span=2.6),
    ),
    floor=Material(Texture("planks"), (0.8, 0.6, 0.42), span=3.0),
    ceiling=Material(Texture("planks", 1), (1, 0.99, 0.96), span=3.2),
    wood=Material(Texture("wood"), (0.66, 0.46, 0.31), GRAINED, 1.2),
    upholstery=Material(Texture("fabric"), (0.93, 0.68, 0.28), span=1.2),
    curtains=Material(Texture("fabric"), (0.3, 0.56, 0.58), span=1.2),
    beams=6,
)
CAMERAS = (
    camera_at(np.array([-0.12, -1.35, 0.55]), euler_rotation()),
    camera_at(np.array([0.22, -1.37, 0.63]), euler_rotation(*np.radians([-9, 1.5, 1]))),
)
FINAL = RenderSettings(spacing=0.025, light_rays=60, bounces=3, texels=1024, pixel_rays=13)


def demo_room() -> Room:
    """With a blue rug, and the sun falling in front of the sign."""
    room = furnished_room(SEED, style=STYLE)
    textures = tuple(Texture("rug", 4) if texture.kind == "rug" else texture for texture in room.textures)
    return replace(room, textures=textures, sun_direction=unit([-1, -0.56, -0.42]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--preview", type=Path, metavar="DIR", help="render quickly, into this folder instead"
    )
    preview = parser.parse_args().preview
    *images, pose_path = (preview / path.name if preview else path for path in DEMO_FILES)
    pose_path.parent.mkdir(parents=True, exist_ok=True)
    lit = finish(light_steps(demo_room(), RenderSettings(bounces=3) if preview else FINAL))
    for seed, (path, camera) in enumerate(zip(images, CAMERAS, strict=True)):
        view = finish(panorama_steps(lit, camera, 512 if preview else 1024, seed=seed, noise=0.5))
        Image.fromarray(view.image.colour).save(path, quality=88, optimize=True)
    if ranges_path := ranges_beside(images[0]):
        write_ranges(ranges_path, finish(panorama_steps(lit, CAMERAS[0], RANGE_ROWS)).ranges)
    write_pose(pose_path, relative_pose(*CAMERAS))


if __name__ == "__main__":
    main()
