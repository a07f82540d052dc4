"""A bound along λ, and split into its terms."""

from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sklearn_stability._utils import Matrix, format_amount, format_bound
from sklearn_stability.certificate import Certificate
from sklearn_stability.certification import certify
from sklearn_stability.mixing import Mixing
from sklearn_stability.model_selection import BoundPath, bound_path
from sklearn_stability.plots._colours import BLUE, GREEN, GREY, ORANGE, PINK, RED
from sklearn_stability.plots._display import Display, bound_label, draw_cap


class BoundPathDisplay(Display):
    """Each method's bound, and the errors, along λ.

    Parameters
    ----------
    path : BoundPath
        The result of `bound_path`.

    See Also
    --------
    bound_path : Compute the bounds that are drawn.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_stability import CertifiedKernelRidge
    >>> from sklearn_stability.mixing import IID
    >>> X = np.random.default_rng(0).uniform(size=(200, 1))
    >>> model = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1))
    >>> display = BoundPathDisplay.from_estimator(model, X, X[:, 0], [0.01, 1], 0.05, IID())
    >>> display.path.best_lam
    0.01
    """

    def __init__(self, path: BoundPath) -> None:
        self.path = path

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Matrix,
        y: Any,
        lams: ArrayLike,
        delta: float,
        mixing: Mixing,
        *,
        ax: Any = None,
        **options: Any,
    ) -> "BoundPathDisplay":
        """Fit and certify a model at each λ, and draw the bounds and the errors.

        Parameters
        ----------
        estimator : estimator
            A certified model, or a pipeline around one. Copies of it are fitted.
        X : array-like of shape (n_rows, n_features)
            The features, in time order.
        y : array-like of shape (n_rows,)
            The targets.
        lams : array-like of float
            The strengths of regularisation to try.
        delta : float
            The chance that a bound may be too low.
        mixing : Mixing
            How fast you declare that dependence between rows fades.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, a new figure is made.
        **options
            Further arguments of `bound_path`, such as `loss`.

        Returns
        -------
        BoundPathDisplay
            The display, already drawn.
        """
        return cls(bound_path(estimator, X, y, lams, delta, mixing, **options)).plot(ax)

    def _draw(self, ax: Any) -> None:
        path, best = self.path, self.path.best_certificate
        order, name = np.argsort(path.lams), bound_label(best)
        lams = path.lams[order]
        colours = cycle((PINK, BLUE, RED, GREY))
        for (method, values), colour in zip(path.bounds.items(), colours, strict=False):
            ax.plot(lams, values[order], ".-", color=colour, label=f"{name}: {method}")
        measured = "out-of-fold error" if path.out_of_fold else "training error"
        ax.plot(lams, path.training_error[order], ".--", color=GREEN, label=measured)
        if path.test_error is not None:
            ax.plot(lams, path.test_error[order], ".-.", color=ORANGE, label="test error")
        ax.plot(path.best_lam, best.value, "*", color="black", ms=11, label="lowest certificate")
        highest = max(float(values.max()) for values in path.bounds.values())
        draw_cap(ax, best.cap, highest)
        ax.set(xscale="log", xlabel="λ", ylabel=best.parameters["loss_label"])
        ax.set_yscale("log" if path.training_error.min() > 0 else "linear")
        # Stability bounds grow without limit as λ falls, and far above the cap they say nothing.
        ceiling = 10 * max(best.cap, best.value)
        if highest > ceiling:
            ax.set_ylim(path.training_error.min() / 2, ceiling)


class BoundTermsDisplay(Display):
    """A waterfall from the measured loss, through each term, to the bound.

    Parameters
    ----------
    certificate : Certificate
        The bound to split into its terms.

    See Also
    --------
    certify : Compute the certificate that is drawn.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_stability import CertifiedKernelRidge
    >>> from sklearn_stability.mixing import IID
    >>> X = np.random.default_rng(0).uniform(size=(200, 1))
    >>> model = CertifiedKernelRidge(kernel="rbf", y_range=(0, 1)).fit(X, X[:, 0])
    >>> BoundTermsDisplay.from_estimator(model, 0.05, IID()).ax_.get_xlabel()
    'mean squared error'
    """

    def __init__(self, certificate: Certificate) -> None:
        self.certificate = certificate

    @classmethod
    def from_estimator(
        cls, estimator: Any, delta: float, mixing: Mixing, *, ax: Any = None, **options: Any
    ) -> "BoundTermsDisplay":
        """Certify a fitted model, and draw the terms of its bound.

        Parameters
        ----------
        estimator : fitted estimator
            A certified model, or a pipeline or search around one.
        delta : float
            The chance that a bound may be too low.
        mixing : Mixing
            How fast you declare that dependence between rows fades.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, a new figure is made.
        **options
            Further arguments of `certify`, such as `loss`.

        Returns
        -------
        BoundTermsDisplay
            The display, already drawn.
        """
        return cls(certify(estimator, delta, mixing, **options)).plot(ax)

    def _draw(self, ax: Any) -> None:
        certificate = self.certificate
        terms = [f"+ {name.replace('_', ' ')}" for name in certificate.terms]
        amounts = [certificate.empirical_risk, *certificate.terms.values()]
        # A bound far above the worst possible loss would flatten the other bars.
        edge = min(certificate.value, 2 * certificate.cap or np.inf)
        cut = " (long bars are cut)" * (edge < certificate.value)
        ends = np.minimum(np.cumsum(amounts), edge)
        starts = np.append(0.0, ends[:-1])
        bars = ax.barh(
            ["measured loss", *terms, f"= {bound_label(certificate)}"],
            [*(ends - starts), edge],
            left=[*starts, 0.0],
            color=[GREY, *[ORANGE] * len(terms), RED if certificate.vacuous else BLUE],
        )
        texts = [format_amount(amount) for amount in amounts]
        ax.bar_label(bars, [*texts, format_bound(certificate.value)], padding=3)
        if edge > certificate.cap / 1.2:
            ax.axvline(certificate.cap, color=GREY, linestyle=":", label="worst possible loss")
        ax.set(xlim=(0, 1.25 * edge), xlabel=certificate.parameters["loss_label"] + cut)
        ax.invert_yaxis()
