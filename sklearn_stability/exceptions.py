"""The errors and warnings of this library."""


class CertificateError(ValueError):
    """No theorem covers this model. The message names the cause and the way out.

    See Also
    --------
    certify : Certify a fitted model, looking through pipelines, target transforms and searches.
    CertificateWarning : A bound was returned, but it should not be relied on as it stands.
    """


class CertificateWarning(UserWarning):
    """A bound was returned, but it should not be relied on as it stands.

    See Also
    --------
    certify : Certify a fitted model, looking through pipelines, target transforms and searches.
    CertificateError : No theorem covers this model.
    """


class IndicativeBoundWarning(CertificateWarning):
    """An input of the bound was taken from the data, so the figure is no guarantee.

    See Also
    --------
    Certificate : A bound on a model's expected loss that holds with probability at least 1 − δ.
    CertificateWarning : A bound was returned, but it should not be relied on as it stands.
    """


class VacuousBoundWarning(CertificateWarning):
    """The bound is no lower than the worst possible loss, so it says nothing.

    See Also
    --------
    Certificate : A bound on a model's expected loss that holds with probability at least 1 − δ.
    CertificateWarning : A bound was returned, but it should not be relied on as it stands.
    """
