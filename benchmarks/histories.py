"""Simulated histories of a benchmark, as (history, run), around a level of 1 with 1% noise."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

NOISE = 0.01
WARM_UP = 100  # runs of serial noise that are thrown away


def steady(random, shape):
    return 1 + random.normal(0, NOISE, shape)


def old_spikes(random, shape):
    times = steady(random, shape)
    places = random.integers(0, shape[1] - 12, (shape[0], 3))
    times[np.arange(shape[0])[:, None], places] += 0.3
    return times


def old_step(random, shape):
    return steady(random, shape) - 0.1 * (_ages(shape) > 30)


def heavy_tails(random, shape):
    return 1 + NOISE * random.standard_t(4, shape) / np.sqrt(2)


def serial(random, shape, correlation=0.5):
    shocks = random.normal(0, NOISE * np.sqrt(1 - correlation**2), (shape[0], shape[1] + WARM_UP))
    return 1 + lfilter([1], [1, -correlation], shocks)[:, WARM_UP:]


def drifting(random, shape, rate=0.0005):
    return steady(random, shape) + rate * np.arange(shape[1])


def swinging(random, shape):
    phases = _ages(shape) / 100 + random.random((shape[0], 1))
    return steady(random, shape) + 0.02 * np.sin(2 * np.pi * phases)


def skewed(random, shape):
    return 1 + random.exponential(NOISE, shape)


def two_machines(random, shape):
    return steady(random, shape) + 0.1 * (random.random(shape) < 0.2)


def tripled(random, shape):
    """Noise and all."""
    return steady(random, shape) / np.where(_ages(shape) > 15, 3, 1)


def noisier(random, shape):
    return 1 + (steady(random, shape) - 1) / np.where(_ages(shape) > 15, 3, 1)


def rounded(random, shape):
    """To steps of 2%, so that most histories flicker between two or three values."""
    return np.round((steady(random, shape) + random.uniform(0, 0.02, (shape[0], 1))) * 50) / 50


def constant(random, shape):
    return np.ones(shape)


def _ages(shape):
    return np.arange(shape[1], 0, -1)


@dataclass(frozen=True)
class Case:
    name: str
    make: object
    step: float = 0
    lasting: int = 1  # runs
    goal: float | None = None  # the most that may fail with no slowdown, and else the least
    before: int = 50  # runs
    repeats: int = 1  # rows a run

    def draw(self, count, seed=0):
        """(history, run, repeat). Repeats differ by half the noise."""
        random = np.random.default_rng(seed)
        times = self.make(random, (count, self.before + self.lasting))
        times[:, -self.lasting :] += self.step
        spread = NOISE / 2 * (self.repeats > 1)
        return times[..., None] + random.normal(0, spread, (*times.shape, self.repeats))

    def is_met(self, share):
        return share >= self.goal if self.step > 0 else share <= self.goal


GOALS = [
    Case("Steady", steady, goal=0.01),
    Case("Three old spikes of 30%", old_spikes, goal=0.01),
    Case("A step of 10%, 30 runs ago", old_step, goal=0.01),
    Case("Heavy tails", heavy_tails, goal=0.03),
    Case("Serial noise, 0.5", serial, goal=0.04),
    Case("Drift of 0.05% a run", drifting, goal=0.03),
    Case("Steady", steady, -0.1, 3, goal=0.002),
    Case("Steady", steady, 0.05, 1, goal=0.94),
    Case("Steady", steady, 0.03, 3, goal=0.95),
    Case("Steady", steady, 0.02, 8, goal=0.95),
    Case("Three old spikes of 30%", old_spikes, 0.05, 1, goal=0.92),
    Case("A step of 10%, 30 runs ago", old_step, 0.05, 1, goal=0.9),
    Case("Drift of 0.05% a run", drifting, 0.03, 3, goal=0.92),
]
OTHERS = [
    *(Case(f"{runs:,} runs", steady, before=runs - 1) for runs in (5, 8, 15, 5000)),
    Case("Five repeats a run", steady, repeats=5),
    Case("Rounded to steps of 2%", rounded),
    Case("Constant", constant),
    Case("Around 0", lambda random, shape: steady(random, shape) - 1),
    Case("Around -1", lambda random, shape: steady(random, shape) - 2),
    Case("Exponential noise", skewed),
    Case("Serial noise, 0.8", lambda random, shape: serial(random, shape, 0.8)),
    Case("Drift of 0.025% a run", lambda random, shape: drifting(random, shape, 0.00025)),
    Case("A swing of ±2% in 100 runs", swinging),
    Case("Tripled 15 runs ago", tripled),
    Case("Noise tripled 15 runs ago", noisier),
    Case("One run in five is 10% slower", two_machines),
]
