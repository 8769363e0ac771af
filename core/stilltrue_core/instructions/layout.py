"""Look-ups over a set of repository paths. The root is the empty string."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator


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
