"""Each error is also the built-in exception that a Python program would catch for it."""


class Error(Exception):
    """What every failure of the library raises, with one line that names the cause."""


class InvalidArgumentError(Error, ValueError):
    """An option or an argument is out of its range."""


class NotFoundError(Error, KeyError, FileNotFoundError):
    """No such file, store, type, column or vertex."""

    __str__ = Exception.__str__  # KeyError's would put the message in quotes


class AlreadyExistsError(Error, FileExistsError):
    """The call would overwrite something."""


class BadInputError(Error, ValueError):
    """A file, a table or an array is empty, truncated or malformed."""


class CorruptionError(Error, OSError):
    """A file of the store is damaged."""


class NewerFormatError(Error, OSError):
    """The store was written by a later version."""


class IoError(Error, OSError):
    """The operating system refused a read or a write."""


class BusyError(Error, BlockingIOError):
    """Another writer has the store."""


class OutOfMemoryError(Error, MemoryError):
    """The work does not fit the memory budget, or the device's memory."""


class UnsupportedError(Error, NotImplementedError):
    """The device, the format or the loader cannot do what was asked."""


class DeviceUnavailableError(Error, RuntimeError):
    """The device that was asked for is missing."""


class DeviceFailureError(Error, RuntimeError):
    """The device or its driver failed during the call."""


class TooLargeError(Error, ValueError):
    """A request or its result is past a stated limit, such as `max_edges`."""


class PermissionDeniedError(Error, PermissionError):
    """A server refused the token, the user, or a write."""


class UnreachableError(Error, ConnectionError):
    """No server answered, or the connection to it failed."""


class ConflictError(Error, RuntimeError):
    """What a commit required to be unchanged has changed, or two stores have parted."""


# The classes above are in the order of edgeloam::ErrorCode. The last code has none, since only a
# Call is cancelled, and it raises what made it do so.
_BY_CODE: tuple[type[Error], ...] = (*Error.__subclasses__(), Error)


def error_of(code: int, message: str) -> Error:
    return _BY_CODE[code](message)
