"""A bound as inputs and formulas, complete enough to recompute it by hand."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sklearn_stability.certificate import Certificate, method_share


@dataclass
class Derivation:
    """The working for one output, in the units that the estimator was fitted in."""

    record: Mapping[str, Any]
    terms: Mapping[str, float]
    #: Symbol, meaning and value.
    inputs: list[tuple[str, str, float]] = field(default_factory=list)
    #: Symbol, formula, and the value that the certificate recorded, if it did.
    steps: list[tuple[str, str, float | None]] = field(default_factory=list)
    #: A sentence, a header and rows, for inputs that have one value for each fold or bet.
    tables: list[tuple[str, tuple[str, ...], list[Any]]] = field(default_factory=list)

    def given(self, symbol: str, meaning: str, key: str) -> None:
        """List a recorded input."""
        self.inputs.append((symbol, meaning, self.record[key]))

    def step(self, symbol: str, formula: str, key: str = "") -> None:
        """List an intermediate amount."""
        self.steps.append((symbol, formula, self.record[key] if key else None))

    def term(self, name: str, formula: str) -> None:
        """List one of the bound's terms."""
        self.steps.append((name, formula, self.terms[name]))


def output_factors(certificate: Certificate) -> list[float]:
    """Return what each output's bound is multiplied by to reach the target's units."""
    parameters = certificate.parameters
    factors = [abs(scale) ** parameters["loss_degree"] for scale in parameters["target_scale"]]
    return factors if len(factors) > 1 else factors * parameters["n_outputs"]


def derive_shares(work: Derivation, certificate: Certificate) -> None:
    """Add how δ was divided, and the terms that every method pays for the declared rate."""
    record, symbol = work.record, "φ" if work.record["mixing_kind"] == "phi" else "β"
    work.inputs.append(("δ", "chance that the bound fails", certificate.delta))
    work.given("N", "candidates paid for", "n_candidates")
    work.inputs.append(("w", "this method's share of δ", method_share(record)))
    work.given("K", "outputs", "n_outputs")
    work.step("δ₀", "δ × w / (N × K)", "delta_per_candidate")
    left = "δ₀"
    charges = [
        ("horizon", "T", f"mean of the declared {symbol} over the horizon's lags"),
        ("dependence", "q", f"declared {symbol} at lag q"),
    ]
    for name, index, meaning in charges:
        if name == "dependence" and "delta_set_aside" in record:
            work.given("δ_s", "set aside for the method's second step", "delta_set_aside")
            left += " − δ_s"
        if f"{name}_coefficient" not in record:
            continue
        coefficient = f"{symbol}_{index}"
        work.given(coefficient, meaning, f"{name}_coefficient")
        if record[f"delta_{name}"]:
            work.step(f"δ_{index}", f"({left}) / 2" if "−" in left else "δ₀ / 2", f"delta_{name}")
            left += f" − δ_{index}"
            coefficient = f"min(1, {coefficient} / δ_{index})"
        work.term(name, f"C × {coefficient}")
    work.step("δ₁", left, "delta_theorem")
