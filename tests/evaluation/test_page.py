"""The report's page, in a real browser."""

import shutil

import numpy as np
import pytest
from toy import ratings, sentiment, topics

import fastsub as fs

pytestmark = pytest.mark.process

MARKUP = {
    "positive": "<script>document.title = 'run'</script>",
    "negative": '"><img src=missing.png onerror="document.title = \'run\'">',
    "neutral": "</td></table></svg><!-- &amp; مرحبا",
}
TAIL = " </style><b onclick='x'>Bold</b>  &lt;3 <iframe src=missing.html>"


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs the test-all extra")
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium, beside the test-all extra")
    with api.sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program)
        yield launched
        launched.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report with the page's own policy off, so that only the escaping protects it."""
    context = browser.new_context(bypass_csp=True, offline=True)
    page, requests, errors = context.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)
    url = (tmp_path / "report.html").as_uri()

    def show(report, **options):
        report.save_html(tmp_path / "report.html", **options)
        page.goto(url)
        return page

    yield show
    context.close()
    assert (requests, errors) == ([url], [])


def cells(page, section):
    texts = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.locator(f"#{section} tr").evaluate_all(texts)


@pytest.mark.parametrize("make", [sentiment, topics])
def test_markup_stays_text_and_every_part_shows(show, make):
    texts, labels = make(150)
    labels = [MARKUP[own] if make is sentiment else [MARKUP[x] for x in own] for own in labels]
    texts = [text + TAIL for text in texts]
    model = fs.TextClassifier(random_state=0).fit(texts, labels)
    labels[::3] = labels[1::3]
    report = fs.evaluation.classifier_report(model, texts, labels)
    page = show(report, heading=TAIL)

    assert page.locator("h1").text_content() == TAIL
    assert page.locator("script, img, iframe, [onclick], [onerror]").count() == 0
    assert [[label, f1, *rest] for label, f1, _, *rest, _ in cells(page, "classes")[1:]] == [
        [
            row["label"],
            *(f"{row[name]:.3f}" for name in ("f1", "precision", "recall")),
            str(row["support"]),
        ]
        for row in sorted(report.classes, key=lambda row: (row["f1"], -row["support"]))
    ]
    low, high = map(float, page.locator("#scores dd").nth(3).inner_text().split(" to "))
    assert (low, high) == pytest.approx(report.intervals["accuracy"], abs=0.006)
    last = list(map(float, cells(page, "thresholds")[-1]))
    assert last == pytest.approx(list(report.thresholds[-1].values()), abs=1e-3)
    assert cells(page, "confusions")[1:] == [
        list(map(str, row.values())) for row in report.confusions
    ]
    header, *rows = cells(page, "matrix")
    names = [row[0] for row in rows]
    assert (header, names) == (["", "", "1", "2", "3"], sorted(MARKUP.values()))
    for row in report.confusions:
        assert rows[names.index(row["true"])][2 + names.index(row["predicted"])] == str(
            row["count"]
        )
    for name in ("calibration", "coverage"):
        assert page.locator(f"#{name} circle").count() == len(getattr(report, name))
        assert page.locator(f"#{name} svg").bounding_box()["height"] > 200
    shown = page.locator("#mistakes .text").all_text_contents()
    assert shown == [mistake["text"] for mistake in report.mistakes]
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")


def test_tokens_are_coloured_by_explain(show, classifier):
    text = "Positive1 positive2 negative1 positive3"
    page = show(fs.evaluation.classifier_report(classifier, [text], ["negative"]))
    pushes = [values["positive"] - values["negative"] for _, values in classifier.explain(text)]
    spans = page.locator("#mistakes .text span").all()
    assert [span.get_attribute("title") for span in spans] == list(map("{:+.2f}".format, pushes))
    colours = [span.evaluate("span => getComputedStyle(span).backgroundColor") for span in spans]
    assert [colour.startswith("rgba(214,") for colour in colours] == [True, True, False, True]


