"""The section that shows how the bound was reached."""

from sklearn_stability._utils import format_amount, format_bound
from sklearn_stability.certificate import Certificate, before_root, method_share
from sklearn_stability.certification import Derivation, derive, method_named, output_factors
from sklearn_stability.plots import BoundTermsDisplay
from sklearn_stability.report._blocks import Block, Bullets, Heading, Paragraph, Plot, Table

_DIGITS = 10


def working(certificate: Certificate) -> list[Block]:
    """Return the theorem, the terms, the shares of δ, and every input and formula."""
    rows = [("measured loss", format_amount(certificate.empirical_risk))]
    rows += [
        (f"+ {name.replace('_', ' ')}", format_amount(v)) for name, v in certificate.terms.items()
    ]
    rows.append(("= bound, rounded up", format_bound(certificate.value)))
    others = [
        f"The {name} method was also tried, and gave {format_bound(value)}."
        for name, value in certificate.methods.items()
        if name != certificate.method
    ]
    refusals = certificate.parameters["refused"]
    others += [f"The {name} method refused: {reason}" for name, reason in refusals.items()]
    derivations, factors = derive(certificate), output_factors(certificate)
    blocks: list[Block] = [
        Paragraph(" ".join([method_named(certificate.method).statement, *others])),
        Table(("Term", "Amount"), "tn", rows, marked=[len(rows) - 1]),
        Plot(BoundTermsDisplay(certificate), "From the measured loss to the bound."),
        Heading("How the chance of failure, δ, is divided"),
        Bullets(_spending(certificate, derivations[0])),
    ]
    for number, derivation in enumerate(derivations):
        which = f", for output {number}" if len(derivations) > 1 else ""
        blocks += [Heading(f"Inputs{which}"), *_inputs(derivation)]
        steps = [
            (symbol, formula, _exact(value, bound=symbol == "bound"))
            for symbol, formula, value in derivation.steps
        ]
        blocks += [
            Heading(f"Formulas{which}"),
            Table(("Symbol", "Formula", "Value"), "wtn", steps, marked=[len(steps) - 1]),
        ]
        if any(value is None for *_, value in derivation.steps):
            blocks.append(Paragraph("A symbol with no value is only a shorthand for later lines."))
    mean = before_root(certificate)
    if factors != [1]:
        parts = [
            f"{_exact(factor)} × {_exact(derivation.record['value'], bound=True)}"
            for factor, derivation in zip(factors, derivations, strict=True)
        ]
        total = parts[0] if len(parts) == 1 else f"({' + '.join(parts)}) / {len(parts)}"
        blocks.append(
            Paragraph(
                "The formulas use the units that the estimator was fitted in, one output at a "
                f"time. In the target's units, the bound is {total} = "
                f"{format_bound(mean.value)}."
            )
        )
    if mean is not certificate:
        blocks.append(
            Paragraph(
                "The formulas are for the squared error. The root of its bound is "
                f"√({_exact(mean.value, bound=True)}) = {format_bound(certificate.value)}. In the "
                "first table, the gap between the measured root and this bound is split among the "
                "terms, in proportion to their sizes in the formulas."
            )
        )
    return blocks


def _inputs(derivation: Derivation) -> list[Block]:
    rows = [(symbol, meaning, _exact(value)) for symbol, meaning, value in derivation.inputs]
    blocks: list[Block] = [Table(("Symbol", "Meaning", "Value"), "wtn", rows)]
    for text, header, values in derivation.tables:
        cells = [(str(number), *map(_exact, row)) for number, row in enumerate(values)]
        blocks += [Paragraph(text), Table(header, "n" * len(header), cells)]
    return blocks


def _spending(certificate: Certificate, derivation: Derivation) -> list[str]:
    record = derivation.record
    counts = [(record[f"n_{name}"], name) for name in ("outputs", "candidates")]
    among = " × ".join(f"{count:,} {name}" for count, name in counts if count > 1)
    opening = f"This method has all of δ = {certificate.delta:g}"
    if record["n_methods"] > 1:
        opening = (
            f"Of δ = {certificate.delta:g}, which {record['n_methods']} methods share, this one "
            f"has {100 * method_share(record):.3g}%"
        )
    opening += f", divided equally among {among}." if among else "."
    opening += f" That leaves {record['delta_per_candidate']:.4g} for this bound."
    theorem = record.get("delta_after_blocking", record["delta_theorem"])
    shares = {
        "covers the very next rows, since β bounds dependence only on average": record.get(
            "delta_horizon"
        ),
        "covers the dependence term, since β bounds dependence only on average": record.get(
            "delta_dependence"
        ),
        "is set aside for the method's second step": record.get("delta_set_aside"),
        "covers the dependence that remains between blocks": record["delta_theorem"] - theorem,
        "covers sampling error": theorem,
    }
    uses = [f"Of that, {share:.4g} {use}." for use, share in shares.items() if share]
    if len(uses) == 1:
        uses = ["All of that covers sampling error."]
    return [opening, *uses]


def _exact(value: float | None, *, bound: bool = False) -> str:
    if value is None:
        return ""
    if bound:
        return format_bound(value, _DIGITS)
    return f"{value:,}" if isinstance(value, int) else f"{value:.{_DIGITS}g}"
