"""The error for a unit that cannot be built as asked."""


class UnitError(ValueError):
    """A setting, parameter or definition of a unit is not valid."""


class LossError(UnitError):
    """A user's loss cannot be worked with."""
