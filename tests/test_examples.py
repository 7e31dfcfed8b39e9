"""The examples, and the code in the README and the manual, run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from command_line import POLYGON, polygon_cli
from nbclient import NotebookClient

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]


def run(*command):
    path = f"{Path(POLYGON).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("name", "shown"),
    [("new_method", "best on twonorm"), ("new_unit", "saturation"), ("cluster_run", "model-a")],
)
def test_example(name, shown):
    assert shown in run(sys.executable, ROOT / "examples" / f"{name}.py")


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_the_study_is_short_and_writes_its_table_and_heat_map():
    source = (ROOT / "examples" / "study.py").read_text()
    assert len(source.splitlines()) < 60
    shutil.copy(ROOT / "examples" / "lda.R", ".")
    Path("study.py").write_text(source.replace("replicates=100", "replicates=4"))
    printed = run(sys.executable, "study.py")
    assert printed.count("lightgbm") == 2 and "failed" not in printed
    assert Path("auc.tex").read_text().count("\\\\") == 11
    assert Path("calibration.pdf").read_bytes().startswith(b"%PDF")


def test_the_examples_pass_the_check():
    for name in ("new_method", "new_unit"):
        assert "ok" in polygon_cli("check", ROOT / "examples" / f"{name}.py").stdout


def test_the_notebook_shows_tables_and_a_picture():
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300).execute()
    shown = [o.get("data", {}) for cell in notebook.cells for o in cell.get("outputs", [])]
    assert sum("<table" in data.get("text/html", "") for data in shown) == 2
    assert sum("image/png" in data for data in shown) == 1


def snippets(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def test_the_readmes_three_jobs():
    output = ""
    for language, code in snippets(ROOT / "README.md"):
        if named := re.match(r"# (\w+\.py)\n", code):
            Path(named[1]).write_text(code)
        elif language == "python":
            output += run(sys.executable, "-c", code)
        elif code.startswith("polygon "):
            output += run("sh", "-ec", code)
    assert output.count("nearest-mean") >= 3 and Path("report.html").stat().st_size > 10_000


@pytest.mark.parametrize("page", ["methods", "units", "simulators", "losses", "estimators"])
def test_what_the_manual_registers_is_accepted(page):
    code = [
        code for language, code in snippets(ROOT / "docs" / f"{page}.md") if language == "python"
    ]
    listed = "print(len(polygon.registered()) - before)"
    start = "import polygon; before = len(polygon.registered())"
    assert int(run(sys.executable, "-c", "\n".join([start, *code, listed])).split()[-1]) > 0


def test_every_link_in_the_manual_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
