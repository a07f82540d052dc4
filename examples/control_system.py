"""Certify a forecast of a control loop.

We check that the loop is absolutely stable, and then certify a model that forecasts it.
The loop is Example 2 of Razaq and Hamza, "An Application of Stability to Regularization in Hilbert
Space":

    x' = Ax − ub,    u' = f(z),    z = cᵀx − pu.

It is absolutely stable if it comes to rest for every continuous f with z·f(z) > 0 off zero and
∫f unbounded on both sides. With y = x' and AᵀP + PA = −Q, the energy V = yᵀPy + ∫₀ᶻ f has

    V' = −yᵀQy − 2f·gᵀy − p·f²,    g = Pb − c/2,

which is negative away from rest when p > gᵀQ⁻¹g.

Absolute stability does not give the noisy loop a mixing rate. The rate here comes from an
assumption that the simulation makes true: at each step, with a known chance, a shock throws the
loop into a fresh state. Two runs agree from their first shared shock on, so φ(k) ≤ (1 − chance)ᵏ
for any f. A real plant needs an argument of its own.
"""

from dataclasses import dataclass

import matplotlib.pyplot as plt
import numpy as np
from scipy.integrate import solve_ivp
from scipy.linalg import solve_continuous_lyapunov

from sklearn_stability import CertifiedKernelRidge, CertifiedRegressor
from sklearn_stability.mixing import ExponentialMixing

SHOCK_CHANCE = 0.1
STEP, SUBSTEPS, NOISE = 0.5, 10, 0.1
CHARACTERISTICS = {"tanh z": np.tanh, "3z": lambda z: 3 * z, "z^3": lambda z: z**3}


@dataclass(frozen=True)
class Loop:
    """The constants of the loop. A state is x followed by u, along the last axis."""

    A: np.ndarray
    b: np.ndarray
    c: np.ndarray
    p: float

    def singular_p(self):
        """Return cᵀA⁻¹b. At this p there is a whole line of rest states, so p must differ."""
        return self.c @ np.linalg.solve(self.A, self.b)

    def lyapunov_matrix(self, Q):
        """Return the P with AᵀP + PA = −Q."""
        return solve_continuous_lyapunov(self.A.T, -Q)

    def sufficient_p(self, Q):
        """Return gᵀQ⁻¹g for a positive definite Q. Any larger p gives absolute stability."""
        if np.linalg.eigvals(self.A).real.max() >= 0:
            raise ValueError("A must be stable: every eigenvalue needs a negative real part.")
        g = self.lyapunov_matrix(Q) @ self.b - self.c / 2
        return g @ np.linalg.solve(Q, g)

    def signal(self, states):
        """Return z."""
        return states @ np.append(self.c, -self.p)

    def velocity(self, states, f):
        """Return x' followed by u'."""
        x, u = states[..., :-1], states[..., -1:]
        return np.concatenate([x @ self.A.T - u * self.b, f(self.signal(states))[..., None]], -1)


PLANT = Loop(np.array([[0.0, 1.0], [-2.0, -1.0]]), np.array([0.0, 1.0]), np.array([1.0, 0.5]), 1.0)


def simulate(loop, n_steps, random):
    """Return a stationary path with f = tanh, noise on x, and shocks."""
    # Going back from the first step, the time since the last shock is geometric too.
    age = random.geometric(SHOCK_CHANCE) - 1
    shocked = np.r_[True, np.zeros(age, bool), random.random(n_steps - 1) < SHOCK_CHANCE]
    states = random.uniform(-2, 2, size=(len(shocked), len(loop.b) + 1))
    # The stretches between shocks are independent, so they all advance together.
    rows, dt = np.flatnonzero(shocked), STEP / SUBSTEPS
    while len(rows := np.intersect1d(rows + 1, np.flatnonzero(~shocked), assume_unique=True)):
        current = states[rows - 1]
        for _ in range(SUBSTEPS):
            current += dt * loop.velocity(current, np.tanh)
            current[:, :-1] += NOISE * np.sqrt(dt) * random.normal(size=current[:, :-1].shape)
        states[rows] = current
    return states[age:]


def forecasting_rows(loop, n_rows, random):
    """Return states, and the control's speed one step later, which tanh keeps in [−1, 1]."""
    states = simulate(loop, n_rows + 1, random)
    return states[:-1], np.tanh(loop.signal(states[1:]))


def mixing_of_rows():
    """Return the rate of the states, widened because each row spans two of them."""
    return ExponentialMixing(1, -np.log1p(-SHOCK_CHANCE), kind="phi").windowed(lags=1)


def show_stability(axes):
    threshold = PLANT.sufficient_p(np.eye(2))
    print(f"p = {PLANT.p:g} differs from c' inv(A) b = {PLANT.singular_p():g}: one rest state.")
    verdict = "absolutely stable" if threshold < PLANT.p else "the test is silent"
    print(f"With Q = I, p must exceed g' inv(Q) g = {threshold:.4g}: {verdict}.")
    times = np.linspace(0, 30, 300)
    for name, f in CHARACTERISTICS.items():
        path = solve_ivp(
            lambda _, state, f=f: PLANT.velocity(state, f),
            (0, 30),
            [2, 0, -1],
            t_eval=times,
            atol=1e-10,
        )
        distance = np.linalg.norm(path.y, axis=0)
        print(f"  f = {name}: the distance from rest goes {distance[0]:.2f} -> {distance[-1]:.1g}")
        axes.semilogy(times, distance, label=f"f = {name}")
    print("  z^3 is flat at 0, so that loop creeps: stability promises no speed.")
    axes.set(title="Without noise, the loop comes to rest", xlabel="time", ylabel="‖(x, u)‖")
    axes.legend()


def show_forecast(axes, n_rows):
    random = np.random.default_rng(0)
    ridge = CertifiedKernelRidge(lam=1e-3, kernel="rbf", gamma=0.2, n_components=100)
    model = CertifiedRegressor(ridge, cv=1, y_range=(-1, 1))
    model.fit(*forecasting_rows(PLANT, n_rows, random))
    certificate = model.certificate(0.05, mixing_of_rows())
    print(f"\nThe mixing rate comes from shocks of chance {SHOCK_CHANCE}, and not from stability.")
    print(certificate)
    X, y = forecasting_rows(PLANT, n_rows, random)
    forecast = model.predict(X)
    print(f"On an independent run, the mean absolute error is {np.abs(forecast - y).mean():.3f}.")
    print(f"Always forecasting 0 gives {np.abs(y).mean():.3f}.")
    axes.plot(y[:100], color="black", linewidth=1, label="true")
    axes.plot(forecast[:100], ".", label="forecast")
    title = f"With noise and shocks: certified error ≤ {certificate.value:.3f}"
    axes.set(title=title, xlabel="step", ylabel="u′ one step ahead", ylim=(-1.1, 1.4))
    axes.legend(ncols=2, loc="upper right")


def main():
    n_rows = 100_000
    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4))
    figure.subplots_adjust(left=0.07, right=0.98, bottom=0.13)
    show_stability(left)
    show_forecast(right, n_rows)
    figure.savefig("control_system.png")
    print("Saved control_system.png")


if __name__ == "__main__":
    main()
