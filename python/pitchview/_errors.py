"""The exception of a refused or failed call."""


class Error(ValueError):
    """A call was refused and wrote nothing, or CUDA failed.

    The message is the C library's, in which `dst` is the output and `src` the input. `status` is
    the name of its code, such as "PV_ERR_SHAPE".
    """

    __module__ = "pitchview"

    def __init__(self, message: str, status: str = "PV_ERR_ARGUMENT") -> None:
        super().__init__(message)
        self.status = status
