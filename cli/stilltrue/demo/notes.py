"""What an agent might have noted while working on httpx 0.23.0. All of it was true then."""

from typing import NamedTuple

PACKAGE = "httpx"
OLD_VERSION = "0.23.0"
NEW_VERSION = "0.28.1"
QUESTION = "How do I print requests and their headers to the log?"


class Note(NamedTuple):
    text: str
    path: str
    symbol: str
    still_true: bool
    """At NEW_VERSION; model-labelled from its code. Shown beside the verdict, and never sent."""


NOTES = (
    Note(
        "Clients follow at most 20 redirects: `DEFAULT_MAX_REDIRECTS` is 20.",
        "httpx/_config.py",
        "DEFAULT_MAX_REDIRECTS",
        still_true=True,
    ),
    Note(
        "In query strings, `primitive_value_to_str` writes booleans in lower case.",
        "httpx/_utils.py",
        "primitive_value_to_str",
        still_true=True,
    ),
    Note(
        "`SENSITIVE_HEADERS` lists the headers that are masked when headers are printed.",
        "httpx/_utils.py",
        "SENSITIVE_HEADERS",
        still_true=True,
    ),
    Note(
        "A client does not follow redirects unless asked: `follow_redirects` defaults to False.",
        "httpx/_client.py",
        "Client.__init__",
        still_true=True,
    ),
    Note(
        "`get_environment_proxies` reads the client's proxies from the environment.",
        "httpx/_utils.py",
        "get_environment_proxies",
        still_true=True,
    ),
    Note(
        "A multipart boundary is made of 16 random bytes, written as hex.",
        "httpx/_multipart.py",
        "MultipartStream.__init__",
        still_true=True,
    ),
    Note(
        "To send requests through a proxy, pass the `proxies` argument to `Client`.",
        "httpx/_client.py",
        "Client.__init__",
        still_true=False,
    ),
    Note(
        "Credentials from ~/.netrc are looked up by the `NetRCInfo` class.",
        "httpx/_utils.py",
        "NetRCInfo",
        still_true=False,
    ),
    Note(
        "Set `HTTPX_LOG_LEVEL` to trace to make `get_logger` log every request.",
        "httpx/_utils.py",
        "get_logger",
        still_true=False,
    ),
    Note(
        "The TLS ciphers that clients offer are listed in `DEFAULT_CIPHERS`.",
        "httpx/_config.py",
        "DEFAULT_CIPHERS",
        still_true=False,
    ),
    Note(
        "JSON request bodies are sent with a space after each comma and colon.",
        "httpx/_content.py",
        "encode_json",
        still_true=False,
    ),
    Note(
        'The package\'s `__version__` is "0.23.0".',
        "httpx/__version__.py",
        "__version__",
        still_true=False,
    ),
)
