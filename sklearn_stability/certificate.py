"""The certificate: a bound, with everything needed to read it and to recompute it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from sklearn_stability._claim import describe_bound, join_clauses, list_conditions
from sklearn_stability._compat import format_version, migrate, stored
from sklearn_stability._utils import (
    agree,
    check_option,
    format_bound,
    freeze,
    from_strict_json,
    is_number,
    printable,
    printable_repr,
    refuse_contradictions,
    to_strict_json,
)

FORMAT_VERSION = format_version("certificate")

ENFORCED = "enforced"
DECLARED = "declared"
FROM_DATA = "from_data"

_LOSS_NAMES = {
    "mean absolute error": "absolute_error",
    "mean squared error": "squared_error",
    "mean absolute percentage error": "absolute_percentage_error",
    "mean absolute error beyond ε": "epsilon_insensitive",
    "mean pinball loss at quantile": "pinball",
    "error rate": "zero_one",
}
_CAPPED_LABEL = re.compile(r"mean .* \(capped at \S+ for each forecast\)")
_ROOTED = "root_mean_squared_error"
_ALWAYS_ASSUMED = ("stationarity", "mixing", "rows", "selection")


@stored
@dataclass(frozen=True)
class Assumption:
    """One condition of the theorem behind a certificate.

    Attributes
    ----------
    name : str
        A short, stable identifier, such as "mixing" or "target_range".
    standing : {"enforced", "declared", "from_data"}
        "enforced" means checked or guaranteed by the library, "declared" that the user vouches for
        it, and "from_data" that it was read from the certified rows, which makes the certificate
        indicative.
    statement : str
        What is assumed.
    remedy : str
        What to do about an assumption that was read from the data.
    proviso : str
        The clause that the claim adds for an assumption that is easy to break without noticing.

    See Also
    --------
    Certificate : A bound on a model's expected loss that holds with probability at least 1 − δ.
    check_assumptions : Test the target and the model's losses for excess dependence, drift and
        seasonality.
    """

    name: str
    standing: str
    statement: str
    remedy: str = ""
    proviso: str = ""

    def __post_init__(self) -> None:
        check_option(self.standing, "standing", (ENFORCED, DECLARED, FROM_DATA))

    __repr__ = printable_repr


@stored
@dataclass(frozen=True)
class Certificate:
    """A bound on a model's expected loss that holds with probability at least 1 − δ.

    Attributes
    ----------
    value : float
        The bound, in the target's units. It may exceed `cap`, so that vacuous bounds can still be
        compared.
    delta : float
        The probability, over the draw of the training rows, that the bound is too small.
    loss : str
        The certified loss.
    method : str
        The theorem that gave `value`.
    empirical_risk : float
        The mean loss that the theorem starts from: on the training rows, or on held-out rows
        for the "transfer", "sequential" and "leave_block_out" methods.
    cap : float
        The worst possible loss.
    terms : mapping of str to float
        Named amounts that add up to ``value - empirical_risk``.
    parameters : mapping
        Every input and every choice, enough to recompute `value` by hand. Under a target
        transform they are in the inner model's units, and "target_scale" converts them. For
        the root mean squared error they are those of the squared error, whose root is taken last.
    assumptions : tuple of Assumption
        What the bound rests on.
    methods : mapping of str to float
        What each method that was tried gave, at its share of `delta`.

    See Also
    --------
    certify : Certify a fitted model, looking through pipelines, target transforms and searches.
    Assumption : One condition of the theorem behind a certificate.
    """

    value: float
    delta: float
    loss: str
    method: str
    empirical_risk: float
    cap: float
    terms: Mapping[str, float]
    parameters: Mapping[str, Any] = field(repr=False)
    assumptions: tuple[Assumption, ...] = field(repr=False)
    methods: Mapping[str, float]

    def __post_init__(self) -> None:
        for item in fields(self):
            object.__setattr__(self, item.name, freeze(getattr(self, item.name)))

    @property
    def vacuous(self) -> bool:
        """Whether the bound is no lower than the worst possible loss."""
        return not self.value < self.cap

    @property
    def status(self) -> str:
        """Either "certified", or "indicative" when any assumption was taken from the data."""
        from_data = any(item.standing == FROM_DATA for item in self.assumptions)
        return "indicative" if from_data else "certified"

    @property
    def claim(self) -> str:
        """The bound as one sentence."""
        return f"{self._bound_in_words}, provided that {join_clauses(self._conditions)}."

    @property
    def _bound_in_words(self) -> str:
        rooted = self.loss == _ROOTED
        return printable(describe_bound(self.value, self.delta, self.parameters, rooted=rooted))

    @property
    def _conditions(self) -> list[str]:
        provisos = [item.proviso for item in self.assumptions if item.proviso]
        return [printable(clause) for clause in list_conditions(self.parameters, provisos)]

    @property
    def caveats(self) -> tuple[str, ...]:
        """Why the claim is indicative or vacuous, and what to do; empty if it is neither."""
        notes = [
            f"{item.statement} {item.remedy}"
            for item in self.assumptions
            if item.standing == FROM_DATA
        ]
        if self.vacuous:
            largest = max(self.terms, key=self.terms.__getitem__)
            notes.append(
                f"The bound is vacuous: no loss can exceed {self.cap:.6g} anyway. Its largest "
                f"term is '{largest}'. {short_fold_advice(self)}".rstrip()
            )
        return tuple(map(printable, notes))

    @property
    def notes(self) -> tuple[str, ...]:
        """Further remarks on a bound that is valid, such as how often the cap was reached."""
        notes, mean, power = [], before_root(self), 0.5 if self.loss == _ROOTED else 1.0
        if (plain := self.parameters.get("mean_per_forecast", 0.0)) > mean.value:
            notes.append(
                f"With every forecast weighted alike, the recorded error is {plain**power:.3g}, "
                "which is above the bound. The steps or phases that have more forecasts have "
                "larger errors."
            )
        if mean.terms.get("horizon", 0.0) > mean.value / 2:
            notes.append(
                "Most of this bound is the price of a window that is short next to the declared "
                "dependence. For the error that a coming week or month will show, the error_limit "
                "of a TrackRecord is usually far tighter."
            )
        floor = self.parameters.get("floor", 0.0)
        if (share := self.parameters.get("share_capped")) is not None:
            notes.append(f"The cap was reached by {share:.2%} of the forecasts.")
        elif min(mean.value, mean.cap) / 2 < floor <= mean.value:
            notes.append(
                "With so few rows and such long dependence, even a perfect forecaster would get a "
                f"bound of {floor**power:.3g}, so this bound says little about the model. Use "
                "more rows, or shorter lags if they make up much of that dependence. Or judge the "
                "model against a baseline with a TrackRecord of its forecasts, which needs no "
                "mixing rate."
            )
        return tuple(notes)

    @property
    def _opening(self) -> str:
        opening = "" if self.status == "certified" else "Indicative, not a guarantee."
        if self.vacuous:
            return f"This bound says nothing: it is vacuous. {opening}".rstrip()
        return opening or "Certified."

    def __str__(self) -> str:
        tried = ", ".join(f"{name} gave {format_bound(v)}" for name, v in self.methods.items())
        # What to do about it comes first, since the list of conditions is long.
        lead = "\n" if self.caveats else " "
        opening = lead.join([self._opening, *self.caveats, self._bound_in_words])
        conditions = ";\n".join(f"- {clause}" for clause in self._conditions)
        claim = f"{opening}, provided that:\n{conditions}."
        return "\n".join([claim, *self.notes, f"(Method: {tried}.)"])

    def _repr_html_(self) -> str:
        # Imported here to keep it out of the start-up of every worker process.
        from jinja2 import Environment, PackageLoader

        templates = Environment(loader=PackageLoader("sklearn_stability"), autoescape=True)
        templates.filters["bound"] = format_bound
        return templates.get_template("certificate.html").render(
            certificate=self,
            opening=self._opening,
            bound=self._bound_in_words,
            conditions=self._conditions,
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the certificate as versioned data for ``json.dumps(..., allow_nan=False)``."""
        content = {item.name: getattr(self, item.name) for item in fields(self)}
        content["assumptions"] = [asdict(item) for item in self.assumptions]
        header = {"format_version": FORMAT_VERSION, "status": self.status, "vacuous": self.vacuous}
        return dict(to_strict_json(header | content))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Certificate:
        """Rebuild a certificate from the output of `to_dict`.

        Fields that contradict each other raise a ValueError. This is a check of consistency only:
        it cannot detect changes that keep all the fields in agreement.

        Parameters
        ----------
        data : dict
            The unchanged output of `to_dict`.
        """
        version = data.get("format_version") if isinstance(data, Mapping) else None
        data = migrate("certificate", data, version)
        try:
            content = {item.name: from_strict_json(data[item.name]) for item in fields(cls)}
            content["assumptions"] = tuple(Assumption(**item) for item in content["assumptions"])
            certificate = cls(**content)
            refuse_contradictions("certificate", _contradictions(certificate, data))
            str(certificate)  # so that a missing entry is found now, and not when printing
        except (LookupError, TypeError, AttributeError, ArithmeticError) as error:
            raise ValueError(
                f"data is not a complete certificate ({error!r}). Pass the unchanged output of "
                "Certificate.to_dict()."
            ) from error
        return certificate


