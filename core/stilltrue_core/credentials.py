"""Evident secrets in text. A memory is shown to every agent that recalls it, so it may hold none.

A refusal loses a note, so only a value that is plainly real counts: never a name or a placeholder.
"""

import re
from itertools import pairwise

from stilltrue_core.errors import InvalidInput

_ISSUED = {
    "an AWS access key": r"(?:AKIA|ASIA)([A-Z0-9]{16})\b",
    "a GitHub token": r"(?:gh[pousr]_|github_pat_)(\w{30,})",
    "a GitLab token": r"gl(?:pat|dt|rt|ptt)-([\w-]{20,})",
    "an Anthropic API key": r"sk-ant-([\w-]{24,})",
    "an OpenAI API key": r"sk-(?:proj-|svcacct-|admin-)?([\w-]{32,})",
    "a Stripe key": r"(?:[sr]k_(?:live|test)|whsec)_([A-Za-z0-9]{20,})",
    "a Slack token": r"(?:xox[abeoprs]|xapp)-([A-Za-z0-9-]{20,})",
    "a Slack webhook": r"hooks\.slack\.com/services/\w+/\w+/([A-Za-z0-9]{20,})",
    "a Google API key": r"(?:AIza|GOCSPX-|ya29\.)([\w-]{28,})",
    "a Hugging Face token": r"hf_([A-Za-z0-9]{30,})",
    "an npm token": r"npm_([A-Za-z0-9]{36,})",
    "a PyPI token": r"pypi-(AgE[\w-]{40,})",
    "a SendGrid key": r"SG\.([\w-]{20,}\.[\w-]{40,})",
    "a Stilltrue key": r"st_([\w-]{43})(?![\w-])",
    "a JSON Web Token": r"eyJ[\w-]{10,}\.eyJ[\w-]{5,}\.([\w-]{20,})",
}
_TOKENS = {kind: re.compile(rf"(?<![\w-]){shape}", re.ASCII) for kind, shape in _ISSUED.items()}
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?>(?:\s|\\n)*)"
    r"(?:[\w-]+: [^\n]{0,80}\s+){0,3}([A-Za-z0-9+/]{20,})"
)
_IN_URL = re.compile(r"://(?P<user>[^\s:/@]{0,100}):(?P<value>[^\s/@]{6,200})@(?P<host>[\w.-]+)")
_LOCAL_HOST = re.compile(r"localhost|127\.0\.0\.1|(?:.+\.)?example\.(?:com|org|net)")
_HEADER = re.compile(r"\b(?:Bearer|Authorization: Basic) ([\w+/=.~-]{20,})")
_ASSIGNED = re.compile(
    r"""(?:(?P<password>pass(?:word|wd|phrase))|secret|token|(?:api|access|secret|account)[ _-]?key)
        ["'`*]{0,2} (?:\ (?:for|of|to)(?:\ [\w.-]{1,30}){1,4}?)? (?:\ ?[:=]\ ?|\ is:?\ ) ["'`]?
        (?P<value>[^\s"'`,;]{8,200})""",
    re.IGNORECASE | re.VERBOSE,
)
_PLACEHOLDER = re.compile(
    r"example|your[_-]|placeholder|change_?me|dummy|redacted|xxxx|\*\*\*|\.\.\.|…|0{8}", re.I
)
_REFERENCE = re.compile(
    r"^[$%<{\[(~/@]|^\.\.?/|[({\[<]|://|^arn:"  # a variable, a call, a path or an address
    r"|^[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$"  # ENVIRONMENT_VARIABLE
    r"|^[A-Za-z]+\d{0,4}(?:[_./:=-]+(?:[A-Za-z]+\d{0,4}[a-z]?|\d{1,4}[a-z]{0,4}))+$"  # words
    r"|^(?i:(?:sha|argon|pbkdf|base|bcrypt|aes|hmac)\w{0,12}|passw(?:or)?d\d*)$"
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_SYLLABLES = re.compile(r"(?>(?>[A-Z]{0,5}[a-z]{3,}+|[A-Z][a-z\d]|\d{1,3}+(?!\d)|[_-][a-z]*+)+)")


def refuse_secrets(text: str) -> str:
    if kind := find_secret(text):
        raise InvalidInput(
            f"holds what looks like {kind}, and secrets are never stored. "
            "Say where it is kept, such as the name of its variable, instead."
        )
    return text


def find_secret(text: str) -> str | None:
    """The kind of the first secret, in words that give nothing of it away."""
    if any(_is_real(body) for body in _PRIVATE_KEY.findall(text)):
        return "a private key"
    for kind, token in _TOKENS.items():
        if any(_is_real(body) and not _is_words(body) for body in token.findall(text)):
            return kind
    if any(_is_remote_login(found) for found in _IN_URL.finditer(text)):
        return "a password in a URL"
    if any(_is_random(value) for value in _HEADER.findall(text)):
        return "an Authorization header"
    for found in _ASSIGNED.finditer(text):
        value = found["value"].rstrip(".):")
        if found["password"] and _is_password(value):
            return "a password"
        if _is_random(value):
            return "an API key or token"
    return None


def _is_real(value: str) -> bool:
    return len(set(value)) > 4 and not _PLACEHOLDER.search(value)


def _is_words(value: str) -> bool:
    return _SYLLABLES.fullmatch(value) is not None


def _is_remote_login(found: re.Match[str]) -> bool:
    is_default = found["value"] == found["user"] or _LOCAL_HOST.fullmatch(found["host"].rstrip("."))
    return not is_default and _is_password(found["value"])


def _is_password(value: str) -> bool:
    has_letter = any(character.isalpha() for character in value)
    is_mixed = has_letter and re.search(r"\d|[!#$%&*+?@^]\w", value) is not None
    return is_mixed and _is_real(value) and not _REFERENCE.search(value)


def _is_random(value: str) -> bool:
    if len(value) < 16 or _REFERENCE.search(value) or _UUID.fullmatch(value) or _is_words(value):
        return False
    kinds = [(each.isdigit(), each.isupper()) for each in value if each.isalnum()]
    switches = sum(one != other for one, other in pairwise(kinds))
    return switches * 5 >= len(value) and _is_real(value)
