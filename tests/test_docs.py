"""Runs every Python example in the docs, and the shell examples marked `<!-- tested -->`.

A `text` block right after an example is what it prints. There, `...` stands for anything.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))]
# Its examples start Ray or Spark. tests/serving/test_ray.py runs those for Ray.
NEEDS_A_CLUSTER = ROOT / "docs/guides/clusters.md"
SEPARATOR = "END_OF_EXAMPLE"


def examples(opening):
    """Each page's examples, as pairs of code and output."""
    block = r"\n((?:(?!```).*\n)*)```\n"
    pattern = re.compile(rf"^{opening}{block}(?:\n```text{block})?", re.MULTILINE)
    pages = [page for page in PAGES if page != NEEDS_A_CLUSTER]
    found = {
        page.relative_to(ROOT).as_posix(): pattern.findall(page.read_text(encoding="utf-8"))
        for page in pages
    }
    return [pytest.param(blocks, id=name) for name, blocks in found.items() if blocks]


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
        return done.stdout

    return run


def check_outputs(blocks, printed):
    for (code, shown), output in zip(blocks, printed.split(SEPARATOR), strict=True):
        if shown:
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(shown, output, flags), output
        elif "print(" in code:
            assert output.strip(), code


@pytest.mark.slow
@pytest.mark.parametrize("blocks", examples("<!-- tested -->\n```sh"))
def test_quick_commands(run, blocks):
    script = f"echo {SEPARATOR}\n".join(code for code, _ in blocks)
    check_outputs(blocks, run("bash", "-euo", "pipefail", "-c", script))


@pytest.mark.slow
@pytest.mark.parametrize("blocks", examples("```python"))
def test_python_examples(run, blocks):
    program = f"print({SEPARATOR!r})\n".join(code for code, _ in blocks)
    check_outputs(blocks, run(sys.executable, "-c", program))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
