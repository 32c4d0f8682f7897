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


def imports_in(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def imports_of(layer):
    for path, tree in modules():
        if path.startswith(layer):
            yield from imports_in(tree)


@pytest.mark.parametrize("layer", LAYERS)
def test_each_layer_imports_only_from_those_before_it(layer):
    used = {name.split(".")[1] for name in imports_of(layer) if name.startswith("swaywatch.")}
    assert used <= set(LAYERS[: LAYERS.index(layer) + 1])
    assert used


def modules():
    for layer in LAYERS:
        for path in (ROOT / layer).rglob("*.py"):
            yield str(path.relative_to(ROOT)), ast.parse(path.read_text(encoding="utf-8"))


def importers_of(prefix):
    return {
        path for path, tree in modules() for name in imports_in(tree) if name.startswith(prefix)
    }


def test_only_its_own_folder_and_enrichment_know_the_kafka_client():
    folders = {path.rpartition("/")[0] for path in importers_of("kafka")}
    assert folders == {"consumers/log/kafka", "daemon/delivery/enrichment"}


def test_only_the_commands_see_all_settings():
    folders = {path.rpartition("/")[0] for path in importers_of("swaywatch.daemon.config.settings")}
    assert folders == {"daemon/commands", "daemon/config"}


def test_every_public_class_and_function_has_a_docstring():
    def undocumented(parent):
        for node in parent.body:
            if isinstance(node, ast.ClassDef | ast.FunctionDef) and not node.name.startswith("_"):
                if not ast.get_docstring(node):
                    yield node.name
                if isinstance(node, ast.ClassDef):
                    yield from undocumented(node)

    assert [(path, name) for path, tree in modules() for name in undocumented(tree)] == []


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
