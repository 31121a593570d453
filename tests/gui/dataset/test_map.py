from PySide6.QtCore import QPointF

from stereoviz.gui.dataset.map import MapView
from stereoviz.sphere.ground_truth import has_ground_truth
from stereoviz.workspace.dataset.browser import DataSetBrowser, camera_map, shown_views
from stereoviz.workspace.inputs.images import Inputs


def test_a_dropped_data_set_is_browsed_on_its_map(hands, dataset_file):
    hands.drop(dataset_file)
    hands.wait(lambda: shown_views(hands.state) == (0, 1))
    plot = hands.window.findChild(MapView).plot
    box, positions = plot.centralWidget, camera_map(hands.state[DataSetBrowser].dataset).positions

    def click_between(*cameras):
        middle = QPointF(*positions[list(cameras)].mean(axis=0))
        hands.click_on(plot.viewport(), plot.mapFromScene(box.mapViewToScene(middle)))

    for camera in (2, 1):
        click_between(camera)
    hands.wait(lambda: shown_views(hands.state) == (2, 1))
    image_pair = hands.state[Inputs].image_pair
    assert image_pair.left.path.name == "02.png" and has_ground_truth(image_pair)
    click_between(0, 2)
    hands.wait(lambda: shown_views(hands.state) == (0, 2))
    hands.click("Next")
    hands.wait(lambda: shown_views(hands.state) == (1, 2))
