"""Errors and warnings about input. Each has a message that names the cause and the place."""


class InputError(ValueError):
    """Parameters, observations or a file that cannot be used as given."""


class InputWarning(UserWarning):
    """Input that was used, but not all of it or not as the caller may expect."""


class ModelFileError(InputError):
    """A file that is not a readable saved model."""


class ImpossibleSequenceError(InputError):
    """A sequence that has probability zero, so that it has no posterior and no best path.

    Attributes:
        sequence: Index of the sequence in its batch; 0 for a single sequence.
        position: The first step that no path explains. It equals the length of the sequence
            when every step is explained but no path can stop.
    """

    def __init__(self, message: str, sequence: int = 0, position: int = 0) -> None:
        super().__init__(message)
        self.sequence = sequence
        self.position = position
