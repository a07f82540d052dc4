"""From what a fit left behind to a certificate: which theorems apply, and with what inputs."""

from sklearn_stability.certification._advice import advise
from sklearn_stability.certification._certify import certify
from sklearn_stability.certification._comparator import fit_comparator, read_comparator, stack_rows
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._evidence._classifier import ClassifierEvidence
from sklearn_stability.certification._evidence._kernel import KernelEvidence
from sklearn_stability.certification._evidence._kernel_fit import UNEQUAL_WEIGHTS, KernelFit, Recipe
from sklearn_stability.certification._evidence._record import RecordEvidence
from sklearn_stability.certification._evidence._regressor import RegressorEvidence
from sklearn_stability.certification._evidence._sequential import (
    SequentialClassifierEvidence,
    SequentialEvidence,
    SequentialRegressorEvidence,
)
from sklearn_stability.certification._floor import bound_floor
from sklearn_stability.certification._issue import (
    certified_loss,
    issue,
    measured_loss,
    warn_if_unreliable,
)
from sklearn_stability.certification._methods._base import KNOWN_FEATURES
from sklearn_stability.certification._methods._derivation import Derivation, output_factors
from sklearn_stability.certification._methods._registry import derive, measured_label, method_named
from sklearn_stability.certification._methods._transfer import share_references
from sklearn_stability.certification._mixin import CertifiedMixin
from sklearn_stability.certification._observed import observed_losses
from sklearn_stability.certification._overlap import longest_overlap
from sklearn_stability.certification._planning import (
    MixingMargin,
    RowsProjection,
    rows_needed,
    slowest_mixing,
)
from sklearn_stability.certification._request import Deployment, Request
from sklearn_stability.certification._rivals import describe_defeat, reference_errors
from sklearn_stability.certification._sensitivity import SLOWDOWNS, slowed_certificates
from sklearn_stability.certification._windows import doubt_about_window
from sklearn_stability.certification._wrappers._behaviour import LaterRows, Recheck, recheck
from sklearn_stability.certification._wrappers._contents import is_library_code, list_contents
from sklearn_stability.certification._wrappers._cuts import cut_assumptions
from sklearn_stability.certification._wrappers._early_fit import EarlyFit
from sklearn_stability.certification._wrappers._input_form import KeepsInputForm
from sklearn_stability.certification._wrappers._layers import Search, final_step, layers, searches
from sklearn_stability.certification._wrappers._rounding import rounding_assumption
from sklearn_stability.certification._wrappers._row_order import (
    RowOrder,
    clock_assumptions,
    order_assumptions,
    pairing_assumptions,
)
from sklearn_stability.certification._wrappers._schema import schema_assumptions
from sklearn_stability.certification._wrappers._side_channels import (
    is_weight,
    side_channels,
)
from sklearn_stability.certification._wrappers._unwrap import Unwrapped, unwrap

__all__ = [
    "CertifiedMixin",
    "ClassifierEvidence",
    "Deployment",
    "EarlyFit",
    "Evidence",
    "KernelFit",
    "MixingMargin",
    "RegressorEvidence",
    "Request",
    "RowsProjection",
    "SequentialClassifierEvidence",
    "SequentialRegressorEvidence",
    "bound_floor",
    "certified_loss",
    "certify",
    "issue",
    "measured_loss",
    "observed_losses",
    "rows_needed",
    "slowest_mixing",
    "warn_if_unreliable",
]
