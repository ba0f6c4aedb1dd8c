"""Fitting resonances to a periodogram by Whittle's likelihood, with Fisher scoring.

The model is exp(b0 + b1·x) + Σ A (1 + c·u)² / (1 + u²), where u = (f² − f0²) / (2 h f) and f0 moves evenly
with time. The skew c takes up coloured excitation and interference with other modes.
"""

import numba
import numpy as np

from ..arrays import Floats

# The parameters are b0 and b1, then these for each resonance.
CENTRE, LOG_WIDTH, LOG_HEIGHT, SKEW, DRIFT = range(5)
EACH = 5


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _evaluate(theta: Floats, bins: Floats, times: Floats, model: Floats, slopes: Floats) -> None:
    """Fills in the model (times × bins, flat) and the derivatives of its logarithm."""
    count, span = len(bins), bins[-1] - bins[0]
    for k in range(count):
        x = (bins[k] - bins[0]) / span - 0.5
        floor = np.exp(theta[0] + theta[1] * x)
        for i in range(k, len(model), count):
            model[i], slopes[0, i], slopes[1, i] = floor, floor, floor * x
    for p in range(2, len(theta), EACH):
        width, height, skew = np.exp(theta[p + LOG_WIDTH]), np.exp(theta[p + LOG_HEIGHT]), theta[p + SKEW]
        for t in range(len(times)):
            centre = theta[p + CENTRE] + theta[p + DRIFT] * times[t]
            for k in range(count):
                i, scale = t * count + k, 1 / (width * bins[k])
                u = (bins[k] ** 2 - centre**2) * scale / 2
                bell, lean = 1 / (1 + u * u), 1 + skew * u
                along = 2 * height * lean * (skew - u) * bell * bell
                model[i] += height * lean * lean * bell
                slopes[p + CENTRE, i] = -along * centre * scale
                slopes[p + LOG_WIDTH, i] = -along * u
                slopes[p + LOG_HEIGHT, i] = height * lean * lean * bell
                slopes[p + SKEW, i] = 2 * height * lean * u * bell
                slopes[p + DRIFT, i] = -along * centre * scale * times[t]
    for p in range(len(theta)):
        for i in range(len(model)):
            slopes[p, i] /= model[i]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _solve(matrix: Floats, vector: Floats) -> None:
    """Gauss-Jordan elimination of a positive definite system, in place."""
    for i in range(len(vector)):
        for j in range(len(vector)):
            if j != i:
                factor = matrix[j, i] / matrix[i, i]
                vector[j] -= factor * vector[i]
                for k in range(i, len(vector)):
                    matrix[j, k] -= factor * matrix[i, k]
    for i in range(len(vector)):
        vector[i] /= matrix[i, i]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def fit(
    start: Floats, prior: Floats, spread: Floats, bins: Floats, times: Floats, observed: Floats, counts: Floats
) -> tuple[Floats, float, Floats, Floats]:
    """The most likely parameters under Gaussian priors, given mean powers of `counts` bins each.

    Returns them with the deviance, the Fisher information and the model.
    """
    size = len(start)
    theta, best, step, lowest = start.copy(), start.copy(), np.zeros(size), 1e300
    model, slopes, information = np.empty(len(observed)), np.empty((size, len(observed))), np.eye(size)
    for _ in range(60):
        _evaluate(theta, bins, times, model, slopes)
        deviance = 0.0
        for i in range(len(model)):
            deviance += 2 * counts[i] * (observed[i] / model[i] - np.log(observed[i] / model[i]) - 1)
        for p in range(size):
            deviance += ((theta[p] - prior[p]) / spread[p]) ** 2
        shrink = 0.3
        if deviance < lowest:
            lowest, best = deviance, theta.copy()
            for p in range(size):
                score = (prior[p] - theta[p]) / spread[p] ** 2
                for i in range(len(model)):
                    score += counts[i] * slopes[p, i] * (observed[i] / model[i] - 1)
                step[p] = score
                for q in range(p + 1):
                    total = (p == q) / spread[p] ** 2
                    for i in range(len(model)):
                        total += counts[i] * slopes[p, i] * slopes[q, i]
                    information[p, q] = information[q, p] = total
            scores = step.copy()
            _solve(information.copy(), step)
            gain, longest = 0.0, 1.0
            for p in range(size):
                gain += scores[p] * step[p]
                moves = p >= 2 and (p - 2) % EACH in (CENTRE, DRIFT)
                limit = np.exp(theta[p - (p - 2) % EACH + LOG_WIDTH]) * (1 + (p - 2) % EACH) if moves else 1.5
                longest = max(longest, abs(step[p]) / limit)
            if gain < 0.02:
                break
            shrink = 1 / longest
        elif deviance < lowest + 1e-3:
            break
        for p in range(size):
            step[p] *= shrink
            theta[p] = best[p] + step[p]
    return best, lowest, information, model
