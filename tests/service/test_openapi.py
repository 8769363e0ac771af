"""Schemathesis sends what the OpenAPI document allows, and what it forbids. No reply is a 5xx."""

import subprocess
import sys
from pathlib import Path


def test_no_request_breaks_the_server(tenant, stack, tmp_path):
    tenant.change_settings(log_failures=True)
    tenant.push({"retry.py": "MAX_TRIES = 3\n"})
    tenant.note("MAX_TRIES is 3", "retry.py", 1)
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{stack.url}/openapi.json"),
        *("--header", f"Authorization: Bearer {tenant.key}"),
        *("--checks", "not_a_server_error", "--phases", "fuzzing", "--mode", "all"),
        *("--max-examples", "15", "--seed", "1", "--suppress-health-check", "all"),
        # It would revoke the key that it runs on.
        *("--exclude-name", "DELETE /v1/keys/{id}"),
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Fuzzing" in done.stdout
