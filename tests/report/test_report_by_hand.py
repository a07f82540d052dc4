"""Recompute each bound as a reader would: from the printed inputs and formulas alone."""

import html
import math
import re

import pytest
from report_cases import MIXING, fitted
from scipy.optimize import brentq

from sklearn_stability import model_report
from sklearn_stability.losses import Capped, EpsilonInsensitive, Pinball
from sklearn_stability.mixing import IID, ExponentialMixing

BETA, PHI = ExponentialMixing(1, 1.0), ExponentialMixing(1, 1.0, kind="phi")
FUNCTIONS = {"ln": math.log, "exp": math.exp, "sqrt": math.sqrt, "min": min, "max": max}


def as_python(text):
    for old, new in zip("×−²√₀₁₂λ̂", ["*", "-", "**2", "sqrt", *"012", "lam", "hat"], strict=True):
        text = text.replace(old, new)
    return text


def evaluate(formula, known):
    return eval(as_python(formula), {"__builtins__": FUNCTIONS}, known)


def solve(formula, known, lists):
    if found := re.fullmatch(r"largest over k of (.*)", formula):
        return max(evaluate(found[1], known | row) for row in lists["k"])
    if found := re.fullmatch(r"sum over k of (.*)", formula):
        return sum(evaluate(found[1], known | row) for row in lists["k"])
    pattern = r"the u in \[0, 1\] at which mean over j of exp(.*) equals (.*), or else 1"
    if found := re.fullmatch(pattern, formula):

        def surplus(u):
            logs = [evaluate(found[1], known | row | {"u": u}) for row in lists["j"]]
            return sum(math.exp(min(x, 99)) for x in logs) / len(logs) - evaluate(found[2], known)

        return 1.0 if surplus(1) < 0 else brentq(surplus, 0, 1, xtol=1e-14)
    return evaluate(formula, known)


def tables(page):
    for table in re.findall(r"<table.*?</table>", page, re.DOTALL):
        yield [
            [html.unescape(cell) for cell in re.findall(r"<t[dh] [^>]*>(.*?)</t[dh]>", row)]
            for row in re.findall(r"<tr.*?</tr>", table)
        ]


def number(text):
    return float(text.replace(",", ""))


def by_hand(page):
    """Return each output's bound, checking every printed value on the way."""
    bounds, known, lists = [], {}, {}
    for header, *rows in tables(page):
        if header[:2] == ["Symbol", "Meaning"]:
            known = {as_python(symbol): number(value) for symbol, _, value in rows}
            assert len(known) == len(rows)
        elif header[0] in ("j", "k"):
            lists[header[0]] = [dict(zip(header, map(number, r), strict=True)) for r in rows]
        elif header[:2] == ["Symbol", "Formula"]:
            for symbol, formula, printed in rows:
                assert as_python(symbol) not in known
                known[as_python(symbol)] = value = solve(formula, known, lists)
                if printed:
                    assert value == pytest.approx(number(printed), rel=1e-7, abs=1e-8), symbol
            bounds.append(known["bound"])
    return bounds


CASES = [
    ("ridge", MIXING, {"method": "stability"}),
    ("ridge", BETA, {"method": "stability", "loss": "absolute_error", "horizon": 500}),
    ("ridge", PHI, {"method": "leave_block_out", "n_candidates": 3}),
    ("ridge", IID(), {}),
    ("ridge", BETA, {"method": "pac_bayes", "horizon": 500}),
    ("ridge", MIXING.periodic(7), {"method": "pac_bayes"}),
    ("ridge", BETA.periodic(7), {"method": "transfer", "window": 14}),
    ("forward", MIXING.periodic(7), {}),
    ("ridge", BETA, {"horizon": 500}),
    ("ridge", PHI, {"horizon": 3, "loss": EpsilonInsensitive(1.0)}),
    ("no range", MIXING, {"method": "stability"}),
    ("ridge cv", MIXING, {"method": "stability"}),
    ("svr", PHI, {"method": "stability", "loss": "epsilon_insensitive"}),
    ("svr", MIXING, {"method": "stability", "loss": "squared_error"}),
    ("svc", MIXING, {}),
    ("svc", BETA, {"horizon": 10}),
    ("pairs", MIXING, {"method": "stability"}),
    ("pairs", BETA, {}),
    ("forward", MIXING, {}),
    ("forward", BETA, {"horizon": 200, "loss": "squared_error"}),
    ("forward pairs", PHI, {}),
    ("classifier", BETA, {}),
    ("vote", PHI, {"horizon": 5}),
    ("transformed", MIXING, {"method": "stability", "loss": "epsilon_insensitive"}),
    ("transformed", MIXING, {"loss": "squared_error"}),
    ("transformed pairs", MIXING, {"loss": "squared_error"}),
    ("search", MIXING, {}),
    ("ridge", MIXING, {"method": "stability", "loss": Pinball(0.2)}),
    ("ridge", MIXING, {"method": "pac_bayes", "loss": Capped(Pinball(0.9), 2)}),
    ("svr", MIXING, {"method": "stability", "loss": Capped("squared_error", 9)}),
    ("no range", MIXING, {"method": "stability", "loss": "absolute_percentage_error"}),
    ("no range", MIXING, {"loss": Capped("squared_error", 9)}),
    ("transformed pairs", MIXING, {"loss": "root_mean_squared_error"}),
]


@pytest.mark.parametrize(("name", "mixing", "options"), CASES)
def test_the_page_alone_gives_the_bound(name, mixing, options):
    report = model_report(*fitted(name), 0.05, mixing, **options)
    page = report.to_html(plots=False)
    bounds = by_hand(page)
    total = bounds[0]
    if conversion := re.search(r"In the target&#39;s units, the bound is (.*) = ", page):
        printed = [number(text) for text in re.findall(r"× ([^ )]+)", conversion[1])]
        assert printed == pytest.approx(bounds, rel=1e-7)
        total = evaluate(conversion[1], {})
    if root := re.search(r"The root of its bound is √\((.*?)\) = ", page):
        assert number(root[1]) == pytest.approx(total, rel=1e-7)
        total = math.sqrt(total)
    assert total == pytest.approx(report.certificate.value, rel=1e-7)


def test_the_cases_reach_both_stability_theorems():
    model, *_ = fitted("ridge")
    certificates = [model.certificate(0.05, mixing, **options) for _, mixing, options in CASES[:2]]
    assert [item.parameters["theorem"] for item in certificates] == ["phi", "beta"]
