from PySide6.QtCore import QPoint

from stereoviz.gui.dataset.map import MapView
from stereoviz.sphere.ground_truth import has_ground_truth
from stereoviz.workspace.dataset import shown_views
from stereoviz.workspace.opening import Opened


def test_a_dropped_data_set_is_browsed_on_its_map(hands, dataset_file):
    hands.drop(dataset_file)
    hands.wait(lambda: shown_views(hands.state) == (0, 1))
    view = hands.window.findChild(MapView)
    for camera in (2, 1):
        hands.click_on(view, QPoint(*view.spots()[camera].astype(int).tolist()))
    hands.wait(lambda: shown_views(hands.state) == (2, 1))
    pair = hands.state[Opened].pair
    assert pair.left.path.name == "02.png" and has_ground_truth(pair)
    hands.click_on(view, QPoint(*view.spots()[[0, 2]].mean(axis=0).astype(int).tolist()))
    hands.wait(lambda: shown_views(hands.state) == (0, 2))
    hands.click("Next pair")
    hands.wait(lambda: shown_views(hands.state) == (1, 2))
