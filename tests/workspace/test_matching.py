import numpy as np

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.matching.match import match_steps
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import Progress, finish
from stereoviz.workspace import matching
from stereoviz.workspace.inspection import Inspection
from stereoviz.workspace.learning import start_learning
from stereoviz.workspace.learning_state import Learning, learning_task
from stereoviz.workspace.matching import MATCH, Matching, can_match, change_settings, use_dictionary
from stereoviz.workspace.opening import show_pair
from stereoviz.workspace.posing import use_inverse
from stereoviz.workspace.selection import select, selected_pair
from stereoviz.workspace.showing import count_of, show_pair_set, shown_is_out_of_date, shown_pairs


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
        show_pair_set(matched, name)
        assert not matched.busy
        assert count_of(matched.state, name) == len(atoms) > 20
        assert np.array_equal(shown_pairs(matched.state).right.ray, atoms.ray)


def test_a_match_keeps_the_inputs_that_it_began_with_and_is_marked_once_they_change(matched, room):
    before = matched.state
    for change in (
        use_inverse,
        lambda workspace: use_dictionary(workspace, Dictionary.paper(), "paper"),
        lambda workspace: change_settings(workspace, rho=2.0),
    ):
        with matched.batch():
            for part in before.parts.values():
                matched.put(part)
        assert not shown_is_out_of_date(matched.state)
        change(matched)
        match = shown_pairs(matched.state).match
        assert shown_is_out_of_date(matched.state) and count_of(matched.state, "verified") is None
        assert (match.pair, match.pairs.pose, match.pairs.settings.rho) == (room, room.pose, 1.0)


def test_a_cancelled_match_keeps_its_pairs_and_can_be_finished(matched, run_until, monkeypatch):
    pairs = shown_pairs(matched.state).match.pairs

    def endless(pair, dictionary, settings):

        while True:
            yield Progress(0.2, "Matching", pairs[:50])

    with monkeypatch.context() as patch:
        patch.setattr(matching, "_match_steps", endless)
        change_settings(matched, max_parallax_deg=30.0)
    matched.set_pace(MATCH, 600)
    run_until(lambda: len(shown_pairs(matched.state).match.pairs) == 50)
    matched.cancel(MATCH)
    assert can_match(matched.state) and not shown_pairs(matched.state).match.complete
    matching.match_what_is_missing(matched)
    run_until()
    assert not can_match(matched.state)
    assert shown_pairs(matched.state).pairs.settings.max_parallax_deg == 30


def test_opening_another_pair_drops_the_old_pairs_stops_learning_and_keeps_its_run(matched, run_until, room):
    select(matched, 0)
    start_learning(matched)
    run_until(lambda: matched.state[Learning].runs[0].run.steps)
    assert learning_task(matched.state)
    show_pair(matched, room.swapped())
    assert learning_task(matched.state) is None
    assert matched.state[Learning].runs[0].run.steps
    assert not matched.state[Matching].results
    run_until()
    assert selected_pair(matched.state) is None


def test_the_selection_follows_its_pair_into_another_set_and_match(matched, run_until):
    select(matched, 7)
    match, row = selected_pair(matched.state)
    show_pair_set(matched, "guided")
    assert selected_pair(matched.state) == (match, row)
    change_settings(matched, max_parallax_deg=44.0)
    run_until()
    again, new_row = selected_pair(matched.state)
    assert again is not match and matched.state[Inspection].pursuits
    assert np.allclose(again.pairs.left.ray[new_row], match.pairs.left.ray[row])
