"""k-means with the same result on any processor and any number of cores."""

from functools import cache
from threading import Lock
from typing import Any

from sklearn.cluster import KMeans
from threadpoolctl import ThreadpoolController

from hmmcore.support import Array

_controller = cache(ThreadpoolController)  # Finding the loaded libraries takes milliseconds.
# A fit limits the whole process's BLAS threads, and then restores the number that it found. Fits
# that overlapped would restore each other's limit, and leave the user's NumPy on one thread.
_ONE_FIT_AT_A_TIME = Lock()


def fit_kmeans(points: Array, n_clusters: int, **settings: Any) -> KMeans:
    """Fit scikit-learn's `KMeans` on one thread and in float64.

    The order of its sums depends on the threads and the processor. In float32 that is enough to
    move a point to another cluster, after which all the clusters differ.
    """
    with _ONE_FIT_AT_A_TIME, _controller().limit(limits=1, user_api="openmp"):
        return KMeans(n_clusters, **settings).fit(points.astype(float))
