"""Compare the papers' bounds with the corrected ones.

This runs five counterexamples to the printed bounds, and plots both versions.
MR is Mohri and Rostamizadeh, and RH is Razaq and Hamza. The manual's errata explain each fault.
Throughout, κ = B = 1 and δ = 0.05.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import Ridge
from sklearn.svm import SVR

from sklearn_stability import CertifiedKernelRidge, CertifiedSVR
from sklearn_stability.bounds import published, stability_bound, stability_constants
from sklearn_stability.losses import AbsoluteError, SquaredError
from sklearn_stability.mixing import IID, AlgebraicMixing, MarkovMixing

DELTA = 0.05
LOSSES = {"svr": AbsoluteError(), "ridge": SquaredError()}
RH_EQUATIONS = {"svr": published.rh_equation_8, "ridge": published.rh_equation_12}
STYLES = {
    "MR Corollary 1, printed": "C0--",
    "corrected, phi(k) = 1/k^2": "C0-",
    "RH equation 8 or 12, printed": "C1--",
    "corrected, independent rows": "C1-",
}


def slacks(model, lam, n_rows):
    """Return what each bound of STYLES adds to the training loss."""
    setting = {"kappa": 1, "lam": lam, "n_rows": n_rows, "width": 1}
    constants = stability_constants(model, LOSSES[model], **setting)
    ours = (0.0, constants.beta_hat, constants.loss_bound, n_rows, DELTA)
    return (
        published.mr_corollary_1(model, delta=DELTA, **setting),
        stability_bound(*ours, AlgebraicMixing(1, 2, kind="phi")).value,
        RH_EQUATIONS[model](delta=DELTA, **setting),
        stability_bound(*ours, IID()).value,
    )


def constants(model, lam, n_rows, loss=None):
    """Return the printed constants, and the corrected ones for a model centred on 0."""
    setting = {"kappa": 1, "lam": lam, "n_rows": n_rows, "width": 1}
    corrected = stability_constants(model, loss or LOSSES[model], reach=1, **setting)
    return published.mr_corollary_1_constants(model, **setting), corrected


def constant_fit(model, y):
    """Return the prediction of a model whose rows all have the same x."""
    return model.fit(np.zeros((len(y), 1)), y).predict([[0.0]])[0]


def replaced_row():
    model = CertifiedSVR(lam=1, epsilon=0, gamma=1.0, intercept="none", center=0, tol=1e-9)
    change = constant_fit(model, np.ones(100)) - constant_fit(model, np.r_[0, np.ones(99)])
    printed, corrected = constants("svr", 1, 100)
    return "1. SVR's beta_hat", change, printed.beta_hat, corrected.beta_hat


def steep_loss():
    lam, m = 0.01, 100_000
    X, y, ridge = np.full((m, 1), 0.1), np.ones(m), Ridge(lam * m, fit_intercept=False)
    before = ridge.fit(X, y).coef_[0]
    X[0], y[0] = 1, 0
    after = ridge.fit(X, y).coef_[0]
    # Ridge is not clipped, so its loss has slope 2h. β̂ of the absolute error is how far h moves.
    printed, movement = constants("ridge", lam, m, AbsoluteError())
    return (
        "2. ridge's beta_hat",
        before**2 - after**2,
        printed.beta_hat,
        2 * before * movement.beta_hat,
    )


def large_loss():
    loss = (1 - constant_fit(CertifiedKernelRidge(lam=100, kernel="rbf"), np.ones(50))) ** 2
    printed, corrected = constants("ridge", 100, 50)
    return "3. the loss bound M", loss, printed.loss_bound, corrected.loss_bound


def next_row():
    m, mixing = 10**5, MarkovMixing([[0.9, 0.1], [0.1, 0.9]])
    y = np.cumsum(np.random.default_rng(0).random(m) < 0.1) % 2
    y = y if y[-1] else 1 - y  # half of all paths end on 1, and then h = 0 next errs 9 times in 10
    printed = published.mr_theorem_2(beta_hat=0, loss_bound=1, n_rows=m, delta=DELTA, mixing=mixing)
    corrected = stability_bound(0.0, 0, 1, m, DELTA, mixing, horizon=1).value
    return "4. the next row's risk", 0.9 - y.mean(), printed, corrected


def free_intercept():
    model, y = SVR(C=1 / (2 * 101), epsilon=0, gamma=1.0), np.arange(101) % 2.0
    change = constant_fit(model, np.r_[1, y[1:]]) - constant_fit(model, y)
    ours = CertifiedSVR(lam=1, epsilon=0, gamma=1.0, y_range=(0, 1), intercept="free")
    constant_fit(ours, y)
    return "5. a free intercept", change, constants("svr", 1, 101)[0].beta_hat, ours.beta_hat_


def show_counterexamples():
    print(f"{'counterexample':<24}{'happens':>9}{'printed limit':>15}{'corrected':>11}")
    for case in (replaced_row, steep_loss, large_loss, next_row, free_intercept):
        name, happens, printed, corrected = case()
        assert printed < happens <= corrected + 1e-6, name
        print(f"{name:<24}{happens:>9.3g}{printed:>15.3g}{corrected:>11.3g}")
    print("In 2, the limit is for this unclipped fit. In 5, no stability certificate is issued.")


def show_curves(n_points):
    sizes, lams = np.geomspace(1e3, 1e7, n_points).astype(int), np.geomspace(1e-2, 1e3, n_points)
    figure, grid = plt.subplots(2, 2, figsize=(9, 7), sharex="col")
    figure.subplots_adjust(left=0.09, right=0.98, top=0.95, bottom=0.16)
    for (by_size, by_lam), model, name in zip(grid, LOSSES, ("SVR", "ridge"), strict=True):
        for axes, values, curves in (
            (by_size, sizes, [slacks(model, 10.0, m) for m in sizes]),
            (by_lam, lams, [slacks(model, lam, 10**5) for lam in lams]),
        ):
            for (label, style), curve in zip(STYLES.items(), np.transpose(curves), strict=True):
                axes.loglog(values, curve, style, label=label)
            axes.minorticks_off()
            axes.axhline(1, color="grey", linestyle=":", label="the worst possible loss")
        by_size.set(title=f"{name}, λ = 10", ylabel="slack")
        by_lam.set(title=f"{name}, m = 100,000")
        print(f"\nThe slack of {name} at lam = 10 and m = 100,000:")
        for label, slack in zip(STYLES, slacks(model, 10.0, 10**5), strict=True):
            print(f"  {label:<30}{slack:.3g}")
    by_size.set_xlabel("m")
    by_lam.set_xlabel("λ")
    figure.legend(*by_lam.get_legend_handles_labels(), loc="lower center", ncols=3)
    figure.savefig("printed_vs_corrected.png")
    print("Saved printed_vs_corrected.png")


def main():
    n_points = 21
    show_counterexamples()
    show_curves(n_points)


if __name__ == "__main__":
    main()
