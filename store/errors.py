"""The one exception that bad input raises."""


class HeadwayError(ValueError):
    """Something that the user can put right. The message is one line, with the cause and the fix."""
