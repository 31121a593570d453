import trimesh

from stereoviz.workspace.dataset.browser import shown_views
from stereoviz.workspace.depth.state import current_depth, is_mapping
from stereoviz.workspace.document.saving import is_unsaved
from stereoviz.workspace.views.cloud_model import cloud_model, shows_cloud


def test_a_dropped_data_set_is_reconstructed_shown_and_exported(hands, dataset_file, tmp_path):
    hands.drop(dataset_file)
    hands.wait(lambda: shown_views(hands.state) == (0, 1))
    hands.click("Reconstruct")
    hands.wait(lambda: cloud_model(hands.state) is not None)
    assert "Placed 3 of 3 cameras" in hands.banner and is_unsaved(hands.state)
    assert not is_mapping(hands.state) and not current_depth(hands.state).ready
    count = len(cloud_model(hands.state).cloud.points)
    hands.click("Image pair")
    assert not shows_cloud(hands.state)
    hands.click("Whole scene")
    assert shows_cloud(hands.state)
    hands.choose("Point cloud of the scene")
    hands.name_file(tmp_path / "scene.ply")
    hands.wait((tmp_path / "scene.ply").exists)
    assert len(trimesh.load(tmp_path / "scene.ply").vertices) == count
