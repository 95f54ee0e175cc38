"""Self-contained HTML pages. Whatever is not marked as `Html` is shown as plain text."""

import base64
import html
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import cv2
import matplotlib
from matplotlib.figure import Figure

from turnsight.sources.files import naming
from turnsight_imaging.arrays import Image

COLOURS = ("#1f6fb2", "#d9730d", "#2e8b57", "#b03a5b", "#6b5bb5", "#6e7781")
_STYLE: Any = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.grid": True,
    "grid.color": "#e8eaed",
    "font.size": 9,
    "legend.frameon": False,
    "lines.markersize": 4,
    "svg.hashsalt": "turnsight",
    "text.parse_math": False,  # A $ in an object's name is not a formula.
}
_GENERATOR = '<meta name="generator" content="Turnsight">'
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class Html(str):
    """Markup that is safe to insert."""


def tag(name: str, /, *children: object, **attributes: str) -> Html:
    """An element. Write the attribute `class` as `class_`."""
    pairs = "".join(f' {key.rstrip("_")}="{html.escape(value)}"' for key, value in attributes.items())
    inside = "".join(each if isinstance(each, Html) else html.escape(str(each)) for each in children)
    return Html(f"<{name}{pairs}>" if name in ("img", "meta") else f"<{name}{pairs}>{inside}</{name}>")


def page(title: str, *parts: Html) -> bytes:
    """A whole page, which loads nothing else and runs no script."""
    style = tag("style", Html(files(__package__).joinpath("page.css").read_text()))
    policy = tag("meta", **{"http-equiv": "Content-Security-Policy", "content": _POLICY})
    viewport = tag("meta", name="viewport", content="width=device-width")
    head = tag("head", tag("meta", charset="utf-8"), Html(_GENERATOR), policy, viewport, tag("title", title), style)
    body = tag("body", tag("main", tag("h1", title), *parts))
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n".encode(errors="replace")


def section(title: str, note: str, *parts: Html) -> Html:
    """A heading, a line that explains it, and its contents."""
    return tag("section", tag("h2", title), *([tag("p", note, class_="note")] if note else []), *parts)


def table(header: Sequence[object], rows: Iterable[Sequence[object]], kind: str = "numbers") -> Html:
    """A table whose first column names the rows. The `kind` is "numbers" or "text"."""
    head = tag("tr", *(tag("th", cell) for cell in header))
    body = (tag("tr", tag("th", row[0]), *(tag("td", cell) for cell in row[1:])) for row in rows)
    return tag("div", tag("table", tag("thead", head), tag("tbody", *body), class_=kind), class_="scroll")


def tiles(values: Iterable[tuple[str, str]]) -> Html:
    """Headline figures, as (label, value)."""
    return tag("dl", *(tag("div", tag("dt", label), tag("dd", value)) for label, value in values), class_="tiles")


def embedded(data: bytes, media_type: str, description: str) -> Html:
    """A picture file's contents, as an image."""
    return tag("img", src=f"data:image/{media_type};base64,{base64.b64encode(data).decode()}", alt=description)


def picture(image: Image, description: str) -> Html:
    """An 8-bit BGR or grey picture."""
    return embedded(cv2.imencode(".png", image)[1].tobytes(), "png", description)


def gallery(items: Iterable[tuple[Html, str]], size: str = "large") -> Html:
    """Images with their captions. The `size` is "large", "medium" or "small"."""
    return tag(
        "div", *(tag("figure", image, tag("figcaption", text)) for image, text in items), class_=f"gallery {size}"
    )


@contextmanager
def plotting(columns: int = 1, height_in: float = 2.9, **subplot: Any) -> Iterator[tuple[Figure, list[Any]]]:
    """A figure with a row of axes, in the pages' style. Pass it to `plot` before the block ends."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure((max(3.7 * columns, 5), height_in), layout="constrained")
        yield figure, list(figure.subplots(1, columns, squeeze=False, subplot_kw=subplot)[0])


def plot(figure: Figure, description: str, format_: str = "svg") -> Html:
    """A figure as an image: "svg", or "png" for one of thousands of shapes."""
    data = io.BytesIO()
    figure.savefig(data, format=format_, dpi=100, bbox_inches="tight", metadata={"Date": None})
    return embedded(data.getvalue(), format_.replace("svg", "svg+xml"), description)


def is_own_page(path: Path) -> bool:
    """Whether a file is a page that `page` wrote, and so may be replaced unasked."""
    if not path.is_file():
        return False
    with naming(path), path.open("rb") as file:
        return _GENERATOR.encode() in file.read(500)
