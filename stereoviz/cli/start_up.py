"""Using every core while a command on one image pair loads numba and its kernels."""

from collections.abc import Iterator
from contextlib import contextmanager

from stereoviz.sphere.pair import StereoPair


@contextmanager
def working_on(pair: StereoPair, *kernel_groups: str) -> Iterator[None]:
    """Enter this after the input has been read, so that bad input is refused before numba loads."""
    if pair.pose is None:
        from stereoviz.pose.sift import start_detecting

        start_detecting(pair)

    from stereoviz.api.compiling import compiling_ahead

    with compiling_ahead(kernel_groups):
        yield
