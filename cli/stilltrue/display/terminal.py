"""Consoles, plain text, tables and progress bars."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from pydantic import BaseModel
from rich.console import Console, RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from stilltrue.output import echo_json, printable


def plain(value: object, style: str = "") -> Text:
    return Text(printable(str(value)), style=style)


def say(*parts: RenderableType) -> None:
    _print(Console(markup=False, highlight=False, emoji=False), parts)


def hint(message: str) -> None:
    _print(Console(stderr=True, highlight=False), [plain(message, "yellow")])


def _print(console: Console, parts: Iterable[RenderableType]) -> None:
    for part in parts:
        # A line that is piped must stay one line, for grep.
        shown = plain(part) if isinstance(part, str) else part
        console.print(shown, soft_wrap=isinstance(shown, Text) and not console.is_terminal)


def dump(reply: BaseModel | Iterable[BaseModel]) -> None:
    if isinstance(reply, BaseModel):
        echo_json(reply.model_dump(mode="json"))
    else:
        echo_json({"items": [item.model_dump(mode="json") for item in reply]})


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    grid = Table(box=None, pad_edge=False, header_style="bold", show_header=any(headings))
    for heading in headings:
        grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(
            *(
                cell if isinstance(cell, Text) else plain("" if cell is None else cell)
                for cell in row
            )
        )
    return grid


def when(moment: datetime) -> str:
    return moment.astimezone().strftime("%Y-%m-%d %H:%M:%S")


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of (done, total). The bar is on stderr, and only in a terminal."""
    console = Console(stderr=True)
    columns = (
        TextColumn(label, markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)
