import os
import shutil
import time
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
        page.patience = time.monotonic() + 120
        return page

    yield visit
    page.close()
    assert events == []


def go(page, address):
    page.evaluate("address => { location.hash = address }", address)
    page.wait_for_selector(f'section[id="{address.partition("?")[0]}"]:visible')


def shown(page, table):
    return page.locator(f"{table} tbody tr:visible a.method").all_inner_texts()


def overflow(page):
    page.locator("main details").evaluate_all("all => all.forEach(one => one.open = true)")
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")


def addresses(page):
    return page.locator("main > section").evaluate_all("all => all.map(one => one.id)")


def drawn(page, figure, names):
    """Wait until a chart has a trace for just these methods, and return their colours."""
    figure.scroll_into_view_if_needed()
    plot = figure.locator(".plot").element_handle()
    has_them = "([plot, names]) => String(plot.data?.map(t => t.name).sort()) === String(names)"
    while not page.evaluate(has_them, [plot, sorted(names)]):
        page.wait_for_timeout(50)
        assert time.monotonic() < page.patience, plot.evaluate("p => p.data?.map(t => t.name)")
    return dict(plot.evaluate("plot => plot.data.map(t => [t.name, t.marker.color])"))


def test_every_view_of_a_full_store_on_a_phone_with_hostile_names(made, visit):
    made.register()
    page = visit(made.store, width=390)
    views = addresses(page)
    assert {"overall", "comparisons", "curves", "estimators", "failures", "data"} <= set(views)
    text = ""
    for address in views:
        go(page, address)
        assert overflow(page) <= 0, address
        text += page.inner_text("main")
    for hostile in (*made.names[:2], made.unit, made.error):
        assert printable(hostile) in text
    assert "\u202e" not in text and page.locator("img").count() == 0
    links = page.locator('a[href^="#"]').evaluate_all("all => all.map(a => a.hash.slice(1))")
    assert set(links) == set(views)

    go(page, next(address for address in views if address.startswith("unit/%5B")))
    for figure in page.locator("figure:visible").all():
        figure.scroll_into_view_if_needed()
        figure.locator(".main-svg").first.wait_for()
    assert page.locator(".plot a[href], .plot img").count() == 0
    assert page.locator(".small figure:visible").count() >= 1


def test_the_page_has_the_scores_of_the_leaderboard(made, visit):
    page, board = visit(made.store), polygon.leaderboard(made.store, units="model-b")
    go(page, "unit/model-b")
    cells = page.locator('td[data-label="Score"]:visible').all_inner_texts()
    assert [text.strip().removesuffix("failed").strip() for text in cells] == [
        f"{line[2]} {line[3]}".strip() for line in board.text_tables()[0].cells
    ]
    assert "The share of labels that are flipped" in page.inner_text("main")
    go(page, "data")
    with page.expect_download() as download:
        page.click("text=scores.csv")
    saved = Path(download.value.path()).read_text().splitlines()
    assert sorted(saved) == sorted(polygon.leaderboard(made.store).format("csv").splitlines())


def test_sorting_and_selecting_among_sixty_methods(crowd, visit):
    page, names, late = visit(crowd, width=390), [f"m{i}" for i in range(60)], "late" * 40
    first_screen = page.locator("#conclusions .lead").first
    assert "m0 is the safest of the 61 methods" in first_screen.inner_text()
    assert first_screen.bounding_box()["y"] < 400
    assert "Unfinished: 1 score" in page.inner_text("main")
    go(page, "overall")
    page.click(".heat th.unit button")
    assert shown(page, ".heat") == [*names, late]
    page.click(".heat th.unit button")
    assert shown(page, ".heat") == [*names[::-1], late]
    page.click(".heat th button")
    assert shown(page, ".heat") == [late, *names]

    page.fill("#method-filter", "M49, m3")
    assert shown(page, ".heat") == ["m3", "m49"]
    page.click(".heat th.unit a")
    page.wait_for_selector(".ranking:visible")
    assert shown(page, ".ranking") == ["m3", "m49"]
    profile = page.locator("figure:visible").first
    colours = drawn(page, profile, ["m3", "m49"])
    page.reload()
    assert shown(page, ".ranking") == ["m3", "m49"]
    page.fill("#method-filter", "")
    assert drawn(page, profile, names[:8])["m3"] == colours["m3"]
    assert shown(page, ".ranking") == names[:12]
    page.click(".more")
    assert shown(page, ".ranking") == [*names, late]
    page.go_back()
    page.wait_for_selector(".heat:visible")


def test_methods_with_units_missing_sort_by_their_worst_gap_too(store_of, visit):
    scores = [
        {"method": name, "score": score, "lower": score - 0.01, "upper": score + 0.01}
        for name, score in (("a", 0.1), ("b", 0.4), ("c", 0.2), ("d", 0.3))
    ]
    page = visit(store_of(*scores, scores[0] | {"unit": "other", "unit_name": "other"}))
    go(page, "overall")
    page.click(".heat th.number button")
    page.click(".heat th.number button")
    assert shown(page, ".heat") == ["b", "d", "c", "a"]


def test_the_keyboard_reaches_a_unit_and_its_view(made, visit):
    page = visit(made.store)
    go(page, "overall?unit=model-")
    assert page.locator(".heat th.unit:visible").all_inner_texts()[0].strip() == "model-b"
    for _ in range(3):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_selector('section[id="unit/model-b"]:visible')
    assert page.evaluate("document.activeElement.textContent") == "model-b"


def test_a_chosen_method_keeps_its_rank_and_gap(crowd, visit):
    page = visit(crowd, methods="m7")
    go(page, "method/m7")
    assert page.inner_text('[data-label="Rank"]:visible') == "8 of 61"
    assert page.inner_text('[data-label="Gap"]:visible') == "0.070"
    assert "dominated by 7 not shown" in page.inner_text("main")


def test_all_versions_stand_apart(store_of, visit):
    store = store_of({"method_version": "a"}, {"method_version": "b"})
    page = visit(store, version="all")
    assert "fisher (a) and fisher (b) tie as the safest" in page.inner_text("main")
    go(page, "overall")
    assert shown(page, ".heat") == ["fisher (a)", "fisher (b)"]


def test_the_command_needs_no_replicates_and_takes_filters(made):
    shutil.copytree(made.store, "store")
    for path in Path("store/replicates").iterdir():
        path.write_text("damaged")
    done = polygon_cli("report", "--store", "store", "--unit", "model-b", "--unit", "linear-dense")
    page = Path(done.stdout.strip()).read_text()
    assert page.count('id="unit/') == 2 and 'id="estimators"' in page and 'id="curves"' not in page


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
