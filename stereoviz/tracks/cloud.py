"""The dense point cloud of a data set."""

from dataclasses import dataclass

from stereoviz.geometry.pose import DepthUnit
from stereoviz.records import Array, Rows


@dataclass(frozen=True, eq=False)
class DenseCloud(Rows):
    """n surface points on which the depth maps of several views agree. Indexing selects some of them.

    Attributes
    ----------
    point : ndarray of float32, shape (n, 3)
        In the reconstruction's world frame, and in `unit`.
    normal : ndarray of float32, shape (n, 3)
        The surface's unit normal, on the side from which it was seen.
    colour : ndarray of uint8, shape (n, 3)
        Red, green and blue, from the nearest view.
    sigma : ndarray of float32, shape (n,)
        The standard deviation of the point's range in the view that measures it best, in `unit`.
    unit : {"metres", "baselines"}

    Examples
    --------
    >>> cloud = sv.match_dataset(sv.open_dataset("room"), rows=96, dense=True).dense
    >>> floor = cloud[cloud.normal[:, 1] < -0.9]
    >>> floor.point.shape[1], cloud.unit
    (3, 'metres')
    """

    point: Array
    normal: Array
    colour: Array
    sigma: Array
    unit: DepthUnit
