"""The chart of MSM speed against sppark, as SVG."""

import math
from collections.abc import Iterator, Sequence
from html import escape

from benchmarks.timing import Row

_SERIES = [("worker", "with tables", "#1b6ca8"), ("no_tables", "without tables", "#9cc3e0")]
_LEFT, _TOP, _PLOT_WIDTH, _BAR, _ROW = 150, 56, 480, 11, 30


def speed_up_chart(device: str, rows: Sequence[Row]) -> str:
    most = math.ceil(max(row["sppark"] / row[key] for row in rows for key, _, _ in _SERIES))
    unit, bottom = _PLOT_WIDTH / most, _TOP + _ROW * len(rows)

    def shapes() -> Iterator[str]:
        yield '<rect width="100%" height="100%" fill="white"/>'
        yield _text(10, 20, f"MSM in the worker: times as fast as sppark, on {device}", 'font-weight="bold"')
        for position, (_, label, colour) in enumerate(_SERIES):
            yield f'<rect x="{_LEFT + 130 * position}" y="32" width="{_BAR}" height="{_BAR}" fill="{colour}"/>'
            yield _text(_LEFT + 130 * position + 16, 42, label)
        for tick in range(most + 1):
            colour = "#555" if tick == 1 else "#ddd"
            yield f'<path d="M{_LEFT + tick * unit:.0f} {_TOP - 4}V{bottom}" stroke="{colour}"/>'
            yield _text(_LEFT + tick * unit, bottom + 15, "sppark" if tick == 1 else f"{tick}x", 'text-anchor="middle"')
        for index, row in enumerate(rows):
            yield _text(_LEFT - 8, _TOP + _ROW * index + 16, f"{row['group']} 2^{row['log_size']}", 'text-anchor="end"')
            for position, (key, _, colour) in enumerate(_SERIES):
                ratio, y = row["sppark"] / row[key], _TOP + _ROW * index + (_BAR + 1) * position
                yield f'<rect x="{_LEFT}" y="{y}" width="{ratio * unit:.0f}" height="{_BAR}" fill="{colour}"/>'
                yield _text(_LEFT + ratio * unit + 4, y + 10, f"{ratio:.1f}", 'font-size="10"')

    size = f'width="{_LEFT + _PLOT_WIDTH + 40}" height="{bottom + 24}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, *shapes(), "</svg>\n"])


def _text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(content)}</text>'
