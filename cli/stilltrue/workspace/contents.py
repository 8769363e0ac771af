"""Which bytes are text that may be sent."""

import codecs

from stilltrue_core import limits
from stilltrue_core.wire.base import check_path


def as_text(content: bytes) -> str | None:
    """None for a file that is binary or over the limit."""
    if len(content) > limits.FILE_BYTES:
        return None
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if is_utf16 else ("utf-8-sig", "cp1252"):
        try:
            text = content.decode(encoding)
        except UnicodeError:
            continue
        if "\x00" in text or (encoding == "cp1252" and not _looks_like_text(text)):
            return None
        # Git may turn line endings on checkout, and the two forms must be one file to the server.
        text = text.replace("\r\n", "\n")
        return text if len(text.encode()) <= limits.FILE_BYTES else None
    return None


def _looks_like_text(text: str) -> bool:
    return not any(character < " " and character not in "\t\n\r\f" for character in text[:8192])


def is_sendable(path: str) -> bool:
    try:
        return check_path(path) == path
    except ValueError:
        return False
