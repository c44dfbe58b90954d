"""The errors that a user can cause. Each message names the input, what is wrong, and what to do."""


class PicassoError(Exception):
    """The base of every error below."""


class AudioError(PicassoError):
    """A recording cannot be read, or is past a limit."""


class FormatError(PicassoError):
    """A table, model or other file is unreadable, damaged, ambiguous or from a newer release."""


class SettingError(PicassoError, ValueError):
    """An option, an argument or a recipe value is impossible."""


class EnrolmentError(PicassoError):
    """The takes cannot make or update a client."""


class StoreError(PicassoError):
    """The client store cannot do what was asked."""


class UnknownClientError(StoreError):
    """No client has this name."""


class ClientExistsError(StoreError):
    """A client has this name already."""
