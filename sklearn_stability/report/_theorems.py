"""Each theorem as inputs and formulas, complete enough to recompute its bound by hand."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sklearn_stability.certificate import Certificate

STATEMENTS = {
    "stability": (
        "The stability theorem. Replacing one training row moves this model's loss at any point by "
        "at most β̂, so its expected loss cannot be far above its training loss. It corrects "
        "Theorem 2 of Mohri and Rostamizadeh, “Stability Bounds for Non-i.i.d. Processes”."
    ),
    "leave_block_out": (
        "The leave-block-out theorem. Each row is predicted by a model fitted without it and its "
        "neighbours, and stability carries that loss over to the model fitted on all rows. It "
        "extends equation 7 of Razaq and Hamza, “An Application of Stability to Regularization in "
        "Hilbert Space”."
    ),
    "pac_bayes": (
        "The PAC-Bayes theorem. If the model still fits the training rows with noise added to it, "
        "and the noisy model is close to a prior fixed in advance, it cannot have fitted them by "
        "chance."
    ),
    "sequential": (
        "The sequential theorem. Each fold's model is scored on later rows that it never saw. A "
        "gambler who bet on those losses being below C × U would have multiplied the stake by "
        "1/δ₁, which happens with probability at most δ₁ if they are expected to reach that."
    ),
}


@dataclass
class Derivation:
    """The working for one output, in the units that the estimator was fitted in."""

    record: Mapping[str, Any]
    terms: Mapping[str, float]
    #: Symbol, meaning and value.
    inputs: list[tuple[str, str, float]] = field(default_factory=list)
    #: Symbol, formula, and the value that the certificate recorded, if it did.
    steps: list[tuple[str, str, float | None]] = field(default_factory=list)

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


def derive(certificate: Certificate) -> list[Derivation]:
    """Return the working for each output."""
    factor = output_factors(certificate)[0]
    whole = {
        "value": certificate.value / factor,
        "empirical_risk": certificate.empirical_risk / factor,
        "terms": {name: amount / factor for name, amount in certificate.terms.items()},
    }
    outputs = certificate.parameters.get("outputs", [whole])
    return [_derive(certificate, {**certificate.parameters, **output}) for output in outputs]


def _derive(certificate: Certificate, record: Mapping[str, Any]) -> Derivation:
    work, method = Derivation(record, record["terms"]), certificate.method
    measured = "ramp loss, which is never below the error rate," if "margin" in record else "loss"
    rows = {"sequential": "the counted test rows", "leave_block_out": "rows left out in turn"}
    where = rows.get(method, "the training rows")
    work.given("R", f"mean {measured} on {where}", "empirical_risk")
    work.given("C", "worst possible loss", "cap")
    _share_delta(work, certificate)
    if method == "sequential":
        _sequential(work)
    elif method == "pac_bayes":
        _pac_bayes(work)
    else:
        _constants(work, certificate.loss)
        _stability(work, held_out=method == "leave_block_out")
    work.step("bound", " + ".join(["R", *work.terms]), "value")
    return work


def _share_delta(work: Derivation, certificate: Certificate) -> None:
    record, symbol = work.record, "φ" if work.record["mixing_kind"] == "phi" else "β"
    work.inputs.append(("δ", "chance that the bound fails", certificate.delta))
    work.given("N", "candidates paid for", "n_candidates")
    work.given("J", "methods that share δ", "n_methods")
    work.given("K", "outputs", "n_outputs")
    work.step("δ₀", "δ / (N × J × K)", "delta_per_candidate")
    left = "δ₀"
    charges = [
        ("horizon", "T", f"mean of the declared {symbol} over the horizon's lags"),
        ("dependence", "q", f"declared {symbol} at lag q"),
    ]
    for name, index, meaning in charges:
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


def _sequential(work: Derivation) -> None:
    work.given("q", "lag from a fold's last training row at which test rows count", "lag")
    work.given("n", "counted test rows", "n_counted")
    work.inputs.append(("t", "all test rows", sum(work.record["fold_test_rows"])))
    wealth = "mean over j of exp(n / q × (L_j − ln(1 − ν_j × u)))"
    work.step("U", f"the u in [0, 1] at which {wealth} equals 1 / δ₁, or else 1", "wealth_root")
    work.step("ρ", "largest over k of (t_k / t) / (n_k / n)", "imbalance")
    work.term("deviation", "max(0, C × U − R)")
    work.term("fold_imbalance", "(ρ − 1) × (C × U + dependence)")
    if "majority_vote" in work.terms:
        work.term("majority_vote", "ρ × (C × U + dependence)")


def _pac_bayes(work: Derivation) -> None:
    work.given("m", "training rows", "n_rows")
    work.given("q", "lag at which dependence is charged", "lag")
    work.given("KL", "divergence of the noisy model from the prior", "kl")
    work.given("m₁", "mean of the noisy model's training loss over 2C", "first_moment")
    work.given("m₂", "mean of the square of that ratio", "second_moment")
    work.given("ν", "bet", "bet")
    work.given("G", "pairs of prior scale and bet that are paid for", "grid_size")
    work.step("x", "ν × m₁ + (−ln(1 − ν) − ν) × m₂ + q × (KL + ln(G / δ₁)) / m")
    work.step("V", "max(R, 2 × C / ν × (1 − exp(−x)))")
    work.term("posterior_noise", "min(V, max(R, 2 × C × m₁)) − R")
    work.term("complexity", "V − R − posterior_noise")


def _constants(work: Derivation, loss: str) -> None:
    """Derive β̂, M and the solver's term from the kernel and λ."""
    record = work.record
    work.given("m", "training rows", "n_rows")
    work.given("κ", "square root of the largest K(x, x)", "kappa")
    work.given("λ", "regularisation", "lam")
    work.given("g", "solver's duality gap, with rounding allowed for", "duality_gap")
    work.given("η", "most that rounding can have moved an output", "output_error")
    if record["model"] == "svc":
        work.given("γ", "margin of the ramp loss", "margin")
        work.step("β̂", "κ² / (γ × λ × m)", "beta_hat")
        work.step("M", "1", "loss_bound")
        work.term("solver", "(2 × κ × √(g / λ) + η) / γ")
        return
    (low, high), centre = record["y_range"], record["centre"]
    reach = max(high - centre, centre - low)
    work.inputs.append(("B", f"width of the range [{low:.10g}, {high:.10g}]", high - low))
    work.inputs.append(("Y", f"distance from the centre, {centre:.10g}, to its far end", reach))
    if record["model"] == "ridge":
        work.step("H", "Y × min(κ / (2 × √(λ)), κ² / λ)")
        work.step("σ", "2 × (Y + H)")
    else:
        work.step("H", "κ × min(κ / (2 × λ), √(Y / λ))")
        work.step("σ", "1")
    work.step("E", "min(B, Y + H)")
    if "epsilon" in record:
        work.given("ε", "error that costs nothing", "epsilon")
    squared = loss == "squared_error"
    largest = "E²" if squared else "max(0, E − ε)" if "epsilon" in record else "E"
    work.step("M", largest, "loss_bound")
    work.step("β̂", f"{'2 × E × ' if squared else ''}σ × κ² / (λ × m)", "beta_hat")
    solver = "2 × κ × √(g / λ) + η"
    work.term("solver", f"2 × B × ({solver})" if squared else solver)


def _stability(work: Derivation, *, held_out: bool) -> None:
    work.given("b", "gap", "gap")
    work.given("β_b", "declared β at lag b + 1", "gap_coefficient")
    work.given("a", "rows in a block", "block_length")
    work.given("n", "blocks", "n_blocks")
    if work.record["theorem"] == "phi":
        coupling = "1 plus the sum of min(1, 2φ) at the n − 1 lags 1, a + 1, 2a + 1, …"
        work.given("Δ", coupling, "coupling_sum")
        work.term("stability", f"(2 × b + 1) × β̂{' / 2' if held_out else ''}")
        work.term("dependence", "3 × M × β_b")
        work.term("deviation", "(2 × β̂ + M / m) × a × Δ × √(n × ln(1 / δ₁) / 2)")
    else:
        work.step("δ₂", "δ₁ − (n − 1) × β_b", "delta_after_blocking")
        work.term("stability", "a × β̂")
        work.term("dependence", "(m − n × a) × (β̂ + M / m)")
        work.term("deviation", "(2 × β̂ + M / m) × a × √(n × ln(1 / δ₂) / 2)")
