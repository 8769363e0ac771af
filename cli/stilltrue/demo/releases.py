"""Published releases, as folders of files. None of their code is run."""

import shutil
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

from stilltrue_core.errors import Unavailable


def download(package: str, version: str, scratch: Path) -> Path:
    """Through pip, which knows this machine's index, proxy and certificates."""
    wheels, folder = scratch / f"{version}-wheel", scratch / version
    options = ["--no-deps", "--only-binary=:all:", "--disable-pip-version-check", "--quiet"]
    done = subprocess.run(
        [*_pip(), "download", *options, f"--dest={wheels}", f"{package}=={version}"],
        cwd=scratch,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        raise Unavailable(f"Cannot download {package} {version}: {done.stderr.strip()[-500:]}")
    with zipfile.ZipFile(next(wheels.glob("*.whl"))) as wheel:
        wheel.extractall(folder, [n for n in wheel.namelist() if n.startswith(f"{package}/")])
    return folder


def _pip() -> list[str]:
    if find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    if pip := shutil.which("pip3") or shutil.which("pip"):
        return [pip]
    raise Unavailable("The demo downloads its code with pip, which is not installed.")
