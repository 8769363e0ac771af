"""Whether stated versions of languages and libraries agree with the manifests."""

import posixpath
import re
from collections.abc import Iterator

from stilltrue_core.instructions import wording
from stilltrue_core.instructions.layout import is_within
from stilltrue_core.instructions.mentions import group
from stilltrue_core.instructions.model import Mention, Outcome
from stilltrue_core.instructions.scope import Scope

Version = tuple[int, ...]

_NUMBER = r"\d{1,3}(?:\.\d{1,3}){0,2}(?!\d)"
_STATED = re.compile(
    rf"(?<![\w/.-])(?P<name>[A-Za-z@][\w/@-]*(?:\.js| CSS)?)[*`]*(?: versions?)?[*`]*:?[*`]*"
    r"(?: | ?\(?(?=[v>≥^]))[*`]*(?P<floor>>= ?|≥ ?|\^)?v?"
    rf"(?P<version>{_NUMBER})(?P<plus>\+| or (?:later|newer|higher|above))?"
    r"(?![\w%]|\.\d|-\w| (?:spaces?|files?|tests?|times)\b)"
    rf"(?:(?:,| and)? ?< ?(?P<below>{_NUMBER}))?"
)
_ALIASES = {"next.js": "next", "tailwind": "tailwindcss", "tailwind css": "tailwindcss"}
_RUNTIMES = {
    "python": (
        "pyproject.toml",
        re.compile(r"(?m)^(?:requires-)?python *= *[\"']([^\"']*)[\"']"),
    ),
    "node": ("package.json", re.compile(r"\"engines\": *\{[^}]*\"node\": *\"([^\"]*)\"")),
    "pnpm": ("package.json", re.compile(r"\"packageManager\": *\"pnpm@([\d.]+)")),
    "yarn": ("package.json", re.compile(r"\"packageManager\": *\"yarn@([\d.]+)")),
    "go": ("go.mod", re.compile(r"(?m)^go ([\d.]+)")),
    "rust": ("Cargo.toml", re.compile(r"(?m)^rust-version *= *\"([\d.]+)\"")),
}
_MAJOR_ONLY = frozenset({"node", "pnpm", "yarn"})
# These are pinned, not required: an older one fetches the pinned version by itself.
_PINNED = frozenset({"pnpm", "yarn"})
_LOWEST = re.compile(r"(?:^|[>~^=|] ?)v?(\d+(?:\.\d+)*)")
_ABOUT_A_FEATURE = re.compile(
    r"\b(?:since|added|introduced|syntax|features?|style|only|before|until|prior|migrat\w+|upgrad\w+"
    r"|compat\w*|idioms?|has|provides)\b",
    re.IGNORECASE,
)


def check_versions(scope: Scope) -> Iterator[Outcome]:
    if scope.claim.kind in ("shell", "code"):
        return
    for stated in _STATED.finditer(scope.claim.text):
        name, subject = stated["name"].lower(), group(stated, "version")
        runtime = name.removesuffix(".js")
        if runtime in _RUNTIMES:
            outcome = _check_runtime(scope, runtime, stated)
        else:
            outcome = _check_library(scope, _ALIASES.get(name, runtime), stated)
        if outcome and outcome.verdict != "holds" and _is_excused(scope, subject):
            yield Outcome("skipped", "version", subject)
        elif outcome:
            yield outcome


def _is_excused(scope: Scope, subject: Mention) -> bool:
    before, after = wording.sentence_around(scope.claim, subject)
    nearby = " ".join([*before.split()[-5:], *after.split()[:4]])
    return wording.is_denied(scope.claim, subject) or bool(_ABOUT_A_FEATURE.search(nearby))


def _version(text: str) -> Version:
    return tuple(int(part) for part in text.split(".") if part)


def _lowest(specifier: str) -> Version | None:
    floors = _LOWEST.findall(re.sub(r"(?:!=|<=?) ?[\d.*]+", "", specifier))
    return min(map(_version, floors), default=None)


def _check_runtime(scope: Scope, runtime: str, stated: re.Match[str]) -> Outcome | None:
    file_name, pattern = _RUNTIMES[runtime]
    places = (scope.find(file_name, [folder]) for folder in [*scope.hints, *scope.home])
    declared = ((at, pattern.search(scope.repo.text(at))) for at in places if at)
    path, found = next(((at, found) for at, found in declared if found), ("", None))
    lowest = _lowest(found[1]) if found else None
    version = _version(stated["version"])
    length = 1 if runtime in _MAJOR_ONLY else 2
    if not found or not lowest or len(version) < length:
        return None
    subject = group(stated, "version")
    anchors = (scope.repo.place_of(path, found[0].rpartition("\n")[2]),)
    reason = f"{path} asks for {stated['name']} {found[1]}."
    is_floor = stated["floor"] or stated["plus"]
    if version[:length] < lowest[:length] and not (is_floor and runtime in _PINNED):
        fix = ".".join(map(str, lowest[: len(version)])) if is_floor else None
        return Outcome("contradicted", "version", subject, reason, anchors, fix)
    ceiling = re.search(r"< ?([\d.]+)", found[1])
    if stated["below"] and ceiling and _version(stated["below"])[:2] != _version(ceiling[1])[:2]:
        return Outcome(
            "contradicted", "version", group(stated, "below"), reason, anchors, ceiling[1]
        )
    is_same = version[:length] == lowest[:length]
    return Outcome("holds" if is_same else "abstained", "version", subject, anchors=anchors)


def _check_library(scope: Scope, name: str, stated: re.Match[str]) -> Outcome | None:
    """Only major versions count, and any manifest that the claim could mean may confirm one."""
    is_named = stated["name"] != name or "-" in name or "`" in stated[0] or " v" in stated[0]
    is_own = name in scope.repo.manifests.own_words
    declared = list(_declared(scope, name)) if is_named and not is_own else []
    floors = {path: lowest for path, wanted in declared if (lowest := _lowest(wanted))}
    if not floors or len(floors) < len({path for path, _ in declared}):
        return None
    subject, major = group(stated, "version"), _version(stated["version"])[0]
    lowests = [(path, _lowest(wanted) or ()) for path, wanted in declared]
    if same := [path for path, lowest in lowests if lowest[:1] == (major,)]:
        return Outcome("holds", "version", subject, anchors=(scope.repo.place_of(same[0], name),))
    is_open = stated["plus"] or stated["floor"] or any("|" in wanted for _, wanted in declared)
    if is_open or any(
        ">" in wanted and (_lowest(wanted) or ()) < (major,) for _, wanted in declared
    ):
        return Outcome("abstained", "version", subject)
    path, wanted = declared[0]
    reason = f"{path} asks for {name} {wanted}."
    anchor = scope.repo.place_of(path, f'"{name}')
    return Outcome("contradicted", "version", subject, reason, (anchor,))


def _declared(scope: Scope, name: str) -> Iterator[tuple[str, str]]:
    repo = scope.repo
    requirement = re.compile(rf"(?i)[\"']{re.escape(name)}(?:\[[^\]]*\])? ?([<>=~][^\"';]*)")
    for path in repo.code_with_words(name):
        folder, file_name = posixpath.split(path)
        if not (is_within(path, scope.claim.file.folder) or folder in scope.home):
            continue
        if file_name == "package.json":
            wanted = repo.manifests.node_dependencies(path).get(name)
            yield from [(path, wanted)] if wanted else []
        elif file_name == "pyproject.toml":
            yield from ((path, wanted) for wanted in requirement.findall(repo.text(path)))
