import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

FORMAT_1 = Path(__file__).parent / "data" / "format-1.json"
MARKUP = '<img src=x onerror="alert(1)">[bold]&amp; {style}</table>'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def styles(self, css_class):
        return [found["style"] for _, found in self.tags if css_class in found.get("class", "").split()]


def rows(shown):
    return [re.split(r" {2,}", line) for line in shown.out.splitlines() if line[:1].isdigit()]


def test_a_run_saved_in_format_1_is_still_read(envkit):
    (row,) = rows(envkit("bench", "compare", FORMAT_1))

    assert row == [
        "1",
        "AMD EPYC",
        "cpu, 2 threads",
        "2.13.0",
        "none",
        "2026-12-25",
        "1.30",
        "1.05 to 1.47",
        "1.00x",
        "1.30",
        "2.60 GB",
    ]


def test_ratios_are_of_medians_against_the_first_run_with_a_score(envkit, saved_run):
    files = [
        saved_run("broken.json", [900], failure="the loss was nan at step 9"),
        saved_run("laptop.json", [9, 10, 20], name="Laptop"),
        saved_run("server.json", [240, 250, 900], name="Server"),
        saved_run("twin.json", [10, 11, 12], name="Twin"),
    ]
    shown = envkit("bench", "compare", *files)

    assert [row[6:9] for row in rows(shown)] == [
        ["no score", "-", "-"],
        ["10.0", "9.00 to 20.0", "1.00x"],
        ["250", "240 to 900", "25.0x"],
        ["11.0", "10.0 to 12.0", "1.10x"],
    ]
    assert re.findall(r"Run (\d)'s spread overlaps", shown.out) == ["4"]
    assert "differ" not in shown.out


def test_other_settings_are_flagged_and_other_workloads_kept_apart(envkit, saved_run):
    files = [
        saved_run("a.json", [10, 10]),
        saved_run("b.json", [3, 3], workload="bert"),
        saved_run("c.json", [20, 20], settings={"batch_size": 64, "precision": "fp16"}),
    ]
    shown = envkit("bench", "compare", *files)

    assert [row[8] for row in rows(shown)] == ["1.00x", "2.00x*", "1.00x"]
    assert "differ from run 1's: precision fp16 (not fp32), batch size 64 (not 16)." in shown.out
    listed = envkit("bench", "compare", *files, "--json").json["runs"]
    assert [(Path(row["path"]).name, row["ratio"], row["baseline"]) for row in listed] == [
        ("a.json", 1, 1),
        ("c.json", 2, 1),
        ("b.json", 1, 3),
    ]
    assert listed[1]["differences"] == {"precision": ["fp16", "fp32"], "batch_size": [64, 16]}


def test_the_page_draws_medians_and_spreads_to_one_scale(envkit, saved_run):
    files = [saved_run("a.json", [8, 10, 16]), saved_run("b.json", [20, 32, 40], settings={"batch_size": 1})]
    envkit("bench", "compare", *files, "--html")

    page = Page(envkit.folder / "bench.html")
    assert page.styles("bar") == ["width:25.00%", "width:80.00%"]
    assert page.styles("differs") == ["width:80.00%"]
    assert page.styles("whisker") == ["left:20.00%;right:60.00%", "left:50.00%;right:0.00%"]


def test_markup_in_a_run_stays_text(envkit, saved_run):
    files = [
        saved_run("a.json", name=MARKUP, settings={"model": MARKUP}, notes=[MARKUP], workload=MARKUP),
        saved_run("b.json", name="two\nlines\x1b[31m", settings={MARKUP: MARKUP}, workload=MARKUP),
    ]
    shown = envkit("bench", "compare", *files, "--html", "pages/runs.html")

    assert [row[1] for row in rows(shown)] == [MARKUP, "two lines [31m"]
    page = Page(envkit.folder / "pages" / "runs.html")
    assert MARKUP in page.texts
    assert not {tag for tag, _ in page.tags} & {"img", "script", "link"}
    assert not {name for _, found in page.tags for name in found} & {"src", "href", "onerror"}


def test_a_folder_gives_its_runs_oldest_first_and_warns_of_other_files(envkit, saved_run):
    saved_run("runs/a.json", name="Later", started="2027-02-01T00:00:00.000+00:00")
    saved_run("runs/b.json", name="Earlier", started="2027-01-01T00:00:00.000+00:00")
    envkit.write("[]", "runs/other.json")
    shown = envkit("bench", "compare", "runs")

    assert [row[1] for row in rows(shown)] == ["Earlier", "Later"]
    assert "other.json is not a saved run" in shown.err


def test_the_page_is_never_written_over_a_run(envkit, saved_run):
    first, second = saved_run("a.json"), saved_run("b.json")
    before = first.read_bytes()

    assert "must end in .html" in envkit("bench", "compare", "--html", first, second, code=2).err
    assert first.read_bytes() == before


def test_no_runs_says_how_to_make_one(envkit):
    assert "envkit bench vision" in envkit("bench", "compare", code=2).err


@pytest.mark.parametrize(
    ("fields", "code", "expected"),
    [
        ({"format": 2}, 1, "newer envkit"),
        ({"format": None}, 2, "format number"),
        ({"software": None}, 2, "software is missing"),
        ({"repeats": [{"steps": "3"}]}, 2, "repeats[0].steps is of the wrong type"),
        ({"speeds": [float("nan")]}, 2, "compute_seconds is not finite"),
        ({"speeds": [float("inf")]}, 2, "took no time"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(envkit, saved_run, fields, code, expected):
    assert expected in envkit("bench", "compare", saved_run("run.json", **fields), code=code).err


def test_a_stored_run_whose_repeats_shared_a_process_opens_with_a_remark(envkit, saved_run):
    path = saved_run("old.json", speeds=[1, 2, 3])
    assert "Run 1's repeats shared one process" in envkit("bench", "compare", path).out


def test_only_an_earlier_page_is_overwritten(envkit, saved_run):
    run, own = saved_run("a.json"), envkit.write("<p>My own page</p>", "index.html")
    assert "will not replace" in envkit("bench", "compare", run, "--html", own, code=2).err
    assert own.read_text() == "<p>My own page</p>"
    for _ in range(2):
        envkit("bench", "compare", run, "--html")
