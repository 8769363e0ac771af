"""Reading package.json, pyproject.toml and their kin. A broken file reads as an empty one."""

import json
import posixpath
import tomllib
from functools import cached_property
from typing import Any

import yaml

from stilltrue_core.code.languages import suffix_of
from stilltrue_core.code.model import Tree
from stilltrue_core.instructions.layout import Layout

_DEPENDENCY_TABLES = ("peerDependencies", "optionalDependencies", "devDependencies", "dependencies")


class Manifests:
    def __init__(self, tree: Tree, layout: Layout) -> None:
        self._tree = tree
        self._layout = layout
        self._documents: dict[str, object] = {}

    def value(self, path: str, *keys: str) -> object:
        if path not in self._documents:
            self._documents[path] = _load(path, self._tree.read(path) or "")
        found = self._documents[path]
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found

    def table(self, path: str, *keys: str) -> dict[str, Any]:
        found = self.value(path, *keys)
        return {str(key): item for key, item in found.items()} if isinstance(found, dict) else {}

    def string(self, path: str, *keys: str) -> str:
        found = self.value(path, *keys)
        return found if isinstance(found, str) else ""

    def node_dependencies(self, path: str) -> dict[str, str]:
        tables = (self.table(path, name) for name in _DEPENDENCY_TABLES)
        return {name: str(wanted) for table in tables for name, wanted in table.items()}

    @cached_property
    def node_packages(self) -> dict[str, list[str]]:
        """The folders of the repository's own packages, by name."""
        folders: dict[str, list[str]] = {}
        for path in self._layout.ending_in("package.json"):
            if name := self.string(path, "name"):
                folders.setdefault(name, []).append(posixpath.dirname(path))
        return folders


def _load(path: str, text: str) -> object:
    try:
        if suffix_of(path) == "toml":
            return tomllib.loads(text)
        # Everything stays a string, and no tag is acted on.
        return json.loads(text) if suffix_of(path) == "json" else yaml.load(text, yaml.BaseLoader)
    except (ValueError, yaml.YAMLError, RecursionError):
        return None
