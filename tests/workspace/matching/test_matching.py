import numpy as np

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.matching.match import match_steps
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import Progress, finish
from stereoviz.workspace.inspector.inspection import Inspection
from stereoviz.workspace.learning.control import start_learning
from stereoviz.workspace.learning.state import LearningState, learning_task
from stereoviz.workspace.matching import state as matching
from stereoviz.workspace.matching.display import (
    count_of,
    show_correspondence_set,
    shown_correspondences,
    shown_is_out_of_date,
)
from stereoviz.workspace.matching.selection import select, selected_correspondence
from stereoviz.workspace.matching.state import (
    MATCH,
    MatchingState,
    can_match,
    change_match_settings,
    start_matching,
    use_dictionary,
)
from stereoviz.workspace.pose.commands import invert_pose
from tests.workspace.helpers import show_image_pair


def test_the_three_sets_hold_what_matching_gives(matched, room):
    guided, paper = (
        finish(match_steps(room, Dictionary.default(), MatchSettings(placement, rows=128)))
        for placement in ("guided", "same-centre")
    )
    expected = {
        "verified": guided.right[guided.verified],
        "guided": guided.mvmp_right,
        "paper": paper.mvmp_right,
    }
    for name, atoms in expected.items():
        show_correspondence_set(matched, name)
        assert not matched.busy
        assert count_of(matched.state, name) == len(atoms) > 20
        assert np.array_equal(shown_correspondences(matched.state).right.ray, atoms.ray)


def test_a_match_keeps_the_inputs_that_it_began_with_and_is_marked_once_they_change(matched, room):
    before = matched.state
    for change in (
        invert_pose,
        lambda workspace: use_dictionary(workspace, Dictionary.paper(), "paper"),
        lambda workspace: change_match_settings(workspace, rho=2.0),
    ):
        with matched.batch():
            for part in before.parts.values():
                matched.put(part)
        assert not shown_is_out_of_date(matched.state)
        change(matched)
        match = shown_correspondences(matched.state).match
        assert shown_is_out_of_date(matched.state) and count_of(matched.state, "verified") is None
        assert (match.image_pair, match.correspondences.pose, match.correspondences.settings.rho) == (
            room,
            room.pose,
            1.0,
        )


def test_a_cancelled_match_keeps_its_correspondences_and_can_be_finished(matched, run_until, monkeypatch):
    correspondences = shown_correspondences(matched.state).match.correspondences

    def endless(image_pair, dictionary, settings):

        while True:
            yield Progress(0.2, "Matching", correspondences[:50])

    with monkeypatch.context() as patch:
        patch.setattr(matching, "_match_steps", endless)
        change_match_settings(matched, max_parallax_deg=30.0)
    matched.set_pace(MATCH, 600)
    run_until(lambda: len(shown_correspondences(matched.state).match.correspondences) == 50)
    matched.cancel(MATCH)
    assert can_match(matched.state) and not shown_correspondences(matched.state).match.complete
    start_matching(matched)
    run_until()
    assert not can_match(matched.state)
    assert shown_correspondences(matched.state).correspondences.settings.max_parallax_deg == 30


def test_opening_other_images_drops_the_old_match_stops_learning_and_keeps_its_run(matched, run_until, room):
    select(matched, 0)
    start_learning(matched)
    run_until(lambda: matched.state[LearningState].runs[0].run.steps)
    assert learning_task(matched.state)
    show_image_pair(matched, room.swapped())
    assert learning_task(matched.state) is None
    assert matched.state[LearningState].runs[0].run.steps
    assert not matched.state[MatchingState].results
    run_until()
    assert selected_correspondence(matched.state) is None


def test_the_selection_follows_its_correspondence_into_another_set_and_match(matched, run_until):
    select(matched, 7)
    match, row = selected_correspondence(matched.state)
    show_correspondence_set(matched, "guided")
    assert selected_correspondence(matched.state) == (match, row)
    change_match_settings(matched, max_parallax_deg=44.0)
    run_until()
    again, new_row = selected_correspondence(matched.state)
    assert again is not match and matched.state[Inspection].pursuits
    assert np.allclose(again.correspondences.left.ray[new_row], match.correspondences.left.ray[row])
