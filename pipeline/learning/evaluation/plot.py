"""Precision against coverage, and against confidence, as one SVG."""

from collections.abc import Sequence

from notecoder.learning.evaluation.scores import Point

_SIDE, _MARGIN = 280, 56
_LINE, _MARK = "#0b5cad", "#b3400a"


def plot(
    curve: Sequence[Point], bins: Sequence[Point], unmarked: tuple[float, float] | None
) -> str:
    """`unmarked` is the coverage and the precision of the facts that are not marked for review."""
    line = " ".join("{:.1f},{:.1f}".format(*_at(each.coverage, each.precision)) for each in curve)
    left = f'<polyline points="{line}" fill="none" stroke="{_LINE}" stroke-width="2"/>'
    if unmarked:
        x, y = _at(*unmarked)
        left += _dot(*unmarked, 5, _MARK) + _text(x, y + 22, "not marked for review", "end")
    right = f'<path d="M0 {_SIDE}L{_SIDE} 0" stroke="#888" stroke-dasharray="4"/>'
    right += "".join(_dot(b.confidence, b.precision, 3 + 12 * b.coverage**0.5, _LINE) for b in bins)
    width, height = 2 * _SIDE + 3 * _MARGIN, _SIDE + 2 * _MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'width="{width}" font-family="sans-serif" font-size="12">'
        '<rect width="100%" height="100%" fill="white"/>'
        + _panel(_MARGIN, "As the review threshold falls", "share of facts accepted", left)
        + _panel(2 * _MARGIN + _SIDE, "Calibration (area: number of facts)", "confidence", right)
        + "</svg>\n"
    )


def _at(x: float, y: float) -> tuple[float, float]:
    return x * _SIDE, (1 - y) * _SIDE


def _dot(x: float, y: float, radius: float, colour: str) -> str:
    x, y = _at(x, y)
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}" fill="{colour}" opacity="0.8"/>'


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{text}</text>'


def _panel(left: int, title: str, across: str, marks: str) -> str:
    grid = ""
    for step in (0, 0.2, 0.4, 0.6, 0.8, 1):
        x, y = _at(step, step)
        grid += f'<path d="M{x:.0f} 0V{_SIDE}M0 {y:.0f}H{_SIDE}" stroke="#ddd"/>'
        grid += _text(x, _SIDE + 16, str(step)) + _text(-6, y + 4, str(step), "end")
    labels = _text(_SIDE / 2, -16, title) + _text(_SIDE / 2, _SIDE + 36, across)
    labels += f'<g transform="rotate(-90)">{_text(-_SIDE / 2, -34, "share that is right")}</g>'
    return f'<g transform="translate({left} {_MARGIN})">{grid}{labels}{marks}</g>'
