"""Random records whose modes are known exactly. They share no code with the product's simulator."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import signal


@dataclass
class Case:
    samples: np.ndarray
    rate_hz: float
    frequencies_hz: np.ndarray
    damping_ratios: np.ndarray
    tones_hz: tuple = ()
    clear: np.ndarray | None = None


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


def with_motor(rng, case, tone_hz, wander=0.002, strength=1.0):
    """Adds a machine whose speed swings and strays by about `wander`, `strength` times as strong as the record."""
    time = np.arange(len(case.samples)) / case.rate_hz
    periods, phases = np.exp(rng.uniform(np.log(15), np.log(400), (3, 1))), rng.random((3, 1))
    speed = 1 + wander * rng.dirichlet(np.ones(3)) @ np.sin(2 * np.pi * (time / periods + phases)) * np.sqrt(2)
    turns, shape = np.cumsum(speed) * tone_hz / case.rate_hz, rng.normal(size=case.samples.shape[1])
    wave = np.sin(2 * np.pi * (turns + rng.random()))
    hum = np.outer(wave, shape / np.sqrt(np.mean(shape**2))) * strength * case.samples.std()
    return replace(case, samples=case.samples + hum, tones_hz=(tone_hz,))


def match(case, frequencies_hz):
    """Pairs of (true, found) indices, one to one, within 1 % or one half-power half-width."""
    from scipy.optimize import linear_sum_assignment

    miss = np.abs(np.subtract.outer(case.frequencies_hz, np.asarray(frequencies_hz, float)))
    miss /= (case.frequencies_hz * np.maximum(0.01, case.damping_ratios))[:, None]
    return [(i, j) for i, j in zip(*linear_sum_assignment(np.minimum(miss, 1.5)), strict=True) if miss[i, j] < 1]


def tapped(seed):
    """A rod or a cable, tapped or plucked one to five times, on one to three axes. Every other pair also has ambient
    vibration. `clear` marks the modes whose power, over their width or else 8 bins, is 10 dB above that of
    the noise and of the other modes' ambient vibration.
    """
    rng = np.random.default_rng(seed)
    if seed % 2:
        orders, first_hz = np.arange(1, rng.integers(9, 26)), rng.uniform(0.8, 4)
        frequencies = first_hz * orders * np.sqrt(1 + rng.uniform(0, 4e-4) * orders**2)
    else:
        orders, first_hz, stiffness = np.arange(1, rng.integers(4, 9)), rng.uniform(5, 40), rng.uniform(0.02, 0.3)
        frequencies = first_hz * orders * np.sqrt((1 + stiffness * orders**2) / (1 + stiffness))
    axes, taps = rng.integers(1, 4), rng.integers(1, 6)
    shapes = np.outer(np.sin(orders * np.pi * rng.uniform(0.05, 0.3)), np.r_[1, rng.normal(0, 0.2, axes - 1)])
    heights = np.sin(orders * np.pi * rng.uniform(0.05, 0.45)) * orders ** rng.uniform(-0.5, 1)
    if axes > 1 and not seed % 2:  # the rod's other plane
        frequencies, heights = np.r_[frequencies, frequencies[:3] * rng.uniform(1.05, 1.5)], np.r_[heights, heights[:3]]
        shapes = np.vstack([shapes, 0.3 * np.roll(shapes[:3], 1, axis=1)])
    damping = np.exp(rng.uniform(np.log(0.001), np.log(0.01)) + rng.normal(0, 0.3, len(frequencies)))
    rate = float(np.ceil(frequencies.max() * rng.uniform(2.5, 8)))
    waits = rng.uniform(0.7, 1.3, taps) * np.clip(rng.uniform(0.3, 1.5) / (2 * np.pi * first_hz * damping[0]), 3, 40)
    starts = np.round(rate * np.cumsum(np.r_[rng.choice([0, 0.5, 2]), waits])).astype(int)
    force, contact = np.zeros(starts[-1]), np.hanning(int(rate / frequencies.max()) + 2)[1:-1]
    for start in starts[:-1]:
        force[start : start + len(contact)] = contact / contact.sum() * rng.uniform(0.4, 1)
    poles = np.exp(2 * np.pi * frequencies / rate * (1j * np.sqrt(1 - damping**2) - damping))
    phase, ambient = rng.choice([1, 1j]), seed // 2 % 2 * 10 ** rng.uniform(-2.3, -1.3)
    motions = np.zeros((len(force), len(poles)))
    for motion, pole, height in zip(motions.T, poles, heights, strict=True):
        wind = rng.normal(size=len(force)) * np.sqrt(2 - 2 * abs(pole) ** 2) * ambient * np.abs(heights).mean()
        motion[:] = (phase * signal.lfilter([1], [1, -pole], height * force + wind)).real
    samples = motions @ shapes
    noise = np.abs(samples).max() * 10 ** rng.uniform(-3.5, -2)
    bins = np.maximum(2 * damping * frequencies * len(force) / rate, 8)
    seen = np.square(shapes[:, np.abs(shapes).argmax(axis=1)])  # of each mode, on the best axis of each
    winds = (1 - np.abs(poles) ** 2) / 2 * (ambient * np.abs(heights).mean()) ** 2
    skirts = winds[:, None] * seen / np.abs(1 - np.outer(poles, np.abs(poles) / poles)) ** 2
    floor = noise**2 + skirts.sum(axis=0) - skirts.diagonal()
    clear = np.square(motions).sum(axis=0) / 2 * seen.diagonal() / bins > 10 * floor
    return Case(samples + noise * rng.normal(size=samples.shape), rate, frequencies, damping, clear=clear)
