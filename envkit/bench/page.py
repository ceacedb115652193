"""Render a comparison as one HTML page with no scripts and nothing to fetch."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from envkit.bench import wording
from envkit.bench.comparison import ComparedRun, Group
from envkit.output_file import CHECKSUM, OutputFile, start_of, with_checksum

_BESIDE_THE_BAR = ("device", "torch")
_PAGE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Training speed</title>
<style>
/* {checksum} */
{style}</style>
</head>
<body>
<h1>Training speed</h1>
<p class="quiet">Longer is faster. A bar is the median over repeats, without data loading; its whisker runs
from the slowest repeat to the fastest. A striped bar ran with other settings than the baseline.</p>
{sections}
</body>
</html>
"""


def render(groups: Sequence[Group]) -> str:
    """Return the page's HTML."""
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    sections = "\n".join(map(_section, groups))
    return with_checksum(_PAGE.format(checksum=CHECKSUM, style=style, sections=sections))


def page_file(path: Path) -> OutputFile:
    opening = _PAGE.partition("<style>")[0].encode()
    return OutputFile(path, "page of `envkit bench compare`", lambda path: start_of(path).startswith(opening))


def _tag(name: str, text: str, css_class: str = "") -> str:
    """Return an element with the text escaped. All text from saved runs must pass through here."""
    opening = f'{name} class="{css_class}"' if css_class else name
    return f"<{opening}>{escape(wording.plain(text))}</{name}>"


def _section(group: Group) -> str:
    scale = max((score.fastest for entry in group.entries if (score := entry.run.score)), default=1.0)
    rows = [("th", wording.COLUMNS), *(("td", wording.cells(entry)) for entry in group.entries)]
    return "\n".join(
        [
            "<section>",
            _tag("h2", wording.title(group)),
            _tag("p", wording.settings_line(group.baseline.run), "quiet"),
            *(_bar(entry, scale) for entry in group.entries),
            '<div class="wide"><table>',
            *(f"<tr>{_cells(name, cells)}</tr>" for name, cells in rows),
            "</table></div>",
            *(_tag("p", remark, "remark") for remark in wording.remarks(group)),
            "</section>",
        ]
    )


def _cells(name: str, cells: Sequence[str]) -> str:
    titled = zip(wording.COLUMNS, cells, strict=True)
    return "".join(_tag(name, cell) for title, cell in titled if title not in _BESIDE_THE_BAR)


def _bar(entry: ComparedRun, scale: float) -> str:
    """Return one run's row of the chart. `scale` is the speed that fills the whole width."""
    run, score = entry.run, entry.run.score
    name = _tag("b", f"{entry.number}. {run.hardware.name}")
    detail = _tag("small", f"{run.settings.get('model')}, {wording.device(run)}, torch {run.software.torch}")
    drawing, value = "", _tag("b", "no score")
    if score:
        drawing = (
            f'<div class="{"bar differs" if entry.differences else "bar"}" '
            f'style="width:{score.median / scale:.2%}"></div>'
        )
        if len(run.repeats) > 1:
            ends = f"left:{score.slowest / scale:.2%};right:{1 - score.fastest / scale:.2%}"
            drawing += f'<div class="whisker" style="{ends}"></div>'
        value = _tag("b", f"{wording.figure(score.median)} {run.unit}") + _tag("small", wording.ratio(entry))
    track = f'<div class="track">{drawing}</div>'
    return f'<div class="run"><div>{name}{detail}</div>{track}<div>{value}</div></div>'
