"""Errors that a user can act on. Commands print them without a traceback."""


class HoirefineError(Exception):
    """Base of every error that hoirefine raises on purpose."""


class ConfigError(HoirefineError):
    """A setting or an argument is wrong."""


class ClipError(HoirefineError):
    """One clip cannot be used; the rest of a batch can go on."""
