"""`fit` as scikit-learn estimators. They need the extra `sklearn`."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lwr_cli.api.fitting import Lengths, fit
from lwr_cli.arrays import Array
from lwr_cli.core.selection.scores import fill_gaps
from lwr_cli.durations import Length
from lwr_cli.errors import InputError
from lwr_cli.settings import FamilyName, KernelName
from lwr_cli.text import counted

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ModuleNotFoundError as error:
    error.add_note("lwr_cli.sklearn needs scikit-learn. Run: pip install scikit-learn")
    raise


@dataclass(eq=False, repr=False, kw_only=True)
class _Local(BaseEstimator):
    tau: Lengths | None = None
    span: float | str | None = None
    kernel: KernelName | None = None
    degree: int | None = None
    log: str | Sequence[str] | None = None
    period: Length | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(self, X: Any, y: Any, weights: Any, **fixed: Any) -> Self:
        rows = self._checked(X, reset=True)
        self.model_ = fit(rows, y, weights=weights, **self.get_params(), **fixed)
        return self

    def _fits(self, X: Any) -> Array:
        """A scorer refuses NaN, so a row with no fit gets the mean, as it does in a sweep."""
        check_is_fitted(self)
        fits = self.model_.predict(self._checked(X, reset=False))
        if gaps := int(np.isnan(fits).sum()):
            warnings.warn(
                f"{counted(gaps, 'row')} with no x, or with no data in reach of "
                "this tau, got the mean of y.",
                stacklevel=3,
            )
        return fill_gaps(fits, lambda: self.model_.mean)

    def _checked(self, X: Any, reset: bool) -> Any:
        """A frame keeps its dates and its names."""
        is_frame = hasattr(X, "columns")
        return validate_data(
            self, X, reset=reset, skip_check_array=is_frame, ensure_all_finite="allow-nan"
        )


@dataclass(eq=False, repr=False, kw_only=True)
class LocalRegressor(RegressorMixin, _Local):
    """Locally weighted regression. The parameters are those of `lwr_cli.core.fit`, whose model is
    `model_`."""

    robust: int = 0
    family: FamilyName | None = None
    season: Lengths | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        name = getattr(y, "name", None) or "y"
        return self._fit(X, {name: validate_data(self, y=y, y_numeric=True)}, sample_weight)

    def predict(self, X: Any) -> Array:
        return self._fits(X)


@dataclass(eq=False, repr=False, kw_only=True)
class LocalClassifier(ClassifierMixin, _Local):
    """Local logistic regression, for two classes. The parameters are those of `lwr_cli.core.fit`,
    whose model is `model_`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        labels = validate_data(self, y=y)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if (count := len(self.classes_)) != 2:
            raise InputError(
                f"Only binary classification is supported, and y has {count} "
                f"class{'es' * (count != 1)}. For more, wrap this in OneVsRestClassifier."
            )
        return self._fit(X, codes, sample_weight, family="binomial")

    def predict_proba(self, X: Any) -> Array:
        chances = self._fits(X)
        return np.column_stack([1 - chances, chances])

    def predict(self, X: Any) -> Array:
        places = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[places])
