"""One panel of bars for each measure, on a log scale, as SVG."""

from math import log10

from contenders import OURS

_LABELS, _PANEL, _BAR, _LINE = 290, 170, 105, 18


def plot(results, measures):
    rows = [(job, name, row) for job, each in results.items() for name, row in each.items()]
    parts = []
    for at, measure in enumerate(measures):
        logs, x = [log10(row[at]) for *_, row in rows], _LABELS + at * _PANEL
        low = min(logs) - 0.3
        parts.append(f'<text x="{x}" y="16" font-weight="bold">{measure} (log scale)</text>')
        for line, (_, name, row) in enumerate(rows):
            y, width = 26 + line * _LINE, _BAR * (logs[line] - low) / (max(logs) - low)
            fill = "#b3400a" if name == OURS else "#8aa"
            parts.append(f'<rect x="{x}" y="{y}" width="{width:.0f}" height="13" fill="{fill}"/>')
            shown = f"{row[at]:,.{1 if row[at] < 100 else 0}f}"
            parts.append(f'<text x="{x + width + 4:.0f}" y="{y + 11}">{shown}</text>')
    for line, (job, name, _) in enumerate(rows):
        y = 37 + line * _LINE
        parts.append(f'<text x="6" y="{y}" font-weight="bold">{job * (name == OURS)}</text>')
        parts.append(f'<text x="140" y="{y}">{name}</text>')
    size = f'width="{_LABELS + _PANEL * len(measures)}" height="{32 + _LINE * len(rows)}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
        f'<rect {size} fill="#fff"/>{"".join(parts)}</svg>\n'
    )
