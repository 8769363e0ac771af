"""A small git repository on disk."""

import subprocess


def git(root, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *args], cwd=root, check=True, capture_output=True)


def commit(root, files):
    """Write these files and commit all, in a repository that is made if need be."""
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    git(root, "init")
    git(root, "add", "-A")
    git(root, "commit", "-m", "Change")
    return root
