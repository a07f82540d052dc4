"""Stationary and periodic processes on [0, 1] under which the risk of any model can be computed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import ndtr, ndtri

from sklearn_stability.mixing import GaussianARMixing, MarkovMixing, MDependent


@dataclass(frozen=True)
class Law:
    """A law of (x, y): y[i, j] follows x[i] with joint probability mass[i, j]."""

    x: np.ndarray
    y: np.ndarray
    mass: np.ndarray

    def risk(self, model, loss):
        predictions = model.predict(self.x[:, None])
        return float(np.sum(self.mass * loss(predictions[:, None] - self.y)))

    def error_rate(self, model, threshold):
        predictions = model.predict(self.x[:, None])
        return float(np.sum(self.mass * (predictions[:, None] != (self.y > threshold))))


def _midpoints(count):
    return (np.arange(count) + 0.5) / count


def _repeat(values, times, n_rows, phase):
    return np.repeat(values, times)[phase : phase + n_rows]


@dataclass(frozen=True)
class RepeatedCoin:
    """A biased coin, each flip repeated: the most that a dependence of this length can do."""

    repeats: int = 20
    gamma = 1.0

    @property
    def mixing(self):
        return MDependent(self.repeats - 1)

    def sample(self, random, n_rows):
        flips = np.where(random.random(n_rows // self.repeats + 2) < 0.3, 1.0, 0.5)
        # Given the random phase, every row has the same law and far rows are independent, which
        # is all that the proofs use.
        y = _repeat(flips, self.repeats, n_rows, random.integers(self.repeats))
        return np.zeros((n_rows, 1)), y

    def law(self):
        return Law(np.zeros(1), np.array([[0.5, 1.0]]), np.array([[0.7, 0.3]]))


@dataclass(frozen=True)
class RepeatedNoise:
    """A feature that says nothing of the target, under a kernel narrow enough to memorise it."""

    repeats: int = 20
    gamma = 1e6

    @property
    def mixing(self):
        return MDependent(self.repeats - 1)

    def sample(self, random, n_rows):
        count, phase = n_rows // self.repeats + 2, random.integers(self.repeats)
        x = _repeat(random.random(count), self.repeats, n_rows, phase)
        y = _repeat(random.integers(2, size=count), self.repeats, n_rows, phase)
        return x[:, None], y.astype(float)

    def law(self):
        return Law(_midpoints(400), np.array([[0.0, 1.0]]), np.full((400, 2), 1 / 800))


@dataclass(frozen=True)
class StickyChain:
    """A calm state, whose target is 0.5, and a wild one, whose target is a fair 0 or 1."""

    stay: float = 0.95
    gamma = 1.0

    @property
    def transitions(self):
        return np.array([[self.stay, 1 - self.stay], [1 - self.stay, self.stay]])

    @property
    def mixing(self):
        return MarkovMixing(self.transitions)

    def sample(self, random, n_rows):
        states = (random.integers(2) + np.cumsum(random.random(n_rows) > self.stay)) % 2
        y = np.where(states == 1, random.integers(2, size=n_rows), 0.5)
        return states[:, None].astype(float), y

    def law(self, states=(0.5, 0.5)):
        mass = np.outer(states, [0.5, 0.5])
        return Law(np.array([0.0, 1.0]), np.array([[0.5, 0.5], [0.0, 1.0]]), mass)

    def law_of_next(self, X, horizon):
        """The mean law of the next rows, given the sample."""
        powers = [np.linalg.matrix_power(self.transitions, k + 1) for k in range(horizon)]
        return self.law(np.mean(powers, axis=0)[int(X[-1, 0])])


@dataclass(frozen=True)
class SquashedAR:
    """A Gaussian AR(1) mapped to [0, 1], and a feature that is a noisy copy of it."""

    coefficient: float = 0.9
    gamma = 1.0
    _signal = 0.5

    @property
    def mixing(self):
        return GaussianARMixing([self.coefficient])

    def sample(self, random, n_rows):
        shocks = random.normal(size=n_rows) * np.sqrt(1 - self.coefficient**2)
        shocks[0] = random.normal()
        z = lfilter([1], [1, -self.coefficient], shocks)
        copy = self._signal * z + np.sqrt(1 - self._signal**2) * random.normal(size=n_rows)
        return ndtr(copy)[:, None], ndtr(z) ** 3

    def law(self):
        x, noise = _midpoints(200), ndtri(_midpoints(1000))
        z = self._signal * ndtri(x)[:, None] + np.sqrt(1 - self._signal**2) * noise
        return Law(x, ndtr(z) ** 3, np.full(z.shape, 1 / z.size))


@dataclass(frozen=True)
class CycleWithHoles:
    """Two wild hours, which share a fair 0 or 1, and then two calm ones, whose target is 0.5.

    Most wild hours go unrecorded, whatever their values, so the sample looks calmer than a cycle.
    """

    recorded: float = 0.25
    gamma = 10.0

    @property
    def mixing(self):
        return MDependent(1).periodic("4h")

    def sample(self, random, n_rows):
        hours = np.arange(4 * n_rows)
        wild = hours % 4 < 2
        y = np.where(wild, random.integers(2, size=n_rows)[hours // 4], 0.5)
        kept = np.flatnonzero(~wild | (random.random(len(hours)) < self.recorded))[:n_rows]
        times = pd.Timestamp("2020-01-01") + pd.to_timedelta(kept, unit="h")
        return wild[kept, None].astype(float), pd.Series(y[kept], index=times)

    def law(self):
        return Law(np.array([0.0, 1.0]), np.array([[0.5, 0.5], [0.0, 1.0]]), np.full((2, 2), 0.25))


PROCESSES = {
    "repeated coin": RepeatedCoin(),
    "sticky chain": StickyChain(),
    "squashed AR(1)": SquashedAR(),
    "memorised noise": RepeatedNoise(),
}
