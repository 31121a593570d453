import json
from functools import reduce

import pytest

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import InputError
from stereoviz.io.results.dictionary import read_dictionary, read_run, run_fields, write_run
from stereoviz.learning.em import learn_steps
from stereoviz.learning.records import Run
from stereoviz.learning.settings import LearnSettings

BARE = {"pitch": 0.02, "left": [[8, 4]], "right": [[9, 5], [20, 10]]}


@pytest.fixture(scope="module")
def run(room):
    empty = Run(LearnSettings(iterations=3, rho=2, patches=10, held_out=10), Dictionary.paper())
    return reduce(Run.extended, learn_steps([room], empty.start, empty.settings), empty)


def saved(tmp_path, fields):
    path = tmp_path / "dictionary.json"
    path.write_text(json.dumps(fields))
    return path


def test_a_run_reads_back_exactly(run, tmp_path):
    path = tmp_path / "run.json"
    write_run(path, run)
    fields, back = json.loads(path.read_text()), read_run(path)
    assert (fields["format"], fields["version"], fields["settings"]["rho"]) == ("stereoviz-dictionary", 1, 2)
    assert fields["left"] == fields["history"][2]["left"] == run.dictionary.left.tolist()
    assert read_dictionary(path).right.tolist() == run.dictionary.right.tolist()
    assert back.settings == run.settings
    assert run_fields(back) == run_fields(run)
    assert vars(back.steps[2].held_out_before) == vars(run.steps[2].held_out_before)


def test_a_typed_dictionary_needs_only_scales_and_pitch_but_cannot_be_resumed(tmp_path):
    path = saved(tmp_path, BARE)
    assert read_dictionary(path).right.tolist() == BARE["right"]
    assert read_dictionary(saved(tmp_path, BARE | {"Function": " Ridge"})).function == "ridge"
    with pytest.raises(InputError, match="no record of a run"):
        read_run(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"left": [[8]]}, "left"),
        ({"left": []}, "left scales"),
        ({"left": [[8, True]]}, "Give a number"),
        ({"right": [[8, -1]]}, "right scale"),
        ({"pitch": 1.4}, "pitch in radians"),
        ({"function": "gabor"}, "unknown"),
        ({"format": "stereoviz-pose"}, "stereoviz-dictionary"),
    ],
)
def test_a_wrong_dictionary_is_refused_by_name_and_cause(tmp_path, change, cause):
    with pytest.raises(InputError, match=rf"dictionary\.json.*{cause}"):
        read_dictionary(saved(tmp_path, BARE | change))


def test_an_edited_run_is_a_dictionary_but_no_longer_a_run(run, tmp_path):
    fields = run_fields(run)
    for change, cause in [
        ({"left": [[7, 7]] * 5}, "history ends"),
        ({"history": fields["history"][1:]}, "damaged at iteration 1"),
        ({"settings": {"rho": -1}}, "rho"),
        ({"fingerprint": {"image_pairs": 1, "thumbnails": {"first": "xy"}}}, "fingerprint"),
    ]:
        path = saved(tmp_path, fields | change)
        assert len(read_dictionary(path).left) == 5
        with pytest.raises(InputError, match=cause):
            read_run(path)
