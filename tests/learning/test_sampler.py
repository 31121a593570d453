import tracemalloc
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pytest

from stereoviz.atoms.dictionary import PAPER_PITCH
from stereoviz.errors import NoAnswerError
from stereoviz.geometry.rays import dot
from stereoviz.learning import sampler as patch_sampler
from stereoviz.learning.sampler import PatchSampler
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.pair import StereoPair, View
from stereoviz.sphere.patches import cut_patches


def draw(pairs, count, placement="same-centre"):
    return PatchSampler(pairs, placement, PAPER_PITCH).draw(count, np.random.default_rng(0))


@pytest.fixture
def blank(room):
    view = View.from_panorama(np.full((128, 256, 3), 90, np.uint8))
    return StereoPair(view, view, room.pose)


@pytest.mark.parametrize("placement", ["same-centre", "guided"])
def test_patches_are_distinct_and_are_what_their_frames_show(room, placement):
    patches = draw([room], 700, placement)
    cut, kept = cut_patches(room, patches.left_frames, patches.right_frames, PAPER_PITCH)
    assert kept.all()
    assert len(patches) == 700
    assert len(np.unique(patches.left_frames, axis=0)) > 690
    for name in ("left", "right", "essential", "rotation"):
        np.testing.assert_allclose(getattr(patches, name), getattr(cut, name), atol=1e-4)


def test_same_centre_patches_share_a_direction_and_guided_ones_a_picture(room):
    same, guided = draw([room], 300), draw([room], 300, "guided")
    np.testing.assert_allclose(same.right_frames, room.pose.R @ same.left_frames, atol=1e-12)
    assert (
        np.median(dot(guided.left, guided.right)) / 14.4 > 0.7 > np.median(dot(same.left, same.right)) / 14.4
    )


def test_a_small_unmasked_part_still_gives_every_patch(room):
    valid = np.zeros((128, 256), bool)
    valid[50:80, 100:140] = True
    patches = draw([replace(room, left=replace(room.left, image=room.left.image.masked(valid)))], 500)
    assert np.isfinite(patches.left).all()
    np.testing.assert_allclose(patches.left.var(axis=1), np.full(500, 0.1), rtol=1e-3)


@pytest.mark.parametrize("placement", ["same-centre", "guided"])
def test_blank_pairs_are_skipped_and_alone_have_no_answer(room, blank, placement):
    sampler = PatchSampler([blank, room, blank], placement, PAPER_PITCH)
    first, again = (sampler.draw(40, np.random.default_rng(0)) for _ in range(2))
    assert first.source.tolist() == [1] * 40
    assert sorted(sampler.skipped) == [0, 2]
    assert np.array_equal(first.left, again.left)
    with pytest.raises(NoAnswerError, match="texture"):
        draw([blank, blank], 5, placement)


def test_thousands_of_lazy_pairs_take_bounded_memory(room, monkeypatch):
    class Lazy(Sequence):
        def __len__(self):
            return 5000

        def __getitem__(self, number):
            left = replace(room.left, image=SphereImage(np.roll(room.left.image.colour, number, axis=1)))
            return replace(room, left=left)

    unbounded = draw(Lazy(), 40)
    monkeypatch.setattr(patch_sampler, "_KEPT_BYTES", 2**20)
    tracemalloc.start()
    bounded = draw(Lazy(), 40)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(bounded.left, unbounded.left)
    assert len(set(bounded.source)) > 35
    assert peak < 14e6
