"""Runs every Python example in the docs, and the shell examples marked `<!-- tested -->`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(opening):
    pattern = re.compile(rf"^{opening}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    found = {page.name: pattern.findall(page.read_text(encoding="utf-8")) for page in PAGES}
    return [pytest.param("\n".join(blocks), id=name) for name, blocks in found.items() if blocks]


@pytest.fixture
def run(tmp_path, lhbn_run):
    """Runs a command in a folder that has the files which the examples name."""
    for name in ("fixtures", "training_config"):
        (tmp_path / name).symlink_to(ROOT / name)
    for name in ("gold.jsonl", "predicted.jsonl", "baseline.jsonl"):
        shutil.copy(ROOT / "fixtures/lhbn/sentences.jsonl", tmp_path / name)
    (tmp_path / "dev.conll").write_text("IL-2\tB-protein\tB-DNA\ngene\tO\tI-DNA\n")
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs/lhbn_genia_lstm").symlink_to(lhbn_run)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(*command):
        done = subprocess.run(
            command, cwd=tmp_path, env={**os.environ, "PATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        assert "Warning" not in done.stderr

    return run


@pytest.mark.parametrize("script", examples("<!-- tested -->\n```sh"))
def test_quick_commands(run, script):
    run("bash", "-euo", "pipefail", "-c", script)


@pytest.mark.parametrize("program", examples("```python"))
def test_python_examples(run, program):
    run(sys.executable, "-c", program)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
