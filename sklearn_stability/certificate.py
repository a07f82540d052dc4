"""The certificate: a bound, with everything needed to read it and to recompute it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from sklearn_stability._checks import check_option
from sklearn_stability._format import format_bound, format_confidence
from sklearn_stability._plain import freeze, from_strict_json, to_strict_json

FORMAT_VERSION = 1

ENFORCED = "enforced"
DECLARED = "declared"
FROM_DATA = "from_data"


@dataclass(frozen=True)
class Assumption:
    """One condition of the theorem behind a certificate.

    Attributes
    ----------
    name : str
        A short, stable identifier, such as "mixing" or "target_range".
    standing : {"enforced", "declared", "from_data"}
        Whether the library makes it true, the user vouches for it, or it was read from the
        certified rows. The last makes the certificate indicative.
    statement : str
        What is assumed.
    remedy : str
        For one taken from the data, what to do about it.
    proviso : str
        For one that is easy to break unawares, the clause that it adds to the claim.
    """

    name: str
    standing: str
    statement: str
    remedy: str = ""
    proviso: str = ""

    def __post_init__(self) -> None:
        check_option(self.standing, "standing", (ENFORCED, DECLARED, FROM_DATA))


@dataclass(frozen=True)
class Certificate:
    """A bound on a model's expected loss that holds with probability at least 1 − δ.

    Attributes
    ----------
    value : float
        The bound, in the target's units. It is not cut at `cap`, so vacuous bounds still rank.
    delta : float
        The probability, over the draw of the training rows, that the bound is too small.
    loss : str
        The certified loss.
    method : str
        The theorem that gave `value`.
    empirical_risk : float
        The mean loss that the theorem starts from: on the training rows, or on held-out rows
        for the "sequential" and "leave_block_out" methods.
    cap : float
        The worst possible loss.
    terms : mapping of str to float
        Named amounts that add up to ``value - empirical_risk``.
    parameters : mapping
        Every input and every choice, enough to recompute `value` by hand. Under a target
        transform they are in the inner model's units, and "target_scale" converts them.
    assumptions : tuple of Assumption
        What the bound rests on.
    methods : mapping of str to float
        What each method that was tried gave, at its share of `delta`.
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
        horizon = self.parameters.get("horizon")
        rows = "on new rows from the same process"
        if horizon is not None:
            rows = "on the next row" if horizon == 1 else f"over the next {horizon:,} rows"
        units = {0: "", 1: " (in the target's units)", 2: " (in the target's units, squared)"}
        if self.parameters["n_outputs"] > 1:
            rows += f", averaged over its {self.parameters['n_outputs']} outputs,"
        provisos = dict.fromkeys(item.proviso for item in self.assumptions if item.proviso)
        return (
            f"With {format_confidence(self.delta)} confidence, this model's expected "
            f"{self.parameters['loss_label']} {rows} is at most {format_bound(self.value)}"
            f"{units.get(self.parameters['loss_degree'], '')}, provided that "
            f"{', '.join(['the series is stationary', *provisos])} and the rows are no more "
            f"dependent than {self.parameters['mixing_label']}."
        )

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
                f"term is '{largest}'."
            )
        return tuple(notes)

    def __str__(self) -> str:
        opening = "Certified." if self.status == "certified" else "Indicative, not a guarantee."
        tried = ", ".join(f"{name} gave {format_bound(v)}" for name, v in self.methods.items())
        return " ".join([opening, self.claim, *self.caveats, f"(Method: {tried}.)"])

    def _repr_html_(self) -> str:
        # Imported here to keep it out of the start-up of every worker process.
        from jinja2 import Environment, PackageLoader

        templates = Environment(loader=PackageLoader("sklearn_stability"), autoescape=True)
        templates.filters["bound"] = format_bound
        return templates.get_template("certificate.html").render(certificate=self)

    def to_dict(self) -> dict[str, Any]:
        """Return the certificate as versioned data for ``json.dumps(..., allow_nan=False)``."""
        content = {item.name: getattr(self, item.name) for item in fields(self)}
        content["assumptions"] = [asdict(item) for item in self.assumptions]
        header = {"format_version": FORMAT_VERSION, "status": self.status, "vacuous": self.vacuous}
        return dict(to_strict_json(header | content))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Certificate:
        """Rebuild a certificate from the output of `to_dict`."""
        version = data.get("format_version") if isinstance(data, Mapping) else None
        if version != FORMAT_VERSION:
            raise ValueError(
                f"data has format_version {version!r}, and this release reads {FORMAT_VERSION}. "
                "Pass the output of Certificate.to_dict(), or upgrade sklearn_stability."
            )
        try:
            content = {item.name: from_strict_json(data[item.name]) for item in fields(cls)}
            content["assumptions"] = tuple(Assumption(**item) for item in content["assumptions"])
        except (KeyError, TypeError) as error:
            raise ValueError(
                f"data is not a whole certificate ({error!r}). Pass the unchanged output of "
                "Certificate.to_dict()."
            ) from error
        return cls(**content)
