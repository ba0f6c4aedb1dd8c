"""The bridge paper's one-class classifier neural networks, OCCNN and OCCNN², on PyTorch.

Artificial anomalies are drawn outside the present boundary, a classifier learns to tell them from the baseline,
and its verdict is the next boundary. The paper leaves open their density, the rounds, and the optimizer.
"""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from sklearn.neighbors import NearestNeighbors

from .arrays import Floats
from .papers.bridge_detectors import ScaledDetector

try:
    import torch
except ImportError as error:
    raise ImportError('it needs PyTorch. In the modewatch folder, run: pip install ".[nn]"') from error

_REACH = 1.5  # of the box that anomalies are drawn in, where the baseline reaches 1
_DENSITY_SHARES = (0.3, 0.8)  # of the baseline's density, a round each
_NEIGHBOUR = 3


def pollard_density(rows: Floats) -> float:
    """Points for each unit of volume, from the distances to each point's third nearest neighbour."""
    k, width = min(_NEIGHBOUR, len(rows) - 1), rows.shape[1]
    radii = NearestNeighbors(n_neighbors=k).fit(rows).kneighbors()[0][:, -1]
    ball = math.pi ** (width / 2) / math.gamma(width / 2 + 1)
    return (k * len(rows) - 1) / max(ball * float((radii**width).sum()), 1e-300)


def _tensor(values: Floats) -> torch.Tensor:
    return torch.tensor(values, dtype=torch.float32)


def _network(*widths: int) -> torch.nn.Sequential:
    """ReLU follows each layer but the last, and a bottleneck of one unit, which it would often silence."""
    layers = []
    for inputs, outputs in pairwise(widths):
        layers += [
            torch.nn.Linear(inputs, outputs),
            torch.nn.ReLU(inplace=True) if outputs > 1 else torch.nn.Identity(),
        ]
    return torch.nn.Sequential(*layers[:-1])


class OCCNN(ScaledDetector):
    """Its first anomalies are drawn everywhere."""

    def __init__(
        self, *, epochs: int = 5000, learning_rate: float = 0.05, false_alarm_rate: float = 0.01, random_state: int = 0
    ) -> None:
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.false_alarm_rate = false_alarm_rate
        self.random_state = random_state

    def _learn(self, scaled: Floats) -> None:
        rng, (count, width) = np.random.default_rng(self.random_state), scaled.shape
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.random_state)
            strangeness = self._first_boundary(scaled)
            for share in _DENSITY_SHARES:
                # As many are drawn as the baseline has, most of them near it, and weighted to an even density.
                wide = rng.uniform(-_REACH, _REACH, (count, width))
                low, high = scaled.min(axis=0) - 0.15, scaled.max(axis=0) + 0.15
                drawn = np.vstack([wide[: count // 3], rng.uniform(low, high, (count - count // 3, width))])
                inside = ((drawn >= low) & (drawn <= high)).all(axis=1)
                density = count // 3 / (2 * _REACH) ** width + inside * (count - count // 3) / np.prod(high - low)
                weights = np.minimum(share * pollard_density(scaled) / density, 20)
                if strangeness:
                    weights *= strangeness(drawn) > np.quantile(strangeness(scaled), 1 - self.false_alarm_rate)
                self._classify(scaled, drawn, weights)
                strangeness = self._strangeness

    def _first_boundary(self, scaled: Floats) -> Callable[[Floats], Floats] | None:
        return None

    def _classify(self, healthy: Floats, anomalies: Floats, weights: Floats) -> None:
        network = _network(healthy.shape[1], 50, 50, 1)
        rows, weight = _tensor(np.vstack([healthy, anomalies])), _tensor(np.r_[np.ones(len(healthy)), weights])
        labels = (torch.arange(len(rows)) >= len(healthy)).float()
        loss = torch.nn.BCEWithLogitsLoss(weight / weight.mean())
        self._train(network, lambda: loss(network(rows)[:, 0], labels))
        self.network_ = network.double()

    def _train(self, network: torch.nn.Module, loss: Callable[[], torch.Tensor]) -> None:
        optimizer = torch.optim.SGD(network.parameters(), self.learning_rate, momentum=0.9)
        for _ in range(self.epochs):
            optimizer.zero_grad()
            loss().backward()
            optimizer.step()
        network.requires_grad_(False)

    def _strangeness(self, scaled: Floats) -> Floats:
        return self.network_(torch.tensor(scaled))[:, 0].numpy()


class OCCNN2(OCCNN):
    """Its first boundary comes from an autoassociative network's reconstruction error."""

    def _first_boundary(self, scaled: Floats) -> Callable[[Floats], Floats]:
        network, rows = _network(scaled.shape[1], 50, 20, 10, 1, 10, 20, 50, scaled.shape[1]), _tensor(scaled)
        self._train(network, lambda: torch.nn.functional.mse_loss(network(rows), rows))
        return lambda points: np.linalg.norm(network(_tensor(points)).numpy() - points, axis=1)
