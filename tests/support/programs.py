"""Other programs that tests run for real."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest


def require(*names):
    """Return their paths. One that is missing skips the test, or fails it in CI."""
    paths = [shutil.which(name) for name in names]
    if missing := [name for name, path in zip(names, paths, strict=True) if not path]:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {missing[0]}")
    return paths


@contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()
