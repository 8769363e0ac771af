"""A small git repository on disk."""

import subprocess


def write(root, files):
    """A text of None deletes the file."""
    for path, text in files.items():
        file = root / path
        if text is None:
            file.unlink()
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text if isinstance(text, bytes) else text.encode())


def git(root, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, "-c", "commit.gpgsign=false", "-C", root, *args]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def commit(root, files, message="Change"):
    """Write these files and commit all, in a repository that is made if need be."""
    root.mkdir(parents=True, exist_ok=True)
    if not (root / ".git").exists():
        git(root, "init", "-q", "-b", "main")
    write(root, files)
    git(root, "add", "-A")
    git(root, "commit", "-q", "-m", message)
    return root
