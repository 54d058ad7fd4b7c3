"""Each error is also the built-in one that code written for PyTorch or MLX expects."""


class Error(RuntimeError):
    """The base of everything that Ingot raises."""


class CompileError(Error, SyntaxError):
    """Source that does not compile. The message is the compiler's."""

    def __init__(self, message: str) -> None:
        SyntaxError.__init__(self, message)


class ArgumentError(Error, ValueError, TypeError):
    """A call that was refused before anything ran."""


class UnknownKernelError(Error, AttributeError):
    """A name that the library has no kernel for."""


class KernelError(Error):
    """A fault in a running kernel, such as a store out of bounds. The device stays usable."""


class DeviceError(Error):
    """A device that is missing, or whose driver failed."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation that failed."""


for _error in (Error, *Error.__subclasses__()):
    _error.__module__ = "ingot"
