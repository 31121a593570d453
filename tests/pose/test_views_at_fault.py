import json
import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import stereoviz as sv
from stereoviz.api.datasets import checked_dataset_steps
from stereoviz.pose.views_at_fault import fault_warnings

IMAGES = [Path(f"{number}.jpg") for number in range(20)]
WALK = [(first, second) for first, second in combinations(range(20), 2) if second - first <= 2]


def warnings_if(fails, listed=WALK):
    return fault_warnings(IMAGES, {both: "It is off." if fails(both) else None for both in listed})


@pytest.mark.parametrize("wrong", [[], [0], [7], [19], [3, 12], [7, 8]])
def test_only_the_wrong_views_are_named(wrong):
    found = warnings_if(lambda both: set(both) & set(wrong))
    assert sorted(int(text.split()[4].rstrip(",")) for text in found) == wrong


def test_a_wrong_convention_is_one_warning_and_a_lone_failure_names_both_views():
    (text,) = warnings_if(lambda both: True)
    assert "37 of 37" in text and "world to the camera" in text
    (text,) = warnings_if(lambda both: both == (4, 5))
    assert "4.jpg" in text and "5.jpg" in text
    assert len(warnings_if(lambda both: both[0] % 3 == 0 and both[1] == both[0] + 1)) == 6


def test_a_rotated_view_of_a_data_set_is_named(dataset_file, tmp_path):
    path = shutil.copytree(dataset_file.parent, tmp_path / "set") / dataset_file.name
    content, turn = json.loads(path.read_text()), Rotation.from_euler("x", 3, degrees=True).as_matrix()
    last = content["views"][2]
    last["R"], last["t"] = ((turn @ np.array(last[key])).tolist() for key in "Rt")
    path.write_text(json.dumps(content))
    with pytest.warns(UserWarning, match="view 2, .*02.png, is at fault in 2 of its 2") as caught:
        sv.match_dataset(sv.open_dataset(path), rows=96)
    assert [record.warning for record in checked_dataset_steps(path) if record.warning] == [
        str(each.message) for each in caught
    ]
