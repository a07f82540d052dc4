"""The errors and warnings of this library."""


class CertificateError(ValueError):
    """No theorem covers this model. The message names the cause and the way out."""


class CertificateWarning(UserWarning):
    """A bound was returned, but it should not be relied on as it stands."""


class IndicativeBoundWarning(CertificateWarning):
    """An input of the bound was taken from the data, so the figure is no guarantee."""


class VacuousBoundWarning(CertificateWarning):
    """The bound is no lower than the worst possible loss, so it says nothing."""
