"""The failure log as a file."""

import codecs
import csv
import json
import re
from collections.abc import Iterable
from typing import TextIO

from stilltrue.output import printable
from stilltrue_core.wire.failures import Failure

COLUMNS = list(dict.fromkeys(("at", "type", *Failure.model_fields)))

# Where a cell may start: a spreadsheet set to another delimiter does not honour our quotes.
_BEFORE_FORMULA = re.compile(r'(?:^|(?<=[;\t\n]))(?=[\s"]*[=+\-@＝＋－＠])')


def write_jsonl(failures: Iterable[Failure], out: TextIO) -> int:
    written = 0
    for failure in failures:
        out.write(json.dumps(failure.model_dump(mode="json")) + "\n")
        written += 1
    return written


def write_csv(failures: Iterable[Failure], out: TextIO) -> int:
    # Without the mark, Excel reads the file in a legacy encoding.
    out.write(codecs.BOM_UTF8.decode())
    rows = csv.DictWriter(out, COLUMNS)
    rows.writeheader()
    written = 0
    for failure in failures:
        rows.writerow({name: _inert(v) for name, v in failure.model_dump(mode="json").items()})
        written += 1
    return written


def _inert(value: object) -> object:
    return _BEFORE_FORMULA.sub("'", printable(value)) if isinstance(value, str) else value
