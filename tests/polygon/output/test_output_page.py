import os
import shutil
from pathlib import Path

import pytest
from command_line import polygon_cli

import polygon
from polygon.output.text_table import printable
from polygon.results_store.store import Store

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium") and not os.environ.get("CI"):
        pytest.skip("needs chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def visit(browser):
    """Open a report, which must ask for nothing and raise no dialog, error or warning."""
    page, events = browser.new_page(offline=True), []
    page.on("request", lambda request: request.is_navigation_request() or events.append(request))
    page.on("dialog", lambda dialog: (events.append(dialog), dialog.dismiss()))
    for event in ("pageerror", "console"):
        page.on(event, lambda message: events.append(message))

    def visit(store, width=1280, **options):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(polygon.report(store, **options).resolve().as_uri())
        return page

    yield visit
    page.close()
    assert events == []


def shown(page, table):
    return page.locator(f"{table} tbody tr:visible").evaluate_all(
        "r => r.map(x => x.dataset.method)"
    )


def overflow(page):
    page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")


def test_a_full_store_on_a_phone_with_hostile_names(made, visit):
    made.register()
    page = visit(made.store, width=390)
    assert page.locator("h2").all_inner_texts() == [
        *("Overall", "Units", "Learning curves", "Score against time", "Comparisons"),
        *("Estimates of risk", "Failures", "Provenance"),
    ]
    assert overflow(page) <= 0
    text = page.inner_text("body")
    for hostile in (*made.names[:2], made.unit, made.error):
        assert printable(hostile) in text
    assert "\u202e" not in text and page.locator("script").count() == 1
    images = page.locator("img").evaluate_all("all => all.map(i => [i.alt, i.naturalWidth])")
    assert all(width > 0 for _, width in images)
    assert sum("The worst of" in alt for alt, _ in images) == 2


def test_the_page_has_the_scores_of_the_leaderboard(made, visit):
    page, board = visit(made.store), polygon.leaderboard(made.store, units="model-b")
    cells = page.locator('article[data-unit="model-b"] td.number').all_inner_texts()
    assert [text.strip() for text in cells] == [
        f"{line[2]} {line[3]}".strip() for line in board.text_tables()[0].cells
    ]


def test_sorting_filtering_and_unfolding_fifty_methods(crowd, visit):
    page, names, late = visit(crowd, width=390), [f"m{i}" for i in range(50)], "late" * 40
    assert overflow(page) <= 0 and "Unfinished: 1 score" in page.inner_text("header")
    page.click(".heat th.unit button")
    assert shown(page, ".heat") == [*names, late]
    page.click(".heat th.unit button")
    assert shown(page, ".heat") == [*names[::-1], late]
    page.click(".heat th button")
    assert shown(page, ".heat") == [late, *names]
    assert shown(page, ".ranking") == names[:12]
    page.fill("#method-filter", "M49 m37")
    assert shown(page, ".heat") == shown(page, ".ranking") == ["m37", "m49"]
    page.fill("#method-filter", "")
    page.click(".more")
    assert shown(page, ".ranking") == [*names, late]


def test_filtering_units(made, visit):
    page = visit(made.store)
    page.fill("#unit-filter", "model-")
    assert page.locator("article:visible h3").all_inner_texts() == ["model-b"]
    assert page.locator(".heat th.unit:visible").all_inner_texts() == ["model-b"]


def test_a_chosen_method_keeps_its_rank_and_gap(crowd, visit):
    page = visit(crowd, methods="m7")
    assert shown(page, ".ranking") == shown(page, ".heat") == ["m7"]
    assert (page.inner_text(".ranking td"), page.inner_text(".gap")) == ("8", "0.070")


def test_all_versions_stand_apart(store_of, visit):
    store = store_of({"method_version": "a"}, {"method_version": "b"})
    assert shown(visit(store, version="all"), ".heat") == ["fisher (a)", "fisher (b)"]


def test_the_command_needs_no_replicates_and_takes_filters(made):
    shutil.copytree(made.store, "store")
    for path in Path("store/replicates").iterdir():
        path.write_text("damaged")
    done = polygon_cli("report", "--store", "store", "--unit", "model-b", "--unit", "linear-dense")
    page = Path(done.stdout.strip()).read_text()
    assert page.count("<article") == 2 and 'id="estimators"' in page and 'id="curves"' not in page


def test_a_run_of_another_study_and_an_empty_store(made):
    run = made.results["compare"].records[0].run
    page = polygon.report(made.store, run=run).read_text()
    assert 'id="comparisons"' in page and "no scores to show" in page
    assert "no scores to show" in polygon.report(Store("new", create=True).url).read_text()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"units": "modle-b"}, "did you mean"),
        ({"methods": "nobody"}, "unknown stored method"),
        ({"run": "never"}, "no scores of run"),
        ({"kind": "ranking"}, "unknown kind"),
        ({"tolerance": -1}, "tolerance"),
        ({"output": "nowhere/page.html"}, "folder"),
        ({"output": "x" * 300 + ".html", "units": "linear-dense"}, "cannot write"),
        ({"output": "page.pdf"}, "end page.pdf in .html"),
    ],
)
def test_bad_input(made, options, words):
    with pytest.raises(polygon.InputError, match=words):
        polygon.report(made.store, **options)
