import pytest


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    from tests.io.calibration_samples import all_samples

    return all_samples(tmp_path_factory.mktemp("colmap"))
