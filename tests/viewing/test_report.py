"""The page in headless Chromium, and the table as a spreadsheet would read it."""

import csv
import os
import re

import pytest
from msgspec.structs import replace
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

import hoirefine
from hoirefine.errors import ConfigError
from hoirefine.stages import report as reporting
from hoirefine.store.decisions import decide
from hoirefine.viewing import palette

FLAGS = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
# The pixels of each picture that have a colour, in any shade.
COUNT = """const [r, g, b] = arguments[0];
return [...document.querySelectorAll("canvas")].map((canvas) => {
  const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  let count = 0;
  for (let at = 0; at < pixels.length; at += 4)
    count += Math.hypot(pixels[at + 1] / pixels[at] - g / r, pixels[at + 2] / pixels[at] - b / r) < 0.025;
  return count;
});"""


class Page:
    def __init__(self, browser, path):
        self.browser = browser
        browser.get(path.as_uri())

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
        return self.browser.execute_script(script, selector)

    def click(self, selector):
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element := self.one(selector))
        element.click()

    def pixels(self, colour):
        return self.browser.execute_script(COUNT, palette.rgb(colour)[0].tolist())

    @property
    def clips(self):
        return self.texts("tbody td:first-child")


@pytest.fixture(scope="module")
def browser(program):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in (*FLAGS.split(), "--window-size=1400,1100", *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def page(browser, curated, tmp_path):
    yield lambda **options: Page(browser, hoirefine.report(tmp_path / "r.html", **options).page)
    assert [line for line in browser.get_log("browser") if line["level"] == "SEVERE"] == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["clip"]: row for row in csv.DictReader(file)}


def test_the_overview_counts_and_the_table_sorts_and_filters(page):
    shown, summary = page(), hoirefine.filter()
    assert shown.texts("#totals b")[:4] == ["5", "2", "2", "1"]
    assert sorted(shown.texts("#by-cause .tally")) == sorted(f"{cause}{n}" for cause, n in summary.causes.items())
    assert "ann1 of 2" in shown.texts("#by-subject .tally") and "@tin1 of 1" in shown.texts("#by-object .tally")
    means = [f"{100 * figures['e_h']:.1f}" for figures in (summary.before, summary.after)]
    assert len(shown.texts("#figures b")) == 6 and shown.texts("#figures b")[4] == "{} → {} cm".format(*means)
    assert shown.texts("#lineage h3") == ["raw@1", "contacts@1", "refined@1", "filtered@1"]
    assert all(fact in shown.texts("#lineage .card")[2] for fact in ("seed7", "effortnone", "mujoco"))

    shown.click("[data-column=e_o_after_cm]")
    assert shown.clips[0] == "b_lift" and shown.clips[3:] == ["d_raw", "e_cut"]
    shown.click("[data-column=e_o_after_cm]")
    assert shown.clips[2:] == ["b_lift", "d_raw", "e_cut"]
    shown.click("#by-subject [title=ann]")
    assert shown.clips == ["a_rest", "b_lift"] and shown.texts("#totals b")[0] == "2"
    Select(shown.one("#verdict")).select_by_visible_text("kept")
    assert shown.clips == ["a_rest"]
    shown.click("#chips button")
    shown.one("#search").send_keys("ZOË tin")
    assert shown.clips == ["c_table"]


def test_a_clip_has_its_timeline_curves_and_picture(page):
    shown, fault = page(), hoirefine.filter().faults["test/b_lift"]
    shown.click("tbody tr:nth-child(2)")
    assert fault.message in shown.one("#message").text and len(shown.texts("#timeline polyline")) == 2
    assert fault.frames[0] <= int(re.search(r"\d+", shown.one("#frame").text)[0]) <= fault.frames[1]
    assert len(shown.texts(f"#timeline [data-mark='{palette.Mark.MISSED}']")) >= 6
    missed = palette.MARK_COLOURS[palette.Mark.MISSED]
    assert min(shown.pixels(missed)) > 100 and min(boxes := shown.pixels(palette.OBJECT)) > 2000
    ActionChains(shown.browser, 0).drag_and_drop_by_offset(shown.one("canvas"), 80, 20).perform()
    assert shown.pixels(palette.OBJECT) != boxes
    ActionChains(shown.browser, 0).move_to_element_with_offset(shown.one("#timeline"), -360, 0).perform()
    assert shown.pixels(missed) == [0, 0]
    for name, pictures in (("c_table", 2), ("d_raw", 1), ("e_cut", 0)):
        ActionChains(shown.browser).send_keys(Keys.RIGHT).perform()
        assert shown.one("#name").text == name
        assert [count > 2000 for count in shown.pixels(palette.OBJECT)] == [True] * pictures


def test_captions_and_names_stay_text(page, tmp_path):
    shown, caption = page(), hoirefine.load("c_table").capture.caption
    assert {caption, "<b>crate</b>, @tin"} <= set(shown.texts("tbody td"))
    shown.click("tbody tr:nth-child(3)")
    assert shown.texts("#facts-line")[0].endswith(caption)
    assert shown.texts("img, td b") == [] and shown.browser.title == "hoirefine report"
    row = table(tmp_path / "r.csv")["c_table"]
    assert (row["caption"], row["subject"], row["objects"]) == (f"'{caption}", "'-bob", "<b>crate</b>; @tin")


def test_many_clips_come_in_pages_and_workers_give_the_same_bytes(page, curated, tmp_path, monkeypatch):
    rest = curated.artifact(hoirefine.filter().artifact).entries["test/a_rest"]
    curated.publish("filtered", [replace(rest, name=f"clip_{number}") for number in range(120)])
    shown = page(from_="filtered", jobs=1)
    shown.click("#later")
    assert shown.clips == [f"clip_{number}" for number in range(50, 100)]
    monkeypatch.setattr(reporting, "WORTH_A_WORKER", 0)
    again = hoirefine.report(tmp_path / "again.html", from_="filtered", jobs=2)
    assert again.page.read_bytes() == (tmp_path / "r.html").read_bytes()


def test_the_table_has_every_clip_with_its_figures_and_decision(curated, command, tmp_path):
    entries = curated.artifact("refined").entries
    decide(curated, "test/b_lift", entries["test/b_lift"].attempts[0].rollout, True)
    curated.files.path(entries["test/d_raw"].capture).write_bytes(b"")
    assert "damaged file" in command("report", tmp_path / "r.html").stdout
    rows = table(tmp_path / "r.csv")
    assert [row["verdict"] for row in rows.values()] == [
        *("kept", "failed, kept by hand", "kept", "not refined yet", "rejected")
    ]
    assert float(rows["b_lift"]["floor_gap_before_cm"]) == pytest.approx(5, abs=0.5)
    assert (rows["b_lift"]["decision"], rows["d_raw"]["approximate_body"]) == ("keep", "yes")
    assert hoirefine.report(tmp_path / "r.html", from_="refined", clips="[ab]*").kept == 1
    assert hoirefine.report(tmp_path / "r.html", from_="raw").kept == 0


def test_it_overwrites_no_table_but_its_own(curated, tmp_path):
    (tmp_path / "masses.csv").write_text("object,mass_kg\n")
    for name, message in (("masses.html", "would replace"), ("r.pdf", r"ends in \.html")):
        with pytest.raises(ConfigError, match=message):
            hoirefine.report(tmp_path / name)
    assert (tmp_path / "masses.csv").read_text() == "object,mass_kg\n"