def test_many_classes_a_long_text_and_half_a_surrogate(show):
    texts, labels = [chr(0x4E00 + i % 120) for i in range(360)], [i % 120 for i in range(360)]
    model = fs.TextClassifier(random_state=0).fit(texts, labels)
    page = show(
        fs.evaluation.classifier_report(model, ["a \ud83d " + "一 " * 2500, ["一", ""]], [7, 8])
    )
    assert "left out: 117" in page.locator("#classes").text_content()
    assert "more tokens" in page.locator("#mistakes").text_content()


def test_many_long_labels_are_whole_and_the_worst_come_first(show):
    names = [f"{'balance_not_updated_' * 4}{k}" for k in range(60)]
    texts = [chr(0x4E00 + k) for k in range(60)] * 3
    model = fs.TextClassifier(random_state=0).fit(texts, names * 3)
    page = show(fs.evaluation.classifier_report(model, texts, [*names[:-1], names[40]] * 3))
    assert [row[0] for row in cells(page, "classes")[1:3]] == [names[59], names[40]]
    assert page.locator("#classes tbody tr").count() == 60
    assert page.locator("#classes tbody tr:visible").count() == 15
    assert [row[0] for row in cells(page, "matrix")[1:3]] == [names[40], names[59]]
    assert page.locator("#matrix tbody tr").count() == 20
    is_cut = "parts => parts.some(part => part.scrollWidth > part.clientWidth)"
    assert not page.locator(".scrolls, .label").evaluate_all(is_cut)


def test_a_comparison_quotes_what_changed_as_text(show):
    texts, labels = sentiment(90)
    texts, labels = [text + TAIL for text in texts], [MARKUP[label] for label in labels]
    old = fs.TextClassifier(random_state=0).fit(texts, labels[1:] + labels[:1])
    new = fs.TextClassifier(random_state=0).fit(texts, labels)
    page = show(comparison := fs.evaluation.compare(old, new, texts, labels))
    assert page.locator("script, img, iframe, [onclick], [onerror]").count() == 0
    assert page.locator("#verdict").text_content().startswith("The new model is better")
    mended = [row["text"] for row in comparison.rows if row["change"] == "mended"]
    assert page.locator("#mended .text").all_text_contents() == mended[:20]
    assert sorted(row[0] for row in cells(page, "classes")[1:]) == sorted(MARKUP.values())


def test_no_mistakes(show, classifier):
    page = show(fs.evaluation.classifier_report(classifier, ["positive1"], ["positive"]))
    assert page.locator("#mistakes").inner_text().endswith("None.")
    assert cells(page, "matrix") == [["", "positive"], ["positive", "1"]]


def centres(page, dots):
    places = "dots => dots.map(dot => [dot.cx.baseVal.value, dot.cy.baseVal.value])"
    return np.array(page.locator(dots).evaluate_all(places)).T


def test_a_regressors_page_has_a_dot_a_text_and_its_misses_stay_text(show, regressor):
    texts, true = ratings(50, seed=1)
    texts = [text + TAIL for text in texts]
    report = fs.evaluation.regressor_report(regressor, texts, true)
    page = show(report)
    assert page.title().startswith("Regressor of scores from")
    assert page.locator("script, img, iframe, [onclick], [onerror]").count() == 0
    across, down = centres(page, "#scatter .texts circle")
    assert np.corrcoef(np.sort(across), np.sort(regressor.predict(texts)))[0, 1] > 0.9999
    assert np.corrcoef(across, -down)[0, 1] == pytest.approx(report.scores["pearson"], abs=1e-3)
    shown = page.locator("#mistakes .text").all_text_contents()
    assert shown == [mistake["text"] for mistake in report.mistakes]
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")


def test_many_stars_and_an_outlier_make_a_small_readable_plot(show, regressor, tmp_path):
    texts, true = ratings(500, seed=1)
    stars = np.append(np.tile(true.round(), 100), 1e6)
    page = show(fs.evaluation.regressor_report(regressor, [*texts * 100, "a"], stars))
    assert (tmp_path / "report.html").stat().st_size < 200_000
    across, down = centres(page, "#scatter .texts circle")
    assert min(np.ptp(across), np.ptp(down)) > 150
    assert len(set(down)) > 200
    assert centres(page, "#scatter .worst circle")[1].min() < down.min()
