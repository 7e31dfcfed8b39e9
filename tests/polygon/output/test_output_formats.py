import csv
import io
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser
from math import inf
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import polygon
from polygon.output.latex import to_latex
from polygon.output.results import Leaderboard, Results
from polygon.output.text_table import TextTable, printable

TABLE_TAGS = {"table", "caption", "thead", "tbody", "tr", "th", "td"}


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_json_csv_and_arrow_hold_the_same_rows(made):
    for results in made.results.values():
        header, *lines = csv.reader(io.StringIO(results.format("csv")))
        rows, table = json.loads(results.format("json")), results.to_arrow()
        assert header == list(rows[0]) == table.column_names == list(results.columns)
        assert len(lines) == len(rows) == len(table) == len(results)


def test_the_terminal_gets_no_control_character(made):
    for results in made.results.values():
        assert repr(results).replace("\n", "").isprintable()
    assert printable(made.error) in repr(made.results["run"])


def test_html_and_markdown_show_names_as_text(made):
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for name, results in made.results.items():
        for page in map(
            Parsed, (results._repr_html_(), markdown.render(results.format("markdown")))
        ):
            assert page.tags <= TABLE_TAGS | {"span", "pre", "p", "strong"}
            if name in ("run", "overall", "assess", "sql"):
                assert all(printable(method) in page.text for method in made.names)


@pytest.mark.parametrize("text", ["=1+1", " +1", "-1", "@a", "\t=1", "\r=1", "a;=1", 'a;"=1'])
@pytest.mark.parametrize("delimiter", ",;")
def test_no_cell_of_a_spreadsheet_is_a_formula(text, delimiter):
    written = Results([{"x": 0, text: text, "nested": {text: text}}]).format("csv")
    cells = [
        cell for line in csv.reader(io.StringIO(written), delimiter=delimiter) for cell in line
    ]
    assert not any(cell.strip().startswith(tuple("=+-@")) for cell in cells)


def test_negative_numbers_stay_numbers_in_csv():
    assert Results([{"x": -0.5}]).format("csv") == "x\n-0.5"


def test_the_terminal_aligns_wide_characters_and_keeps_text_that_looks_like_a_number():
    rows = [{"name": "漢字", "code": "007", "n": 5}, {"name": "\x01", "code": "1e3x", "n": 1200}]
    assert Results(rows).format().splitlines() == [
        "name  code      n",
        "----  ----  -----",
        "漢字  007       5",
        r"\x01  1e3x  1,200",
    ]


def test_a_profile_names_an_unbounded_score_once(store_of):
    tail = {"heavy": True, "params": {}, "replicates": 8}
    store = store_of({"status": "imprecise", "upper": inf, "details": {"tail": tail}})
    profile = polygon.profile(store, unit="model-b")
    assert len(profile) == len(profile.rows) > 1
    assert "".join(profile.remarks()).count("fisher on model-b") == 1


def test_an_empty_result_says_so():
    empty = Leaderboard([])
    assert repr(empty) == empty.format("markdown") == empty._repr_html_() == "No results."
    assert (empty.format("latex"), empty.format("json")) == ("% No results.", "[]")
    assert empty.format("csv").split(",") == empty.to_arrow().column_names


def test_latex_has_ties_settings_and_seed(store_of):
    store = store_of(
        {"method": "a_1", "score": -0.1012, "lower": -0.1111, "upper": -0.0912, "seed": 7},
        {"method": "b", "score": -0.1, "lower": -0.11, "upper": -0.09, "seed": 7},
    )
    latex = polygon.leaderboard(store).format("latex")
    assert r"1= & a\_1 & $-$0.101 & [$-$0.112, $-$0.091] &" in latex
    assert re.search(r"\\caption\{model-b .*dim=2.*Seed 7\.\}", latex)


def test_latex_splits_a_large_table_and_loses_no_cell():
    cells = [[f"r{row}", *(f"{row}.{column:03}" for column in range(30))] for row in range(120)]
    latex = to_latex(TextTable("big", ["name", *map(str, range(30))], cells))
    assert sorted(re.findall(r"\d+\.\d{3}", latex)) == sorted(c for line in cells for c in line[1:])
    assert max(line.count("&") for line in latex.splitlines()) < 10


def test_latex_holds_no_command_of_the_user(made):
    latex = made.results["run"].format("latex")
    assert r"\oops" not in latex and r"\$\textbackslash{}oops\{\$" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_with_no_package(made):
    body = "\n\\clearpage\n".join(results.format("latex") for results in made.results.values())
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True, input=b""
    )
    assert done.returncode == 0, done.stdout[-800:]
    assert b"Float too large" not in done.stdout


def test_versions_of_one_method_are_labelled(store_of):
    store = store_of({"method_version": "old"}, {"method_version": "new"})
    for results in (
        polygon.leaderboard(store, version="all"),
        polygon.profile(store, unit="model-b", version="all"),
    ):
        assert "fisher (old)" in repr(results) and "fisher (new)" in repr(results)
