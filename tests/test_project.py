"""The shape of the project: its layers, and what reaches the wheel."""

import ast
import shutil
import subprocess
import sys
import zipfile

import pytest

from swaywatch.daemon.config.loading import OPTIONS, flag
from tests.support.data import ROOT

LAYERS = ["consumers", "state", "selection", "daemon"]


def imports_of(layer):
    for path in (ROOT / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_each_layer_imports_only_from_those_before_it(layer):
    used = {name.split(".")[1] for name in imports_of(layer) if name.startswith("swaywatch.")}
    assert used <= set(LAYERS[: LAYERS.index(layer) + 1])
    assert used


def test_the_wheel_holds_every_module(tmp_path):
    source = tmp_path / "source"
    for layer in LAYERS:
        shutil.copytree(ROOT / layer, source / layer, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    expected = {
        f"swaywatch/{path.relative_to(source)}" for path in source.glob("*/**/*") if path.is_file()
    }
    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        tmp_path,
        source,
    ]
    subprocess.run(build, check=True, capture_output=True, cwd=tmp_path)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if name.startswith("swaywatch/")} == expected


def test_the_manual_lists_every_option():
    manual = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    assert [name for name in OPTIONS if f"`{flag(name)}" not in manual] == ["campaign"]
    assert "[[campaign]]" in manual
