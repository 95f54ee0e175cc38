"""The one exception that users need to catch."""


class Error(Exception):
    """A mistake that the user can mend. The message is one sentence, with the cause and the cure."""
