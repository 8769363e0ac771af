"""The commands that a claim tells an agent to run, and the folders that they may run in."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from stilltrue_core.instructions.mentions import code_spans, group
from stilltrue_core.instructions.model import Mention
from stilltrue_core.instructions.scope import Scope

_TOKEN = re.compile(r"""(?P<comment>\#.*)|(?P<end>&&|\|\|?|;)|(?:"[^"]*"|'[^']*'|[^\s;|])+""")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_TRANSPARENT = frozenset({"$", "sudo", "time", "env", "exec", "nice", "npx", "bunx"})


@dataclass(frozen=True)
class Command:
    words: tuple[Mention, ...]
    folders: tuple[str, ...]
    """Where it may run, most likely first. Empty after a `cd` to somewhere unknown."""
    is_placed: bool = False
    """A `cd` says where it runs."""

    @property
    def program(self) -> str:
        return self.words[0].text if self.words else ""

    def after(self, count: int) -> "Command":
        return replace(self, words=self.words[count:])

    def options(self, *names: str) -> list[Mention]:
        """The values given to any of these options."""
        values = []
        for word, following in zip(self.words, (*self.words[1:], None), strict=True):
            name, equals, value = word.text.partition("=")
            if name in names and equals:
                values.append(Mention(value, word.at + len(name) + 1))
            elif name in names and following:
                values.append(following)
        return values

    def has(self, *flags: str) -> bool:
        return any(word.text.partition("=")[0] in flags for word in self.words)

    def operands(self, *taking_values: str) -> list[Mention]:
        """The words after the program that are neither options nor these options' values."""
        values = self.options(*taking_values)
        return [
            word
            for word in self.words[1:]
            if word not in values and word.text[:1] not in "-" and not _ASSIGNMENT.match(word.text)
        ]

    def inside(self, scope: Scope, folder: str) -> "Command":
        """The command as run after `cd folder`."""
        if folder.startswith(("/", "~", "$")):
            return replace(self, folders=(), is_placed=True)
        starts = [*self.folders, *scope.bases] if self.folders else []
        found = scope.find(folder, starts)
        return replace(self, folders=() if found is None else (found,), is_placed=True)


def commands(scope: Scope) -> Iterator[Command]:
    claim = scope.claim
    start = Command((), tuple(dict.fromkeys([*scope.hints, *scope.home])))
    if claim.kind == "shell":
        for folder in claim.parents:
            start = start.inside(scope, folder)
        yield from _split(scope, Mention(claim.text, 0), start)
    for span in code_spans(claim):
        if " " in span.text:
            yield from _split(scope, span, start)


def _split(scope: Scope, line: Mention, place: Command) -> Iterator[Command]:
    for words in _simple_commands(line):
        command = replace(place, words=_from_program(words))
        if command.words:
            yield command
        if command.program in ("cd", "pushd") and len(command.words) > 1:
            place = place.inside(scope, command.words[1].text)


def _simple_commands(line: Mention) -> Iterator[list[Mention]]:
    words: list[Mention] = []
    for token in _TOKEN.finditer(line.text):
        if token["comment"]:
            break
        if token["end"]:
            yield words
            words = []
        elif token[0] != "\\":
            words.append(_unquoted(group(token, 0, line.at)))
    yield words


def _unquoted(word: Mention) -> Mention:
    text = word.text.lstrip("(\"'")
    return Mention(text.rstrip(")\"'"), word.end - len(text))


def _from_program(words: Sequence[Mention]) -> tuple[Mention, ...]:
    start = 0
    while start < len(words) and (
        words[start].text in _TRANSPARENT or _ASSIGNMENT.match(words[start].text)
    ):
        start += 1
    ends = (at for at, word in enumerate(words) if re.fullmatch(r"\d?>.*|<<.*|--", word.text))
    return tuple(words[start : next(ends, len(words))])
