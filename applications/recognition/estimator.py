"""scikit-learn's base classes, with types.

It has none, and a type checker accepts any attribute, misspelt or not, of a class whose base it
does not know.
"""

from typing import TYPE_CHECKING, Any, Self

from hmmcore import Sequences

__all__ = ["BaseEstimator", "ClassifierMixin", "TransformerMixin"]

if TYPE_CHECKING:

    class BaseEstimator:
        def get_params(self, deep: bool = True) -> dict[str, Any]: ...
        def set_params(self, **params: Any) -> Self: ...

    class ClassifierMixin:
        def score(self, X: Any, y: Any, sample_weight: Any = None) -> float: ...

    class TransformerMixin:
        def fit_transform(self, X: Any, y: Any = None) -> Sequences: ...

else:
    from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
