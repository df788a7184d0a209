"""Where ReMind keeps files for this user, outside any workspace."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """`REMIND_CACHE_DIR`, or the platform's cache folder for this user. It may not exist yet."""
    if chosen := os.environ.get("REMIND_CACHE_DIR"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("remind", appauthor=False)


def state_folder() -> Path:
    """For what the user gave, which clearing the cache must not lose. It may not exist yet."""
    if chosen := os.environ.get("REMIND_STATE_DIR"):
        return Path(chosen)
    from platformdirs import user_state_path

    return user_state_path("remind", appauthor=False)


def sandbox_folder() -> Path:
    """For what the engines compile once."""
    chosen = os.environ.get("REMIND_SANDBOX_DIR")
    return Path(chosen).absolute() if chosen else cache_folder() / "sandbox"
