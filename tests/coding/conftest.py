import pytest

from stereoviz.coding.grid import working_grey
from stereoviz.coding.metrics import reference_steps
from stereoviz.coding.pursuit import pursuit_steps
from stereoviz.progress import finish


@pytest.fixture(scope="session")
def right_pursuit(room):
    return finish(pursuit_steps(working_grey(room.right.image, 128), 0.06))


@pytest.fixture(scope="session")
def reference(room):
    return finish(reference_steps(working_grey(room.left.image, 128)))
