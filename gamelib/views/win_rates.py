"""A chart that compares strategies."""

from collections.abc import Mapping

from IPython.display import SVG

from gamelib import svg
from gamelib.svg import tag, text
from gamelib.tsuro.tournament import WinRate

WIDTH, ROW = 280, 36


class Chart(SVG):
    def _repr_html_(self) -> str:
        """Unlike plain SVG, this fits a narrow window, and shows in an untrusted notebook."""
        return svg.as_image(self.data)


def plot_win_rates(rates: Mapping[str, WinRate]) -> SVG:
    """Each strategy's win rate as a dot, on a bar that shows its 95% confidence interval."""
    height = ROW * len(rates)
    parts = [
        text(WIDTH / 2, height + 38, "Games won, with 95% confidence interval", fill=svg.FAINT)
    ]
    for percent in range(0, 101, 20):
        x = WIDTH * percent / 100
        parts.append(tag("path", d=f"M{x} 0V{height}", stroke=svg.GRID))
        parts.append(text(x, height + 14, f"{percent}%", fill=svg.FAINT))
    for number, (name, result) in enumerate(rates.items()):
        y, (low, high) = ROW * number + ROW // 2, result.interval
        bar = f"M{low * WIDTH:.1f} {y}H{high * WIDTH:.1f}"
        parts += [
            text(-12, y, svg.short(name, 18), 13, text_anchor="end"),
            tag("path", d=bar, stroke=svg.CURSOR, stroke_width=8, opacity=0.35),
            tag("circle", cx=round(result.rate * WIDTH, 1), cy=y, r=5, fill=svg.CURSOR),
            text(WIDTH + 14, y, f"{result.rate:.0%} of {result.games}", 13, text_anchor="start"),
        ]
    label = "; ".join(f"{name} wins {result.rate:.0%}" for name, result in rates.items())
    area = (-150, -14, WIDTH + 270, height + 70)
    return Chart(svg.picture(area, area[2], label, *parts))  # type: ignore[no-untyped-call]
