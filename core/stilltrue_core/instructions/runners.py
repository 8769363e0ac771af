"""What Make, just, Task and package managers can be asked to run."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from stilltrue_core.instructions.layout import join
from stilltrue_core.instructions.repository import Repository

ANYTHING = "*"
_MAKE_RULE = re.compile(r"^(?![\t#]|\.PHONY)((?>(?:\$\([^)\n]*\)|[^:=\n])+))::?(?!=)", re.MULTILINE)
_MAKE_INCLUDE = re.compile(r"^ *-?s?include +(.+)", re.MULTILINE)
_MAKE_WILDCARD = re.compile(r"\$[({].*[)}]|%|\$\w|^\.DEFAULT$")
_JUST_RECIPE = re.compile(r"^(?:(?:alias|mod\??) +([\w-]+)|@?([\w-]+)(?: [^\n]*)?:(?!=))", re.M)
_JUST_IMPORT = re.compile(r"^import\?? +['\"](.+)['\"]", re.MULTILINE)


@dataclass(frozen=True)
class Runner:
    noun: str
    file_names: tuple[str, ...]
    read: Callable[[Repository, str], list[str]]
    """The names that a file offers. Those that cannot be known are given as glob patterns."""

    def offers(self, repo: Repository, path: str, name: str) -> bool:
        return any(name == known or fnmatchcase(name, known) for known in self.read(repo, path))


def _with_includes(repo: Repository, path: str, include: re.Pattern[str]) -> list[str] | None:
    """The texts of a file and of all that it includes, or None if one cannot be read."""
    paths, texts = [path], []
    for current in paths:
        text = repo.tree.read(current)
        if text is None:
            return None
        texts.append(text.replace("\\\n", " "))
        for name in " ".join(include.findall(text)).split():
            target = join(posixpath.dirname(current), name) or name
            if target not in paths and ".env" not in name:
                paths.append(target)
    return texts


def _make_targets(repo: Repository, path: str) -> list[str]:
    texts = _with_includes(repo, path, _MAKE_INCLUDE)
    if texts is None:
        return [ANYTHING]
    rules = " ".join(rule for text in texts for rule in _MAKE_RULE.findall(text))
    return [_MAKE_WILDCARD.sub(ANYTHING, target) for target in rules.split()]


def _just_recipes(repo: Repository, path: str) -> list[str]:
    texts = _with_includes(repo, path, _JUST_IMPORT)
    if texts is None:
        return [ANYTHING]
    names = [a or b for text in texts for a, b in _JUST_RECIPE.findall(text)]
    return names + [f"{name}::*" for name in names]


def _tasks(repo: Repository, path: str) -> list[str]:
    tasks = repo.manifests.table(path, "tasks")
    aliases = [repo.manifests.value(path, "tasks", name, "aliases") for name in tasks]
    listed = (alias for some in aliases if isinstance(some, list) for alias in some)
    names = [*tasks, *(alias for alias in listed if isinstance(alias, str))]
    return names + [ANYTHING] * bool(repo.manifests.table(path, "includes") or not tasks)


def _keys(*tables: tuple[str, ...]) -> Callable[[Repository, str], list[str]]:
    def read(repo: Repository, path: str) -> list[str]:
        if not repo.manifests.table(path):
            return [ANYTHING]
        return [name for keys in tables for name in repo.manifests.table(path, *keys)]

    return read


def _project_keys(*tables: tuple[str, ...]) -> Callable[[Repository, str], list[str]]:
    """Like `_keys`, for what a build script may add and for names in which `_` equals `-`."""

    def read(repo: Repository, path: str) -> list[str]:
        names = _keys(*tables)(repo, path)
        is_dynamic = "optional-dependencies" in str(
            repo.manifests.value(path, "project", "dynamic")
        )
        if is_dynamic or not (names or repo.manifests.table(path, "project")):
            return [ANYTHING]
        return names + [name.translate(str.maketrans("-_", "_-")) for name in names]

    return read


def _groups(repo: Repository, path: str) -> list[str]:
    return ["dev", *_project_keys(("dependency-groups",), ("tool", "poetry", "group"))(repo, path)]


def _hatch_environments(repo: Repository, path: str) -> list[str]:
    names = [*repo.manifests.table(path, "tool", "hatch", "envs")] or [ANYTHING]
    return ["default", "hatch-*", *names, *(f"{name}.*" for name in names)]


def _poe_tasks(repo: Repository, path: str) -> list[str]:
    includes = repo.manifests.value(path, "tool", "poe", "include")
    return [ANYTHING] if includes else _keys(("tool", "poe", "tasks"))(repo, path)


_PYPROJECT = ("pyproject.toml",)
MAKE = Runner("target", ("GNUmakefile", "Makefile", "makefile"), _make_targets)
JUST = Runner("recipe", ("justfile", "Justfile", ".justfile"), _just_recipes)
TASK = Runner("task", ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml"), _tasks)
SCRIPTS = Runner("script", ("package.json",), _keys(("scripts",)))
POE = Runner("poe task", _PYPROJECT, _poe_tasks)
HATCH = Runner("hatch environment", _PYPROJECT, _hatch_environments)
GROUPS = Runner("dependency group", _PYPROJECT, _groups)
EXTRAS = Runner(
    "extra",
    _PYPROJECT,
    _project_keys(("project", "optional-dependencies"), ("tool", "poetry", "extras")),
)
