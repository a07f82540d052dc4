import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.gaussian_process import kernels as gp
from sklearn.metrics.pairwise import rbf_kernel

from sklearn_stability import (
    CertificateError,
    CertifiedKernelRidge,
    CertifiedSVR,
    IndicativeBoundWarning,
    VacuousBoundWarning,
)
from sklearn_stability.mixing import IID, EstimatedMixing, MDependent


def ridge(**params):
    return CertifiedKernelRidge(**{"lam": 0.1, "kernel": "rbf", "y_range": (0, 1)} | params)


def svr(**params):
    return CertifiedSVR(**{"lam": 0.1, "gamma": 1.0, "y_range": (0, 1)} | params)


def from_data(certificate):
    return [item.name for item in certificate.assumptions if item.standing == "from_data"]


@pytest.mark.parametrize(
    ("params", "squared"),
    [
        *(({"kernel": name}, 1) for name in ("rbf", "laplacian", "chi2", "cosine")),
        ({"intercept": "penalized"}, 2),
        ({"kappa": 3}, 1),
        ({"kernel": "linear", "x_norm_max": 2}, 4),
        ({"kernel": "linear", "x_norm_max": 3, "kappa": 2, "intercept": "penalized"}, 5),
        ({"kernel": "poly", "gamma": 0.5, "coef0": 1, "degree": 3, "x_norm_max": 2}, 27),
        ({"kernel": (2.0 * gp.RBF() + gp.Matern() * gp.RationalQuadratic()) ** 2}, 9),
        ({"kernel": gp.DotProduct(), "kappa": 2}, 4),
    ],
)
def test_kappa_comes_from_the_kernel(rows, params, squared):
    model = ridge(**params).fit(*rows)
    assert model.kappa_ == pytest.approx(np.sqrt(squared))
    assert model.certificate(0.05, IID(), method="stability").status == "certified"


def test_a_periodic_kernel_needs_one_feature(rows):
    X, y = rows
    assert ridge(kernel=gp.ExpSineSquared()).fit(X[:, :1], y).kappa_ == 1
    with pytest.raises(CertificateError, match="one feature only"):
        ridge(kernel=gp.ExpSineSquared()).fit(X, y).certificate(0.05, IID())


@pytest.mark.parametrize(
    ("model", "loss", "beta_hat", "M"),
    [
        (svr(lam=10, intercept="none", tol=1e-12), "absolute_error", 1 / 3000, 0.55),
        (svr(lam=10, intercept="none", tol=1e-12), "squared_error", 1.1 / 3000, 0.55**2),
        (svr(lam=10, tol=1e-12), "epsilon_insensitive", 2 / 3000, 0.5),
        (ridge(lam=10), "absolute_error", 1.1 / 3000, 0.55),
        (ridge(lam=None, alpha=3000), "squared_error", 1.21 / 3000, 0.55**2),
    ],
)
def test_stability_certificate_by_hand(rows, model, loss, beta_hat, M):
    X, y = rows
    errors = np.abs(model.set_params(center=0.5).fit(X, y).predict(X) - y)
    costs = {"absolute_error": errors, "squared_error": errors**2}
    risk = costs.get(loss, np.maximum(errors - 0.1, 0)).mean()
    expected = risk + beta_hat + (600 * beta_hat + M) * np.sqrt(np.log(20) / 600)
    found = model.generalization_bound(0.05, IID(), loss=loss, method="stability")
    assert expected < found < expected + 1e-6


def test_an_unfinished_solver_is_charged(rows):
    with pytest.warns(Warning, match="duality gap"):
        model = svr(lam=1e-5, epsilon=0.0, max_iter=1, tol=1e-12).fit(*rows)
    term = model.certificate(0.05, IID(), method="stability").terms["solver"]
    assert term == pytest.approx(2 * np.sqrt(2) * np.sqrt(model.duality_gap_ / 1e-5), rel=1e-3)


@pytest.mark.parametrize("lam", [1e-3, 1e3])
def test_best_splits_delta_and_shows_each_method(lam):
    X, y = np.zeros((300, 1)), np.arange(300) % 2
    model = ridge(lam=lam).fit(X, y)
    certificate = model.certificate(0.05, IID())
    deltas = {"transfer": 0.04, "stability": 0.005, "pac_bayes": 0.005}
    alone = {m: model.certificate(delta, IID(), method=m).value for m, delta in deltas.items()}
    assert certificate.methods == pytest.approx(alone, rel=1e-12)
    assert certificate.method == min(alone, key=alone.get)
    assert certificate.value == min(certificate.methods.values())


