"""What alc raises, and what a tool raises to say how its call ended."""


class Error(Exception):
    """A coded error. `alc explain CODE` says more."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"error[{self.code}]: {self.message}"


class ToolError(Exception):
    """The call failed, and had no effect. The model sees the message."""


class UnknownOutcome(Exception):
    """The call may have taken effect. Unless the tool only reads, a person sees the message."""