def take_root(squared: Certificate) -> Certificate:
    """Turn a bound on the squared error into one on its root. Terms keep their proportions."""
    value, risk = math.sqrt(squared.value), math.sqrt(squared.empirical_risk)
    # √v − √r = (v − r) / (√v + √r)
    terms = {
        name: amount / (value + risk) if 0 < amount < math.inf else amount
        for name, amount in squared.terms.items()
    }
    kept = {name: getattr(squared, name) for name in ("value", "empirical_risk", "cap", "terms")}
    return replace(
        squared,
        value=value,
        loss=_ROOTED,
        empirical_risk=risk,
        cap=math.sqrt(squared.cap),
        terms=terms,
        parameters={**squared.parameters, "loss_label": "root mean squared error", "squared": kept},
        methods={name: math.sqrt(bound) for name, bound in squared.methods.items()},
    )


def before_root(certificate: Certificate) -> Certificate:
    """Return the certificate in the units of single rows' losses, undoing any `take_root`."""
    if certificate.loss != _ROOTED:
        return certificate
    parameters = {**certificate.parameters, "loss_label": "mean squared error"}
    kept = parameters.pop("squared")
    methods = {name: bound * bound for name, bound in certificate.methods.items()}
    return replace(
        certificate, loss="squared_error", parameters=parameters, methods=methods, **kept
    )