@pytest.mark.parametrize(
    ("model", "weights", "cause"),
    [
        (svr(intercept="free"), None, "one label can move"),
        (ridge(n_components=10), None, "Nyström"),
        (svr(n_components=10), None, "Nyström"),
        (ridge(), np.arange(300), "unequal weights"),
        (svr(), np.arange(300) % 2, "unequal weights"),
    ],
)
def test_stability_hands_on_its_share_of_delta_only_if_the_parameters_rule_it_out(
    rows, model, weights, cause
):
    model.fit(*rows, sample_weight=weights)
    assert model.beta_hat_ == np.inf
    for method in ("stability", "leave_block_out"):
        with pytest.raises(CertificateError, match=cause):
            model.certificate(0.05, IID(), method=method)
    # Weights may be equal on one sample and unequal on the next.
    total = 9 if weights is None else 10
    shares = {"transfer": 8 / total, "pac_bayes": 1 / total}
    alone = {m: model.certificate(0.05 * part, IID(), method=m).value for m, part in shares.items()}
    best = model.certificate(0.05, IID())
    assert best.methods == pytest.approx(alone, rel=1e-12)
    assert ("stability" in best.parameters["refused"]) == (weights is not None)


def test_equal_weights_only_rescale_lam(rows):
    weighted = ridge(lam=None, alpha=600).fit(*rows, sample_weight=2.0)
    plain = ridge(lam=1).fit(*rows).certificate(0.05, IID()).methods
    # The transfer method's references ignore the weights, so they keep another λ.
    for method in ("stability", "pac_bayes"):
        assert weighted.certificate(0.05, IID()).methods[method] == pytest.approx(plain[method])


@pytest.mark.parametrize(("lam", "weight"), [(None, 2.0), (None, 1.0), (None, None), (1, 2.0)])
def test_a_common_weight_that_sets_lam_must_be_fixed_in_advance(rows, lam, weight):
    model = ridge(lam=lam).fit(*rows, sample_weight=weight)
    claim = model.certificate(0.05, IID(), method="stability").claim
    assert ("common weight was not computed" in claim) == ((lam, weight) == (None, 2.0))


def test_zero_weights_cannot_hide_errors():
    X, y = np.zeros((1000, 1)), np.arange(1000) % 2
    model = ridge(lam=1e-4).fit(X, y, sample_weight=y)
    assert model.generalization_bound(0.05, IID(), loss="absolute_error") > 0.5


@pytest.mark.parametrize(
    ("model", "method", "name", "remedy"),
    [
        (ridge(y_range=None), "best", "target_range", "Declare y_range"),
        (svr(gamma="scale"), "best", "gamma", "Declare gamma"),
        (ridge(kernel="linear"), "stability", "kappa", "Declare x_norm_max"),
        (svr(kernel=rbf_kernel), "stability", "kappa", "Declare kappa"),
    ],
)
def test_what_was_read_from_the_data_is_named(rows, model, method, name, remedy):
    certificate = model.set_params(lam=50).fit(*rows).certificate(0.05, IID(), method=method)
    assert (certificate.status, from_data(certificate)) == ("indicative", [name])
    with pytest.warns(IndicativeBoundWarning, match=remedy):
        assert model.generalization_bound(0.05, IID(), method=method) == certificate.value


def test_an_estimated_rate_is_indicative(rows):
    rate = EstimatedMixing(IID(), "ar").windowed(1)
    assert from_data(ridge().fit(*rows).certificate(0.05, rate)) == ["mixing"]


def test_best_never_trades_a_guarantee_for_an_indicative_figure(rows):
    certificate = svr(kernel="linear", gamma="scale", lam=1e3).fit(*rows).certificate(0.05, IID())
    assert (certificate.status, list(certificate.methods)) == ("certified", ["pac_bayes"])


def test_without_a_range_the_real_centre_is_used_and_losses_are_capped(rows):
    X, y = rows[0], rows[1] + 10
    model = ridge(lam=100, y_range=None).fit(X, y)
    width, reach = np.ptp(y), y.max()
    assert model.empirical_risk_ == pytest.approx(width**2)
    assert model.beta_hat_ == pytest.approx(2 * width * 2 * reach * 1.01 / (100 * 300))


