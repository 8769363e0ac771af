"""Whether the commands that a claim gives can still be run."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from difflib import get_close_matches

from stilltrue_core.code.model import Anchor
from stilltrue_core.instructions import runners, wording
from stilltrue_core.instructions.imports import check_python_module
from stilltrue_core.instructions.layout import is_within, join, shown, upwards
from stilltrue_core.instructions.model import Mention, Outcome
from stilltrue_core.instructions.paths import as_path, check_path, has_suffix
from stilltrue_core.instructions.runners import Runner
from stilltrue_core.instructions.scope import Scope
from stilltrue_core.instructions.shell import Command, commands

_NAME = re.compile(r"\w[\w:./-]*")
_ENGLISH = frozenset({"sure", "a", "an", "the", "it", "to", "is", "of", "in", "for", "and", "or"})
_USUAL_SCRIPTS = re.compile(
    r".+:.+|(?:build|test|lint|dev|start|format|fmt|check|clean|type|generate|e2e)(?:-?check|-.+)?"
)
_READING_PROGRAMS = frozenset(
    [
        "python",
        "python3",
        "pytest",
        "node",
        "tsx",
        "ts-node",
        "bash",
        "sh",
        "zsh",
        "source",
        ".",
        "cat",
        "ruff",
        "mypy",
        "pyright",
        "black",
        "vitest",
        "jest",
        "playwright",
        "eslint",
        "prettier",
        "go",
        "bun",
        "deno",
    ]
)
_OUTPUT_OPTIONS = ("-o", "--output", "--out", "--outfile", "--outdir", "--output-dir", "-k", "-run")
_WORKSPACE_OPTIONS = ("--filter", "-F", "--workspace")
_FOLDER_OPTIONS = ("-C", "--dir", "--prefix", "--cwd", "--directory", "--project")
_UV_OPTIONS = ("--with", "--extra", "--group", "--python", "-p", "--package", "--env-file")
COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")


def check_commands(scope: Scope) -> Iterator[Outcome]:
    for command in commands(scope):
        yield from wording.unless_excused(scope.claim, _check(scope, command))


def _check(scope: Scope, command: Command) -> Iterator[Outcome]:
    if command.program in _TAKING_A_FOLDER:
        for folder in command.options(*_FOLDER_OPTIONS):
            command = command.inside(scope, folder.text)
    if not command.folders or not command.words:
        return
    if check := _PROGRAMS.get(command.program):
        yield from check(scope, command)
    if command.program in _READING_PROGRAMS:
        for word in command.operands(*_OUTPUT_OPTIONS):
            yield from _check_file(scope, command, word)
    elif "/" in command.program and (
        command.program.startswith("./") or has_suffix(command.program)
    ):
        yield from _check_file(scope, command, command.words[0])


def _check_file(scope: Scope, command: Command, word: Mention) -> Iterator[Outcome]:
    if path := as_path(word):
        outcome = check_path(scope, path, [*command.folders, *scope.bases])
        yield outcome
        if outcome.verdict == "holds" and outcome.anchors and "::" in word.text:
            yield _check_test_name(scope, word, outcome.anchors[0].path)


def _check_test_name(scope: Scope, word: Mention, path: str) -> Outcome:
    name = word.text.partition("[")[0].rpartition("::")[2]
    subject = Mention(name, word.at + word.text.rindex(name))
    if re.search(rf"\b{re.escape(name)}\b", scope.repo.text(path)):
        return Outcome("holds", "command", subject, anchors=(Anchor(path, symbol=name),))
    reason = f"{path} has no test named {name}."
    return Outcome("contradicted", "command", subject, reason, (Anchor(path),))


def _check_name(scope: Scope, command: Command, runner: Runner, name: Mention) -> Outcome:
    """Judge a target or script by the files that the command could be reading."""
    repo = scope.repo
    if not _NAME.fullmatch(name.text) or name.text in _ENGLISH:
        return Outcome("skipped", "command", name)
    everywhere = [path for file in runner.file_names for path in repo.layout.ending_in(file)]
    by_folder = {posixpath.dirname(path): path for path in everywhere}
    above = (folder for start in command.folders for folder in upwards(start))
    near = [by_folder[folder] for folder in dict.fromkeys(above) if folder in by_folder]
    # Without a `cd`, the reader may be trusted to know which package is meant.
    below = [path for path in everywhere if is_within(path, scope.claim.file.folder)]
    for path in near + ([] if command.is_placed and not scope.claim.parents else below):
        if runner.offers(repo, path, name.text):
            anchor = repo.place_of(path, _declaration(repo.text(path), name.text))
            return Outcome("holds", "command", name, anchors=(anchor,) if path in near else ())
    if not near:
        return _without_runner_file(scope, runner, name, everywhere)
    known = runner.read(repo, near[0])
    same = [other for other in known if _letters(other) == _letters(name.text)]
    reason = f"{near[0]} has no {runner.noun} {name.text}."
    if close := same or get_close_matches(name.text, known, n=3, cutoff=0.7):
        reason += f" It has {', '.join(close)}."
    fix = same[0] if len(same) == 1 else None
    return Outcome("contradicted", "command", name, reason, (Anchor(near[0]),), fix)


def _without_runner_file(scope: Scope, runner: Runner, name: Mention, found: list[str]) -> Outcome:
    gone = next(filter(scope.repo.removed.has, runner.file_names), None)
    removal = scope.repo.history.removal(gone) if gone and not found else None
    if removal is None:
        return Outcome("abstained", "command", name)
    reason = f"There is no {gone} any more."
    return Outcome("contradicted", "command", name, reason, history=f"Removed in {removal.commit}.")


def _declaration(text: str, name: str) -> str:
    found = re.search(rf"(?m)^[ \t@\"]*{re.escape(name)}(?![\w-])(?!:\w).*", text)
    return found[0] if found else "\0"


def _letters(name: str) -> str:
    return re.sub(r"[-_:]", "", name).lower()


def _make(scope: Scope, command: Command) -> Iterator[Outcome]:
    if not command.has("-f", "--file"):
        for target in command.operands("-C", "--directory", "-j")[:1]:
            if not scope.find(target.text, command.folders) or "/" not in target.text:
                yield _check_name(scope, command, runners.MAKE, target)


def _first_operand(runner: Runner) -> Callable[[Scope, Command], Iterator[Outcome]]:
    def check(scope: Scope, command: Command) -> Iterator[Outcome]:
        for name in command.words[1:2]:
            if "/" not in name.text:
                yield _check_name(scope, command, runner, name)

    return check


def _node(scope: Scope, command: Command) -> Iterator[Outcome]:
    words = command.operands(*_WORKSPACE_OPTIONS, *_FOLDER_OPTIONS, "--loglevel", "--reporter")
    packages = command.options(*_WORKSPACE_OPTIONS, *(["-w"] if command.program == "npm" else []))
    words = [word for word in words if word not in packages]
    if len(words) > 2 and words[0].text == "workspace":
        packages, words = [words[1]], words[2:]
    is_run = bool(words) and words[0].text in ("run", "run-script")
    if len(words) <= is_run:
        return
    name = words[is_run]
    if name.text in ("exec", "dlx", "x"):
        yield from _check(scope, command.after(command.words.index(name) + 1))
        return
    if command.has("-r", "--recursive", "--workspaces"):
        command = replace(command, folders=tuple(_workspace_folders(scope)))
    elif selected := [package for package in packages if package.at < name.at or is_run]:
        command = _in_package(scope, command, selected[0].text)
    if command.folders and "/" not in name.text and not has_suffix(name.text):
        outcome = _check_name(scope, command, runners.SCRIPTS, name)
        if outcome.verdict == "holds" or _must_be_script(scope, command, name.text, is_run):
            yield outcome


def _workspace_folders(scope: Scope) -> list[str]:
    return [posixpath.dirname(path) for path in scope.repo.layout.ending_in("package.json")]


def _in_package(scope: Scope, command: Command, selector: str) -> Command:
    packages = scope.repo.manifests.node_packages
    named = [
        at
        for name in packages
        if selector in (name, name.rpartition("/")[2])
        for at in packages[name]
    ]
    return (
        replace(command, folders=tuple(named), is_placed=True)
        if named
        else command.inside(scope, selector)
    )


def _must_be_script(scope: Scope, command: Command, name: str, is_run: bool) -> bool:
    """The other readings are a built-in command, and a program that a dependency installs."""
    if is_run and command.program in ("npm", "pnpm"):
        return True
    if command.program == "npm":
        return name == "test"
    if command.program == "bun" and not is_run and name in ("test", "build"):
        return False
    return bool(_USUAL_SCRIPTS.fullmatch(name))


def _python_tool(scope: Scope, command: Command) -> Iterator[Outcome]:
    """uv, poetry, pdm and pip: extras, groups, and the command that `run` wraps."""
    words = command.operands(*_UV_OPTIONS, *_FOLDER_OPTIONS)
    if len(words) > 1 and words[0].text == "run":
        inner = command.after(command.words.index(words[1]))
        command = replace(command, words=command.words[: -len(inner.words)])
        yield from _check(scope, inner)
        if inner.program.endswith(".py") and "/" not in inner.program:
            yield from _check_file(scope, inner, inner.words[0])
    if command.has("--package") or (words and words[0].text in ("add", "tool")):
        return
    for name in command.options("--group", "--only-group"):
        yield _check_name(scope, command, runners.GROUPS, name)
    for name in [*command.options("--extra"), *_own_extras(scope, command)]:
        yield _check_name(scope, command, runners.EXTRAS, name)
    for file in command.options("-r"):
        yield from _check_file(scope, command, file)


def _own_extras(scope: Scope, command: Command) -> Iterator[Mention]:
    project = scope.repo.manifests.string(scope.nearest("pyproject.toml") or "", "project", "name")
    for word in command.words:
        name, bracket, _ = word.text.partition("[")
        if bracket and name in (".", project or "."):
            for extra in re.finditer(r"(?<=[\[,])[\w-]+(?=[\],])", word.text):
                yield Mention(extra[0], word.at + extra.start())


def _python(scope: Scope, command: Command) -> Iterator[Outcome]:
    for module in command.options("-m")[:1]:
        if module.text in ("pip", "pytest"):
            yield from _check(scope, command.after(command.words.index(module)))
        else:
            yield from check_python_module(scope, module)


def _hatch(scope: Scope, command: Command) -> Iterator[Outcome]:
    if len(command.words) > 2 and command.words[1].text == "shell":
        yield _check_name(scope, command, runners.HATCH, command.words[2])


def _cd(scope: Scope, command: Command) -> Iterator[Outcome]:
    for folder in command.operands()[:1]:
        # A lone name that is not here is usually the folder that `git clone` made.
        if "/" in folder.text.strip("./") or scope.repo.removed.is_folder(folder.text.strip("/")):
            path = replace(folder, text=folder.text)
            yield check_path(scope, path, [*command.folders, *scope.bases])


def _copy(scope: Scope, command: Command) -> Iterator[Outcome]:
    for source in command.operands()[:1]:
        yield from _check_file(scope, command, source)


def _docker(scope: Scope, command: Command) -> Iterator[Outcome]:
    is_compose = command.program == "docker-compose" or command.has("compose")
    files = [file for file in command.options("-f", "--file") if has_suffix(file.text)]
    for file in files:
        yield from _check_file(scope, command, file)
    if is_compose and not files and command.is_placed and command.has("up", "build", "run"):
        yield _check_compose_folder(scope, command.words[0], command.folders[0])


def _check_compose_folder(scope: Scope, subject: Mention, folder: str) -> Outcome:
    found = [path for name in COMPOSE_FILES for path in scope.repo.layout.ending_in(name)]
    below = [path for path in found if is_within(path, folder)]
    if here := [path for path in below if posixpath.dirname(path) == folder]:
        return Outcome("holds", "command", subject, anchors=(Anchor(here[0]),))
    if not below or any(scope.repo.is_ignored(join(folder, name) or "") for name in COMPOSE_FILES):
        return Outcome("abstained", "command", subject)
    reason = f"There is no Compose file in {shown(folder)}; there is {below[0]}."
    return Outcome("contradicted", "command", subject, reason, (Anchor(below[0]),))


def _cargo(scope: Scope, command: Command) -> Iterator[Outcome]:
    manifests = scope.repo.layout.ending_in("Cargo.toml")
    if not manifests or not command.has("build", "test", "run", "check", "clippy", "nextest"):
        return
    for name in command.options("-p", "--package"):
        declared = re.compile(rf"(?m)^name *= *\"{re.escape(name.text)}\"")
        files = [*manifests, *scope.repo.layout.ending_in("Cargo.lock")]
        if found := next((at for at in files if declared.search(scope.repo.text(at))), None):
            yield Outcome(
                "holds", "command", name, anchors=(scope.repo.place_of(found, name.text),)
            )
        elif name.text not in ("crate", "package"):
            yield Outcome("contradicted", "command", name, f"No crate is named {name.text}.")


_PROGRAMS: dict[str, Callable[[Scope, Command], Iterator[Outcome]]] = {
    "make": _make,
    "just": _first_operand(runners.JUST),
    "task": _first_operand(runners.TASK),
    "poe": _first_operand(runners.POE),
    "hatch": _hatch,
    "cargo": _cargo,
    "cd": _cd,
    "cp": _copy,
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _node),
    **dict.fromkeys(("uv", "poetry", "pdm", "pip", "pip3"), _python_tool),
    **dict.fromkeys(("python", "python3"), _python),
    **dict.fromkeys(("docker", "docker-compose"), _docker),
}
_TAKING_A_FOLDER = frozenset({"make", "npm", "pnpm", "yarn", "bun", "uv", "poetry", "go"})