def method_share(parameters: Mapping[str, Any]) -> float:
    """Return the share of δ that a certificate's method had. Equal shares are not recorded."""
    return float(parameters.get("method_share", 1 / parameters["n_methods"]))


def short_fold_advice(certificate: Certificate) -> str:
    """Say if the declared dependence uses up most of the test folds, or return an empty string."""
    certificate = before_root(certificate)
    inputs = certificate.parameters
    sizes = inputs.get("fold_test_rows")
    if not sizes:
        return ""
    outlasted = certificate.terms.get("dependence", 0) >= certificate.cap / 2
    shares = [n / size for n, size in zip(inputs["fold_counted_rows"], sizes, strict=True)]
    if not outlasted and min(shares) >= 0.5:
        return ""
    if len(sizes) == 1:
        return (
            f"The one test fold has {sizes[0]:,} rows, too few for the declared dependence. Use a "
            "longer fold: start it earlier, or get more rows."
        )
    return (
        f"The shortest of the {len(sizes):,} test folds has {min(sizes):,} rows, too few for the "
        "declared dependence. Use fewer, longer folds; cv=1 gives a single long one. If even that "
        "is too short, get a longer series."
    )


def _same_figures(one: Certificate, other: Certificate) -> bool:
    figures = [
        {"value": item.value, "risk": item.empirical_risk, "cap": item.cap}
        | {f"term {name}": amount for name, amount in item.terms.items()}
        | {f"method {name}": amount for name, amount in item.methods.items()}
        for item in (one, other)
    ]
    return (
        one.parameters["loss_label"] == other.parameters["loss_label"]
        and figures[0].keys() == figures[1].keys()
        and all(agree(amount, figures[1][name]) for name, amount in figures[0].items())
    )