def test_a_vacuous_bound_warns_and_is_not_cut(rows):
    with pytest.warns(VacuousBoundWarning, match="deviation"):
        assert (
            ridge(lam=1e-5).fit(*rows).generalization_bound(0.05, IID(), method="stability") > 1e5
        )


@pytest.mark.parametrize(
    "kernel",
    [
        "sigmoid",
        "additive_chi2",
        gp.Matern() ** 0.5,
        gp.ConstantKernel(-1e-3) + gp.RBF(),
        lambda a, b: 1 - np.sum((a - b) ** 2) ** 2,
        lambda a, b: a @ b + 0.01 * a[0],
    ],
)
def test_indefinite_kernels_fit_but_are_refused(rows, kernel):
    model = ridge(kernel=kernel, lam=10).fit(rows[0][:60], rows[1][:60])
    for method in ("best", "stability", "pac_bayes"):
        with pytest.raises(CertificateError, match="positive semi-definite"):
            model.certificate(0.05, IID(), method=method)


@pytest.mark.parametrize("params", [{"coef0": -1}, {"degree": 2.5}])
def test_odd_polynomials_are_refused(rows, params):
    with pytest.raises(CertificateError, match="whole degree"):
        ridge(kernel="poly", **params).fit(*rows).certificate(0.05, IID())


@pytest.mark.parametrize("build", [ridge, svr])
def test_a_precomputed_kernel_gives_the_same_bounds(rows, build):
    X, y = rows
    direct = build(gamma=1.0).fit(X, y).certificate(0.05, IID())
    given = build(kernel="precomputed", kappa=1).fit(rbf_kernel(X, gamma=1.0), y)
    assert given.certificate(0.05, IID()).methods == pytest.approx(direct.methods, rel=1e-3)


def test_outputs_share_delta_and_are_averaged(rows):
    X, y = rows[0], np.column_stack([rows[1], rows[0][:, 0]])
    model = ridge(lam=None, alpha=[1.0, 30.0], center=0.5).fit(X, y)
    singles = [
        ridge(lam=None, alpha=alpha, center=0.5)
        .fit(X, column)
        .certificate(0.025, MDependent(1))
        .methods
        for alpha, column in zip(model.alpha, y.T, strict=True)
    ]
    certificate = model.certificate(0.05, MDependent(1))
    assert certificate.methods == pytest.approx(
        {name: (singles[0][name] + singles[1][name]) / 2 for name in singles[0]}
    )
    assert "averaged over its 2 outputs" in certificate.claim
    outputs = [output["value"] for output in certificate.parameters["outputs"]]
    assert outputs == pytest.approx([single[certificate.method] for single in singles])


def test_later_changes_do_not_reach_a_fit(rows):
    X, y = rows[0].copy(), rows[1].copy()
    model = ridge(kernel=gp.RBF(1.0)).fit(X, y)
    untouched = clone(model).fit(*rows)
    X[:], y[:] = 0, 0
    model.set_params(lam=5, y_range=(0, 0.1), kernel__length_scale=9.0)
    assert model.certificate(0.05, IID()) == untouched.certificate(0.05, IID())
    np.testing.assert_array_equal(model.predict(rows[0]), untouched.predict(rows[0]))


def test_questions_without_an_answer(rows):
    X, y = rows
    with pytest.raises(NotFittedError):
        ridge().certificate(0.05, IID())
    with pytest.raises(CertificateError, match="constant"):
        svr(y_range=None).fit(X, np.ones(300)).certificate(0.05, IID())
    with pytest.raises(CertificateError, match="epsilon is at least"):
        svr(epsilon=1).fit(X, y).certificate(0.05, IID(), loss="epsilon_insensitive")
    model = ridge().fit(X, y)
    with pytest.raises(CertificateError, match="CertifiedRegressor"):
        model.certificate(0.05, IID(), method="sequential")
    with pytest.raises(TypeError, match="mixing"):
        model.certificate(0.05)
    for bad in (
        {"mixing": IID},
        {"loss": ""},
        {"method": "x"},
        {"horizon": 0},
        {"n_candidates": 0},
    ):
        with pytest.raises(ValueError, match=f"{next(iter(bad))} must"):
            model.certificate(**{"delta": 0.05, "mixing": IID()} | bad)
