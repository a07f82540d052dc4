"""Certificates with one mistake each, which a coverage study must be able to catch.

Each takes a fitted model, its rows, the true rate and a function that certifies a model under a
rate. It returns the model that it made a claim about, and the bound that it claimed.
"""

import copy
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from sklearn.base import clone

from sklearn_stability.certification._evidence._references import references_of
from sklearn_stability.mixing import IID


def false_independence(model, X, y, mixing, certify):
    return model, certify(model, IID()).value


def references_see_later_rows(model, X, y, mixing, certify):
    """A reference that is fitted on all rows is the model itself, so their difference is zero."""
    honest = references_of(model.evidence_)
    fit = honest.differences
    none = replace(fit, coef=np.zeros_like(fit.coef), outputs=np.zeros_like(fit.outputs))
    leaky = replace(honest, differences=none, intercept_changes=0 * honest.intercept_changes)
    model = copy.copy(model)
    model.evidence_ = replace(model.evidence_)  # without what the honest bound has cached
    with patch("sklearn_stability.certification._methods._transfer.references_of") as replaced:
        replaced.return_value = leaky
        return model, certify(model, mixing).value


def no_transfer_term(model, X, y, mixing, certify):
    certificate = certify(model, mixing)
    return model, certificate.value - certificate.terms["transfer"]


def early_step_sees_all_rows(model, X, y, mixing, certify):
    leaky = clone(model).set_params(earlyfit__train_size=len(y)).fit(X, y)
    leaky[0].n_early_rows_ = model[0].n_early_rows_
    return leaky, certify(leaky, mixing).value


def unbalanced_phases(model, X, y, mixing, certify):
    """Without the period, every row counts, however rare its phase is."""
    return model, certify(model, mixing.base).value
