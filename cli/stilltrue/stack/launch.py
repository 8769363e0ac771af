"""What the supervisor runs for each program: clear away its last run, then become it."""

import os
import sys
from pathlib import Path

from stilltrue.stack import broker, postgres, roles
from stilltrue.stack.orphans import kill_marked, mark
from stilltrue.stack.state import LOOPBACK, StackState
from stilltrue_core.errors import StilltrueError
from stilltrue_core.home import home_directory


def launch(program: str) -> None:
    home = home_directory()
    state = StackState.load(home)
    if state is None:
        sys.exit(f"{home} no longer describes a stack. Run `stilltrue down`, then `stilltrue up`.")
    kill_marked(home, [program])
    match program:
        case "postgres":
            postgres.become_server(home, Path(state.sockets), mark(home, program))
        case "redis":
            broker.become_server(home, state.redis_url)
        case "api":
            roles.serve_api(LOOPBACK, state.port)
        case "worker":
            roles.serve_worker(f"worker-{state.port}")
        case "beat":
            roles.serve_beat()
        case "flower":
            os.environ[roles.FLOWER_LOGIN_VARIABLE] = state.flower_login
            roles.serve_flower(LOOPBACK, state.flower_port)


if __name__ == "__main__":
    try:
        launch(sys.argv[1])
    except StilltrueError as error:
        sys.exit(str(error))
