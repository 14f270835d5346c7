from .errors import HeadwayError as HeadwayError
