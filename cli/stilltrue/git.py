"""Running git on a repository that may be somebody else's."""

import os
import subprocess
from pathlib import Path

from stilltrue_core.errors import InvalidInput

# A repository's own configuration can name programs for git to start.
_NO_HELPER_PROGRAMS = ("-c", "core.fsmonitor=false", "-c", "log.showSignature=false")
# Hooks run with these set, and they would send git to the hook's repository, not to `root`.
_LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


def run_git(root: Path, *args: str, input: bytes | None = None, offline: bool = False) -> bytes:
    """Git's output. With `offline`, a partial clone fails rather than fetch what it lacks."""
    command = ["git", "--no-pager", "--literal-pathspecs", *_NO_HELPER_PROGRAMS, "-C", str(root)]
    try:
        done = subprocess.run(
            [*command, *args], input=input or b"", capture_output=True, env=_environment(offline)
        )
    except FileNotFoundError:
        raise InvalidInput("git is not installed, or is not on the PATH.") from None
    if done.returncode != 0:
        message = done.stderr.decode(errors="replace").strip() or f"exit status {done.returncode}"
        raise InvalidInput(f"git {args[0]} failed: {message}")
    return done.stdout


def find_root(path: Path) -> Path | None:
    """The top of the working tree that holds `path`, or None if there is none or no git."""
    folder = path if path.is_dir() else path.parent
    try:
        top = run_git(folder, "rev-parse", "--show-toplevel")
    except InvalidInput:
        return None
    return Path(os.fsdecode(top.rstrip(b"\r\n")))


def _environment(offline: bool) -> dict[str, str]:
    inherited = {key: value for key, value in os.environ.items() if key not in _LOCATING_VARIABLES}
    quiet = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
    no_network = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""} if offline else {}
    return inherited | quiet | no_network
