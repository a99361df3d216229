"""Draws the results that `peers.py --save` wrote. It needs matplotlib.

python benchmarks/peers_chart.py RESULTS.json docs/images/peers.png
"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

COLORS = {"builtin": "#1f6feb", "pyb2d3": "#9aa4af"}


def main(source, target):
    scenes = json.loads(Path(source).read_text())
    names = sorted(scenes, key=lambda name: -scenes[name]["pyb2d3"]["relative_time"])
    figure = Figure(figsize=(8, 5.4), layout="constrained")
    axes = figure.subplots()
    axes.set_title("Time a step on one thread, at four sub-steps. Shorter is faster.", loc="left")
    for place, (engine, color) in enumerate(COLORS.items()):
        results = [scenes[name][engine] for name in names]
        rows = [row + 0.4 * place - 0.2 for row in range(len(names))]
        times = [result["milliseconds_a_step"] for result in results]
        labels = [
            f"{time:.1f} ms" + f", {result['relative_time']:.1f}×" * place
            for time, result in zip(times, results, strict=True)
        ]
        axes.bar_label(axes.barh(rows, times, 0.38, color=color, label=engine), labels, padding=4)
    axes.set_yticks(range(len(names)), [name.replace("_", " ") for name in names])
    axes.set(xticks=[], xlim=(0, 1.2 * axes.get_xlim()[1]))
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(target, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
