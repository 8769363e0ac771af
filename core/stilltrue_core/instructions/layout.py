"""Look-ups over a set of repository paths. The root is the empty string."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator

from stilltrue_core.witness.words import vocabulary

SOURCE_SUFFIXES = vocabulary(
    "py pyi ts tsx js jsx mjs cjs mts go rs java kt swift rb php cs cpp c h sh vue svelte sql"
)
_SUFFIXES = SOURCE_SUFFIXES | vocabulary(
    "md mdx mdc rst txt json jsonc jsonl yaml yml toml ini cfg conf xml html css scss proto tf lock"
    " ipynb prisma graphql gradle mod ps1 example template sample csv mk nix"
)


def has_suffix(path: str) -> bool:
    stem, _, suffix = posixpath.basename(path).rpartition(".")
    return bool(stem) and suffix in _SUFFIXES


def join(folder: str, path: str) -> str | None:
    """The normal form of `path` as seen from `folder`, or None if it leaves the repository."""
    joined = posixpath.normpath(posixpath.join(folder, path))
    if joined == ".." or joined.startswith(("../", "/")):
        return None
    return "" if joined == "." else joined


def upwards(folder: str) -> Iterator[str]:
    """The folder and each one above it, the root last."""
    while folder:
        yield folder
        folder = posixpath.dirname(folder)
    yield ""


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def shown(folder: str) -> str:
    return f"{folder}/" if folder else "the repository's root"


class Layout:
    def __init__(self, files: Iterable[str]) -> None:
        self.files = frozenset(files)
        self._children: dict[str, list[str]] = {"": []}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in sorted(self.files):
            self._add(path)

    def _add(self, path: str) -> None:
        folder, _, name = path.rpartition("/")
        if folder not in self._children:
            self._children[folder] = []
            self._add(folder)
        self._children[folder].append(name)
        self._by_name[name].append(path)

    def has(self, path: str) -> bool:
        return path in self.files or path in self._children

    def is_folder(self, path: str) -> bool:
        return path in self._children

    def children(self, folder: str) -> list[str]:
        return self._children.get(folder, [])

    def files_under(self, folder: str) -> Iterator[str]:
        for name in self.children(folder):
            path = posixpath.join(folder, name)
            if self.is_folder(path):
                yield from self.files_under(path)
            else:
                yield path

    def ending_in(self, tail: str) -> list[str]:
        """The files and folders whose last segments are `tail`."""
        named = self._by_name.get(posixpath.basename(tail), [])
        return [path for path in named if path == tail or path.endswith("/" + tail)]

    def spelled(self, path: str) -> str | None:
        """`path` as it is, or the file that it means without an extension or as compiled."""
        if self.has(path):
            return path
        folder, _, name = path.rpartition("/")
        stem = name.removesuffix(".js") + "."
        for child in self.children(folder):
            if child.startswith(stem):
                return posixpath.join(folder, child)
        return None

    def spelled_anywhere(self, tail: str) -> list[str]:
        """Like `spelled`, from any folder."""
        folder, _, name = tail.rpartition("/")
        if found := self.ending_in(tail):
            return found
        if not folder:
            return self.ending_in(name.removesuffix(".js") + ".ts")
        spellings = (self.spelled(f"{at}/{name}") for at in self.ending_in(folder))
        return [found for found in spellings if found]

    def likely_meant(self, path: str) -> list[str]:
        """What differs from a missing path in letter case, or only in its folders."""
        folder, _, name = path.rpartition("/")
        recased = [child for child in self.children(folder) if child.lower() == name.lower()]
        namesakes = self.ending_in(name)
        longer = [other for other in namesakes if is_respelling(path, other)]
        return [posixpath.join(folder, child) for child in recased] or longer or namesakes


def is_respelling(path: str, other: str) -> bool:
    """Whether `other` is `path` in another letter case, or with more folders inside it."""
    segments = iter(other.split("/"))
    is_longer = "/" in path and all(segment in segments for segment in path.split("/"))
    return is_longer or path.lower() == other.lower()
