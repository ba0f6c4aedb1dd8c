"""Random records whose modes are known exactly. They share no code with the product's simulator."""

from dataclasses import dataclass

import numpy as np
from scipy import signal


@dataclass
class Case:
    samples: np.ndarray
    rate_hz: float
    frequencies_hz: np.ndarray
    damping_ratios: np.ndarray
    tones_hz: tuple = ()


def record(rng, frequencies_hz, damping_ratios, channels, count, rate_hz, noise=0.1, levels=None, tones_hz=()):
    """Independent modes with sine shapes, white sensor noise at `noise` times the signal, and any tones."""
    frequencies_hz, damping_ratios = np.asarray(frequencies_hz), np.asarray(damping_ratios)
    positions = (np.arange(channels) + 0.62) / (channels + 0.37)
    samples = np.zeros((count, channels))
    for k, (frequency, damping) in enumerate(zip(frequencies_hz, damping_ratios, strict=True)):
        pole = np.exp(2 * np.pi * frequency / rate_hz * (1j * np.sqrt(1 - damping**2) - damping))
        settle = int(5 / (1 - abs(pole)))
        motion = signal.lfilter([1], np.poly([pole, pole.conj()]).real, rng.normal(size=count + settle))[settle:]
        shape = np.sin((k + 1) * np.pi * positions) if channels > 2 else rng.uniform(0.5, 1, channels)
        samples += np.outer(motion / motion.std(), shape) * (1 if levels is None else levels[k])
    rms = samples.std()
    for tone in tones_hz:
        wave = np.sin(2 * np.pi * (tone * np.arange(count) / rate_hz + rng.random()))
        samples += np.outer(wave, rng.normal(size=channels)) * rms / 2
    samples += noise * rms * rng.normal(size=samples.shape)
    return Case(samples, rate_hz, frequencies_hz, damping_ratios, tuple(tones_hz))


def paper_workload(seed, channels=8, count=32768):
    rng = np.random.default_rng(seed)
    return record(rng, [3.9, 5.0, 9.8, 10.3, 13.0], rng.uniform(0.01, 0.02, 5), channels, count, 50.0)


def varied(seed):
    """One of four kinds in turn: a bridge, a tie-rod, a pair of close modes, and a heavily oversampled deck."""
    rng = np.random.default_rng(seed)
    kind = seed % 4
    if kind == 1:
        frequencies = np.array([14.6, 32.7, 56.2, 86.0, 122.6, 166.1]) * rng.uniform(0.95, 1.03)
        damping, channels, count, rate = rng.uniform(0.001, 0.004, 6), rng.choice([1, 1, 4]), 153600, 512.0
    else:
        frequencies = 2.5 * np.cumprod(rng.uniform(1.2, 1.55, rng.integers(3, 6)))
        damping = np.exp(rng.uniform(np.log(0.005), np.log(0.05), len(frequencies)))
        channels, count, rate = rng.choice([1, 3, 5, 8, 16]), 32768, 64.0
        if kind == 2:
            frequencies[1], channels = frequencies[0] * rng.uniform(1.015, 1.04), rng.choice([4, 6, 8])
        if kind == 3:
            channels, count, rate = rng.choice([1, 3, 4]), 400000, 2000.0
    tones = [rng.choice(frequencies[2:]) * rng.uniform(1.06, 1.12)] if rng.random() < 0.3 else []
    levels = 10 ** rng.uniform(-0.7, 0, len(frequencies))
    return record(rng, frequencies, damping, channels, count, rate, rng.uniform(0.05, 0.3), levels, tones)


def match(case, frequencies_hz):
    """Pairs of (true, found) indices, one to one, within 1 % or one half-power half-width."""
    from scipy.optimize import linear_sum_assignment

    miss = np.abs(np.subtract.outer(case.frequencies_hz, np.asarray(frequencies_hz, float)))
    miss /= (case.frequencies_hz * np.maximum(0.01, case.damping_ratios))[:, None]
    return [(i, j) for i, j in zip(*linear_sum_assignment(np.minimum(miss, 1.5)), strict=True) if miss[i, j] < 1]
