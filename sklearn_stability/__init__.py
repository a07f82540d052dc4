"""Proven bounds on a model's future error when the rows are a dependent time series."""

from sklearn_stability import _compat, bounds, losses, mixing
from sklearn_stability.certificate import Assumption, Certificate
from sklearn_stability.certification import EarlyFit, bound_floor
from sklearn_stability.diagnostics import (
    backtest,
    check_assumptions,
    check_series,
    estimate_mixing,
    measure_stability,
)
from sklearn_stability.estimators import (
    CertifiedClassifier,
    CertifiedKernelRidge,
    CertifiedPerceptron,
    CertifiedRegressor,
    CertifiedSVC,
    CertifiedSVR,
)
from sklearn_stability.exceptions import (
    CertificateError,
    CertificateWarning,
    IndicativeBoundWarning,
    VacuousBoundWarning,
)
from sklearn_stability.losses import Capped, EpsilonInsensitive, Pinball
from sklearn_stability.mixing import (
    IID,
    AlgebraicMixing,
    ExponentialMixing,
    GaussianARMixing,
    MarkovMixing,
    MDependent,
    TabulatedMixing,
)
from sklearn_stability.model_selection import (
    CertifiedKernelRidgeCV,
    GapKFold,
    GapTimeSeriesSplit,
    IncompleteWindowWarning,
    InSampleSplit,
    bound_path,
    certify,
    make_bound_scorer,
    make_lagged,
    observed_losses,
    rows_needed,
    slowest_mixing,
)
from sklearn_stability.plots import (
    BacktestDisplay,
    BoundPathDisplay,
    BoundTermsDisplay,
    DriftDisplay,
    ErrorLimitDisplay,
    FoldsDisplay,
    GainDisplay,
    MixingDisplay,
    MonitorDisplay,
    SensitivityDisplay,
)
from sklearn_stability.records import Monitor, ResultTable, TrackRecord, walk_forward
from sklearn_stability.report import ModelReport, RecordReport, model_report
from sklearn_stability.solvers import MemoryBudgetError
from sklearn_stability.timeseries import LaggedRows

__version__ = "0.1.0"

_compat.install_old_modules()

__all__ = [
    "IID",
    "AlgebraicMixing",
    "Assumption",
    "BacktestDisplay",
    "BoundPathDisplay",
    "BoundTermsDisplay",
    "Capped",
    "Certificate",
    "CertificateError",
    "CertificateWarning",
    "CertifiedClassifier",
    "CertifiedKernelRidge",
    "CertifiedKernelRidgeCV",
    "CertifiedPerceptron",
    "CertifiedRegressor",
    "CertifiedSVC",
    "CertifiedSVR",
    "DriftDisplay",
    "EarlyFit",
    "EpsilonInsensitive",
    "ErrorLimitDisplay",
    "ExponentialMixing",
    "FoldsDisplay",
    "GainDisplay",
    "GapKFold",
    "GapTimeSeriesSplit",
    "GaussianARMixing",
    "InSampleSplit",
    "IncompleteWindowWarning",
    "IndicativeBoundWarning",
    "LaggedRows",
    "MDependent",
    "MarkovMixing",
    "MemoryBudgetError",
    "MixingDisplay",
    "ModelReport",
    "Monitor",
    "MonitorDisplay",
    "Pinball",
    "RecordReport",
    "ResultTable",
    "SensitivityDisplay",
    "TabulatedMixing",
    "TrackRecord",
    "VacuousBoundWarning",
    "backtest",
    "bound_floor",
    "bound_path",
    "bounds",
    "certify",
    "check_assumptions",
    "check_series",
    "estimate_mixing",
    "losses",
    "make_bound_scorer",
    "make_lagged",
    "measure_stability",
    "mixing",
    "model_report",
    "observed_losses",
    "rows_needed",
    "slowest_mixing",
    "walk_forward",
]
