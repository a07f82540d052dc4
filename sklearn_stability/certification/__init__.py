"""From what a fit left behind to a certificate: which theorems apply, and with what inputs."""

from sklearn_stability.certification._classifier import ClassifierEvidence
from sklearn_stability.certification._contents import (
    Contents,
    is_library_code,
    list_contents,
    name_of,
)
from sklearn_stability.certification._evidence import Evidence
from sklearn_stability.certification._issue import (
    Deployment,
    Request,
    certified_loss,
    issue,
    measured_loss,
    warn_if_unreliable,
)
from sklearn_stability.certification._kernel_fit import KernelFit
from sklearn_stability.certification._regressor import RegressorEvidence
from sklearn_stability.certification._sequential import (
    SequentialClassifierEvidence,
    SequentialRegressorEvidence,
)
from sklearn_stability.certification._subclass import subclass_assumptions

__all__ = [
    "ClassifierEvidence",
    "Contents",
    "Deployment",
    "Evidence",
    "KernelFit",
    "RegressorEvidence",
    "Request",
    "SequentialClassifierEvidence",
    "SequentialRegressorEvidence",
    "certified_loss",
    "is_library_code",
    "issue",
    "list_contents",
    "measured_loss",
    "name_of",
    "subclass_assumptions",
    "warn_if_unreliable",
]
