import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")


def test_no_pattern_repeats_a_group_possessively():
    """Write `(?>(?:ab)*)`: on `(?:ab)*+`, Debian 12's Python 3.11.2 matches wrongly or crashes."""
    found = [
        f"{path}: {line.strip()}"
        for package in ("api", "cli", "core", "schema", "workers")
        for path in (ROOT / package).rglob("*.py")
        for line in path.read_text().splitlines()
        if POSSESSIVE_GROUP.search(line)
    ]
    assert found == []
