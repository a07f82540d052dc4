"""A call that an earlier release accepted must still be accepted."""

import json
import pkgutil
from pathlib import Path

import pytest
from stored.write_interface import parameters

from sklearn_stability import CertificateError, CertifiedSVR

LISTINGS = sorted((Path(__file__).parent / "stored").glob("v*/interface.json"))


def accepts_old_calls(old, new):
    def positional(listed):
        return [name.rstrip("=") for name in listed if name[0] != "*"]

    def names(listed, required=False):
        return {name.strip("*=") for name in listed if not (required and name[-1] == "=")}

    in_order = positional(new)[: len(positional(old))] == positional(old)
    return in_order and names(old) <= names(new) and names(new, True) <= names(old, True)


@pytest.mark.parametrize("listing", LISTINGS, ids=lambda path: path.parent.name)
def test_every_released_name_takes_its_released_arguments(listing):
    released = json.loads(listing.read_text(encoding="utf-8"))
    # Its only argument was of a private class, so no program could call it.
    released = {name: old for name, old in released.items() if not name.endswith("Evidence.bound")}
    broken = [
        name
        for name, old in released.items()
        if not accepts_old_calls(old.split(), parameters(pkgutil.resolve_name(name)))
    ]
    assert len(released) > 400
    assert broken == []


@pytest.mark.parametrize("new", ["b= a", "a", "a *b=", "a b", "a b= *c"])
def test_a_break_is_noticed(new):
    assert accepts_old_calls(["a", "b="], ["a=", "b=", "*c="])
    assert not accepts_old_calls(["a", "b="], new.split())


def test_a_kernel_fit_gives_the_assumptions_of_a_method(rows):
    fit = CertifiedSVR(gamma=1.0).fit(*rows).evidence_.fit
    assert [item.name for item in fit.assumptions("pac_bayes")] == ["kernel"]
    assert {"kappa", "solver"} < {item.name for item in fit.assumptions("stability")}
    with pytest.raises(CertificateError, match="stability theorems do not apply"):
        CertifiedSVR(intercept="free").fit(*rows).evidence_.fit.assumptions("stability")
