"""Errors that a user can act on. Commands print them without a traceback."""


class HoirefineError(Exception):
    """Base of every error that hoirefine raises on purpose."""

    def __str__(self) -> str:
        """A path that is not UTF-8 could be neither printed nor stored."""
        return super().__str__().encode(errors="backslashreplace").decode()


class ConfigError(HoirefineError):
    """A setting or an argument is wrong."""


class WorkspaceError(HoirefineError):
    """The workspace cannot be read or written, or does not hold what was asked for."""


def cannot_write(place: object, error: OSError) -> WorkspaceError:
    return WorkspaceError(
        f"Cannot write in {place}: {error.strerror}. Finished clips are safe: "
        "put that right, and run the same command again."
    )


class ClusterError(HoirefineError):
    """The cluster cannot be reached, or one of its nodes is not fit for the work."""


class ClipError(HoirefineError):
    """One clip cannot be used; the rest of a batch can go on.

    `cause` is a short name to count and search by. `frames` are the first and the last that are affected.
    """

    def __init__(self, message: str, cause: str = "unusable clip", frames: tuple[int, int] | None = None) -> None:
        super().__init__(message)
        self.cause = cause
        self.frames = frames


class SchemaError(ClipError):
    """A value does not fit the stored format."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "invalid data")