def _contradictions(certificate: Certificate, stored: Mapping[str, Any]) -> Iterator[str]:
    """Yield each inconsistency which shows that a stored certificate was edited."""
    if certificate.loss == _ROOTED:
        squared = before_root(certificate)
        if not _same_figures(certificate, take_root(squared)):
            yield "the figures are not the roots of those in the parameters"
        certificate = squared
    value, delta, terms = certificate.value, certificate.delta, certificate.terms
    inputs, methods = certificate.parameters, certificate.methods
    if not (is_number(delta) and 0 < delta < 1):
        yield f"delta is {delta!r}, which is not between 0 and 1"
    amounts = {name: getattr(certificate, name) for name in ("value", "empirical_risk", "cap")}
    for name, amount in [*amounts.items(), *terms.items(), *methods.items()]:
        if not (is_number(amount) and amount >= 0):
            yield f"{name} is {amount!r}, which is not a number of at least 0"
    if not terms or not agree(value, certificate.empirical_risk + sum(terms.values())):
        yield "value is not the sum of empirical_risk and the terms"
    if certificate.method not in methods:
        yield "method is not among the methods that were tried"

    records = [{**inputs, **own} for own in inputs.get("outputs", [{}])]
    parts = inputs["n_outputs"] * inputs["n_candidates"]
    if not agree(delta * method_share(inputs) / parts, inputs["delta_per_candidate"]):
        yield "delta is not the one that the parameters share out"
    scales = inputs["target_scale"] * (len(records) // len(inputs["target_scale"]))

    def converted(name: str) -> float:
        pairs = zip(scales, records, strict=True)
        return float(
            sum(abs(s) ** inputs["loss_degree"] * r[name] / len(records) for s, r in pairs)
        )

    if len(records) != inputs["n_outputs"] or not agree(certificate.cap, converted("cap")):
        yield "cap is not the one in the parameters"
    if math.isfinite(value):
        if not agree(value, methods[certificate.method]) or not agree(value, min(methods.values())):
            yield "value is not what the best method gave"
        if len(records) > 1 and not agree(value, converted("value")):
            yield "value is not the mean over the outputs"
        if ("horizon" in terms) != (inputs["horizon"] is not None):
            yield "the horizon does not match the terms"
    label = inputs["loss_label"]
    named = "capped" if _CAPPED_LABEL.fullmatch(label) else _LOSS_NAMES.get(label.split(" = ")[0])
    if named != certificate.loss:
        yield "loss is not the one in the parameters"

    assumed = {item.name: item for item in certificate.assumptions}
    for name in _ALWAYS_ASSUMED + ("target_range",) * ("y_range" in inputs):
        if name not in assumed:
            yield f"the assumption {name!r} is missing"
    if assumed["mixing"].standing != FROM_DATA and (
        inputs["mixing_label"] not in assumed["mixing"].statement
    ):
        yield "the assumed rate is not the one in the parameters"
    if stored["status"] != certificate.status:
        yield f"status is {stored['status']!r}, but the assumptions make it {certificate.status!r}"
    if stored["vacuous"] != certificate.vacuous:
        yield "vacuous does not match value and cap"
