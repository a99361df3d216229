"""Draws the results that `peers.py --save` wrote. It needs matplotlib.

python benchmarks/peers_chart.py RESULTS.json docs/images/peers.png
"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

COLORS = {"builtin": "#1f6feb", "pyb2d3": "#6e7781", "pymunk": "#9aa4af", "pybox2d": "#c4cbd2"}


def draw_scene(axes, name, results):
    times = [results[engine]["milliseconds_a_step"] for engine in COLORS]
    bars = axes.barh(list(COLORS), times, color=list(COLORS.values()), height=0.7)
    labels = [f"{times[0]:.1f} ms", *(f"{t:.1f} ms, {t / times[0]:.1f}×" for t in times[1:])]
    labels = [
        label + (", came apart" if results[engine].get("ruined") else "")
        for label, engine in zip(labels, COLORS, strict=True)
    ]
    axes.bar_label(bars, labels, padding=4)
    axes.set_title(name.replace("_", " "), loc="left", fontweight="bold")
    axes.set(xlim=(0, 1.9 * max(times)), xticks=[])
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def main(source, target):
    scenes = json.loads(Path(source).read_text())
    figure = Figure(figsize=(9, 5.4), layout="constrained")
    figure.suptitle("Time a step on one thread. Shorter is faster; each scene has its own scale.")
    for axes, (name, results) in zip(figure.subplots(3, 2).flat, scenes.items(), strict=True):
        draw_scene(axes, name, results)
    figure.savefig(target, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
