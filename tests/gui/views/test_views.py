"""View modes, layers and overlays, under real mouse and key events."""

import numpy as np


def picture(hands):
    spheres = hands.window.canvas.spheres
    hands.wait(lambda: spheres.settled and not hands.window.workspace.busy)
    image = spheres.grab().toImage()
    # Without the captions, which change whatever is drawn, and the rows that the 3D view's strip takes.
    return np.array(image.constBits()).reshape(image.height(), -1, 4)[40:380].astype(int)


def test_each_view_layer_and_overlay_draws_something_else_of_the_same_selection(matched):
    hands, spheres = matched, matched.window.canvas.spheres
    assert hands.window.toolbar.sizeHint().width() <= 1280
    hands.press("n")
    seen = [picture(hands)]

    def expect_a_new_picture():
        seen.append(picture(hands))
        assert all((seen[-1] != earlier).any(axis=-1).sum() > 300 for earlier in seen[:-1])
        assert spheres.scene.selected == 0

    for name in ("Inside", "3D", "Flat"):
        hands.click(name)
        assert spheres.scene.view_mode == name.lower()
        expect_a_new_picture()
    hands.press("1")
    for key in "fwi":
        hands.press(key)
        expect_a_new_picture()
    for key, word in (("2", "Whitened"), ("3", "Reconstruction"), ("4", "Residual")):
        hands.press(f"Shift+{key}")
        expect_a_new_picture()
        assert spheres.scene.caption.startswith(word)
    hands.press("Shift+1")
    for key in "fwi":
        hands.press(key)
    assert np.array_equal(picture(hands), seen[0])
