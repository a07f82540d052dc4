import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_stability import (
    CertifiedClassifier,
    CertifiedKernelRidge,
    CertifiedKernelRidgeCV,
    CertifiedRegressor,
    CertifiedSVC,
    CertifiedSVR,
)

WEIGHT_CHECKS = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]


def expected_failures(estimator):
    if isinstance(estimator, CertifiedSVR | CertifiedSVC):
        reason = (
            "As in scikit-learn's own SVMs, gamma='scale' ignores the weights and the solver stops "
            "well short of this check's 1e-7. test_weights_equal_repeated_rows fixes both."
        )
        return dict.fromkeys(WEIGHT_CHECKS, reason)
    return {}


CHECKS = parametrize_with_checks(
    [
        CertifiedKernelRidge(),
        CertifiedKernelRidge(kernel="precomputed"),
        CertifiedKernelRidgeCV(),
        CertifiedSVR(),
        CertifiedSVR(intercept="free"),
        CertifiedSVC(),
        CertifiedRegressor(Ridge()),
        CertifiedClassifier(LogisticRegression()),
    ],
    expected_failed_checks=expected_failures,
)


# scikit-learn 1.6 gives its checks as a generator, which pytest has deprecated.
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(CHECKS.args[0], list(CHECKS.args[1]), **CHECKS.kwargs)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
