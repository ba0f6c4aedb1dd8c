"""The detectors of "The impact of sensing parameters on data management and anomaly detection in structural
health monitoring", with its settings as defaults. The paper gives them a bridge's first two frequencies.
"""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.mixture import GaussianMixture

from ..arrays import Floats
from ..detection.estimator import Detector

_MOST_KERNEL_ROWS = 5000


class ScaledDetector(Detector):
    """Centres each frequency, divides all by the largest deviation, and passes all but `false_alarm_rate` of the
    baseline.
    """

    false_alarm_rate: float

    @abstractmethod
    def _learn(self, scaled: Floats) -> None: ...

    @abstractmethod
    def _strangeness(self, scaled: Floats) -> Floats: ...

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        rows = self._checked(X, reset=True, least=3)
        self.location_ = rows.mean(axis=0)
        self.scale_ = float(np.abs(rows - self.location_).max()) or 1.0
        self._learn((rows - self.location_) / self.scale_)
        self.offset_ = -float(np.quantile(self._index(rows), 1 - self.false_alarm_rate))
        return self

    def _index(self, frequencies_hz: Floats, **conditions: Any) -> Floats:
        scaled = (frequencies_hz - self.location_) / self.scale_
        return np.concatenate([self._strangeness(scaled[i : i + 4096]) for i in range(0, len(scaled), 4096)])


def _reconstruction_error(pca: PCA, rows: Floats) -> Floats:
    return np.linalg.norm(rows - pca.inverse_transform(pca.transform(rows)), axis=1)


class PCADetector(ScaledDetector):
    """The distance from the baseline's principal components."""

    def __init__(self, *, components: int = 1, false_alarm_rate: float = 0.01) -> None:
        self.components = components
        self.false_alarm_rate = false_alarm_rate

    def _learn(self, scaled: Floats) -> None:
        if scaled.shape[1] <= self.components:
            raise ValueError(
                f"PCA needs more frequencies than components, not n_features = {scaled.shape[1]}. Add a mode."
            )
        self.pca_ = PCA(self.components).fit(scaled)

    def _strangeness(self, scaled: Floats) -> Floats:
        return _reconstruction_error(self.pca_, scaled)


class KernelPCADetector(ScaledDetector):
    """Ordinary PCA on rows of the RBF kernel matrix, which is not what scikit-learn's `KernelPCA` does."""

    def __init__(self, *, components: int = 3, gamma: float = 8.0, false_alarm_rate: float = 0.01) -> None:
        self.components = components
        self.gamma = gamma
        self.false_alarm_rate = false_alarm_rate

    def _learn(self, scaled: Floats) -> None:
        self.rows_ = scaled[:: 1 + len(scaled) // _MOST_KERNEL_ROWS]
        self.pca_ = PCA(self.components, random_state=0).fit(rbf_kernel(self.rows_, gamma=self.gamma))

    def _strangeness(self, scaled: Floats) -> Floats:
        return _reconstruction_error(self.pca_, rbf_kernel(scaled, self.rows_, gamma=self.gamma))


class MixtureDetector(ScaledDetector):
    """Minus the log density of a Gaussian mixture."""

    def __init__(self, *, components: int = 10, false_alarm_rate: float = 0.01, random_state: int = 0) -> None:
        self.components = components
        self.false_alarm_rate = false_alarm_rate
        self.random_state = random_state

    def _learn(self, scaled: Floats) -> None:
        self.mixture_ = GaussianMixture(min(self.components, len(scaled)), random_state=self.random_state).fit(scaled)

    def _strangeness(self, scaled: Floats) -> Floats:
        return -self.mixture_.score_samples(scaled)
