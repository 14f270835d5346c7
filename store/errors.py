"""What bad input raises."""


class HeadwayError(ValueError):
    """Something that the user can put right. The message is one line, with the cause and the fix."""


class Damaged(HeadwayError):
    """A stored file is not as it was written."""
