"""The one error that users are meant to see."""


class XmcError(Exception):
    """Something could not be done. The message names the cause and the remedy."""
