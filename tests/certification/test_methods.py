"""A method is one class, and the methods never spend more than δ between them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pytest
from kinds import KINDS, fit_kind, target_for

from sklearn_stability import (
    BoundPathDisplay,
    CertificateError,
    ModelReport,
    bound_path,
    model_report,
)
from sklearn_stability.bounds import Bound
from sklearn_stability.certification._methods._base import Method
from sklearn_stability.certification._methods._registry import METHODS, method_named, share_delta
from sklearn_stability.losses import AbsoluteError, ZeroOne, row_losses
from sklearn_stability.mixing import IID
from sklearn_stability.target import TargetRange


def subsets(items):
    return [list(part) for size in range(1, len(items) + 1) for part in combinations(items, size)]


@pytest.mark.parametrize("tried", subsets(METHODS), ids=lambda ms: "+".join(m.name for m in ms))
def test_the_shares_of_every_combination_add_up_to_one(tried):
    assert sum(share_delta(tried, []).values()) == pytest.approx(1)


@pytest.mark.parametrize("rivals", subsets(METHODS), ids=lambda ms: "+".join(m.name for m in ms))
def test_candidates_of_one_kernel_cannot_overspend_between_them(rivals):
    """Each candidate may try any of the methods. A shared event is paid at its largest."""
    spent = [{m: share_delta(tried, rivals)[m.name] for m in tried} for tried in subsets(rivals)]
    shared = [m for m in rivals if m.shared_by_kernel]
    for_shared = sum(max(shares.get(m, 0) for shares in spent) for m in shared)
    for_own = max(sum(v for m, v in shares.items() if m not in shared) for shares in spent)
    assert for_shared + for_own <= 1 + 1e-12


class MadeUp(Method):
    """Not a valid bound for a fitted model; it only stands for the next method."""

    name, weight, statement = "made_up", 2.0, "The made-up theorem."
    remedies = {"margin": "Make up a smaller one."}  # noqa: RUF012

    def covers(self, evidence):
        return True

    def assumptions(self, evidence):
        return ()

    def bound(self, evidence, question):
        share = question.delta / question.n_candidates
        record = {"cap": 1.0, "n_candidates": question.n_candidates, "horizon": None}
        record |= {"delta_per_candidate": share, "delta_theorem": share}
        record |= evidence.inputs(question.loss)
        return Bound(evidence.mean_loss(question.loss, 0), {"margin": 0.01}, record)

    def derive(self, work):
        work.term("margin", "0.01")


def test_a_new_method_reaches_the_shares_the_report_and_the_plot(rows):
    model, before = fit_kind("ridge", *rows), len(METHODS)
    others = sum(method_named(name).weight for name in model.certificate(0.05, IID()).methods)
    METHODS.append(MadeUp())
    try:
        report = model_report(model, *rows, 0.05, IID(), limit=0.012)
        path = bound_path(KINDS["ridge"], *rows, [0.01, 0.1], 0.05, IID())
        page, written = report.to_markdown(), report.to_json()
        assert ModelReport.from_json(written) == report
    finally:
        del METHODS[before:]
    share = report.certificate.parameters["delta_per_candidate"]
    assert share == pytest.approx(0.05 * model.evidence_.centre_share * 2 / (2 + others))
    assert "The made-up theorem." in page and "Make up a smaller one." in page
    assert "stability theorem" not in page
    labels = BoundPathDisplay(path).plot().ax_.get_legend_handles_labels()[1]
    assert [f"bound: {name}" for name in path.bounds] == labels[: len(path.bounds)]
    assert len(path.bounds) >= 3
    with pytest.raises(ValueError, match="no method 'made_up'"):
        ModelReport.from_json(written)


@dataclass(frozen=True)
class Lopsided(AbsoluteError):
    is_even = False

    def _of_errors(self, errors):
        return np.maximum(0.1 * errors, -0.9 * errors)


def test_a_signed_loss_has_one_value_by_every_path():
    actual, forecast, loss = np.array([[0.8]]), np.array([[0.2]]), Lopsided()
    assert loss(actual, forecast) == pytest.approx(0.54)
    assert row_losses(loss, forecast, actual) == pytest.approx(0.54)
    assert TargetRange(0, 1, True).losses(loss, forecast, actual) == pytest.approx(0.54)
    assert TargetRange(0, 1, True).cap(loss) == 0.9
    assert ZeroOne()(["a", "b"], ["a", "c"]).tolist() == [0, 1]
    method_named("sequential").check_loss(loss)

    class Symmetric(type(method_named("stability"))):
        needs = ("is_even",)

    with pytest.raises(CertificateError, match="needs a loss that is even"):
        Symmetric().check_loss(loss)


@pytest.mark.parametrize("kind", KINDS)
def test_evidence_gives_the_predictions_and_losses_that_the_fit_measured(rows, kind):
    model = fit_kind(kind, *rows)
    evidence, measured = model.evidence_, model.evidence_.measured()
    expected = model.oof_predictions_ if measured.out_of_fold else model.predict(rows[0])
    np.testing.assert_allclose(measured.predictions[:, 0], expected, atol=1e-9)
    loss = evidence.default_loss
    np.testing.assert_allclose(
        evidence.losses(loss, 0),
        loss(target_for(kind, rows[1])[measured.rows], expected),
        atol=1e-9,
    )
