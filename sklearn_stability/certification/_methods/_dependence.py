"""Whether a declared rate outlasts the test folds, or never fades at all."""

from sklearn_stability.certificate import Certificate, short_fold_advice
from sklearn_stability.mixing import Mixing

_FAR = 10**12


def fold_advice(certificate: Certificate, mixing: Mixing) -> str:
    """Say how to lengthen folds that are too short for the rate, or return an empty string."""
    advice = short_fold_advice(certificate)
    if not advice or never_fades(certificate, mixing):
        return ""
    sizes = certificate.parameters["fold_test_rows"]
    if len(sizes) > 1 and _dependence_share(certificate, mixing, sum(sizes)) >= 0.5:
        return (
            f"The declared dependence outlasts all {sum(sizes):,} test rows together. You need "
            "longer folds, and so more rows."
        )
    return advice


def never_fades(certificate: Certificate, mixing: Mixing) -> bool:
    """Whether no larger lag would lower this certificate's dependence term."""
    inputs = certificate.parameters
    paid = inputs.get("dependence_coefficient", inputs.get("gap_coefficient"))
    is_phi = mixing.is_phi_mixing and "dependence_coefficient" in inputs
    last = mixing.phi(_FAR) if is_phi else mixing.beta(_FAR)
    if "dependence_coefficient" in inputs and _dependence_share(certificate, mixing, _FAR) >= 1:
        return True
    return bool(paid and last >= paid)


def _dependence_share(certificate: Certificate, mixing: Mixing, lag: int) -> float:
    """Return the dependence term that this lag would have, as a share of the cap."""
    if mixing.is_phi_mixing:
        return mixing.phi(lag)
    share = (
        certificate.parameters["delta_dependence"] or certificate.parameters["delta_theorem"] / 2
    )
    return mixing.beta(lag) / float(share)
