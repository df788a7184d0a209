"""Keeps recorded traces in the temporary folder, for the next run of a benchmark."""

import hashlib
import json
import sys
import tempfile
from pathlib import Path

_BATCH = 20


def kept_results(jobs, record, recorders):
    """Results by name. `record` makes those of a list of jobs, with the scripts `recorders`."""
    code = b"".join(path.read_bytes() for path in recorders) + sys.version.encode()
    folder = Path(tempfile.gettempdir(), f"remind-traces-{hashlib.sha256(code).hexdigest()[:12]}")
    folder.mkdir(exist_ok=True)
    paths = {
        name: folder / hashlib.sha256(json.dumps(job).encode()).hexdigest()
        for name, job in jobs.items()
    }
    missing = [name for name, path in paths.items() if not path.exists()]
    for start in range(0, len(missing), _BATCH):
        names = missing[start : start + _BATCH]
        for name, result in zip(names, record([jobs[name] for name in names]), strict=True):
            paths[name].write_text(json.dumps(result))
    return {name: json.loads(path.read_text()) for name, path in paths.items()}
