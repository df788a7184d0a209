"""`python -m remind_server` is the `remind` command."""

import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # The working folder, where the user's own `logging.py` may lie.
    from remind_server.cli.main import main

    sys.exit(main())
