"""Why a request got no usable response. The messages are written for the user."""


class FetchError(Exception):
    """Trying again would not help."""


class NetworkError(FetchError):
    """It may work another time."""


class UnreachableError(NetworkError):
    """No connection could be made, so the fault is the host's and not this URL's."""


class PartialDownloadError(NetworkError):
    """The transfer broke after it had made progress, and the next request continues it."""


class UnknownIssuerError(FetchError):
    """The server's certificates lead to no trusted root."""


class PrivateAddressError(FetchError):
    """The address guard refused the host."""


class NotSentError(FetchError):
    """It was waiting for a stream when its host showed trouble, so the crawl is to decide on it anew."""


class TooLargeError(FetchError):
    """The body is larger than the request's `max_bytes`."""
