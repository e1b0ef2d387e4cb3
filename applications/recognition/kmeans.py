"""k-means with the same result on any number of cores."""

from functools import cache
from typing import Any

from sklearn.cluster import KMeans
from threadpoolctl import ThreadpoolController

from hmmcore.support import Array

_controller = cache(ThreadpoolController)  # Finding the loaded libraries takes milliseconds.


def fit_kmeans(points: Array, n_clusters: int, **settings: Any) -> KMeans:
    """Fit scikit-learn's `KMeans` on one thread: on several, the order of its sums varies."""
    with _controller().limit(limits=1, user_api="openmp"):
        return KMeans(n_clusters, **settings).fit(points)
