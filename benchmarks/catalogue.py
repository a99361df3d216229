"""The benchmarks beyond those of `physplug bench`, and how their results are printed."""

from functools import partial
from statistics import geometric_mean

import quality_3d
import scenes_3d
import scenes_churning

from physplug.bench.depth import depth
from physplug.bench.quality import sag
from physplug.bench.race import Benchmark

CHURNING_2D = {each.__name__: Benchmark(each, 300, (depth,)) for each in scenes_churning.SCENES}
CHURNING_3D = {
    f"{name}_3d": Benchmark(
        partial(each.build, 3), 250, (quality_3d.overlap if name == "stones" else quality_3d.depth,)
    )
    for name, each in CHURNING_2D.items()
}
PILES_3D = {
    "pyramid_3d": Benchmark(scenes_3d.pyramid, 300, (sag,)),
    "hull_pile_3d": Benchmark(scenes_3d.hull_pile, 300, (quality_3d.overlap,)),
    **CHURNING_3D,
}
JOINTED_3D = {
    "joint_grid_3d": Benchmark(scenes_3d.joint_grid, 300, (quality_3d.joint_gap,)),
    "ragdolls_3d": Benchmark(scenes_3d.ragdolls, 300, (quality_3d.joint_gap, quality_3d.escaped)),
}


def _time(result, first):
    if result is None or result.failure:
        return result.failure if result else ""
    cut_short = f", first {result.steps} steps" * (result.steps < first.steps)
    ratio = "" if result is first else f" ({result.relative_time:.2f}×{cut_short})"
    return f"{result.milliseconds_a_step:.3g}{ratio}"


def _quality(result):
    values = result.quality.items() if result else ()
    return "; ".join(f"{v:.0f}" if name == "escaped" else f"{100 * v:.3g}" for name, v in values)


def _print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")
    print()


def print_results(results):
    """As Markdown. Ratios are to the first engine's time, so more than 1 is slower than it."""
    engines = list(dict.fromkeys(engine for row in results.values() for engine in row))
    first, *others = engines
    times = [
        [name, *(_time(row.get(e), row[first]) for e in engines)] for name, row in results.items()
    ]
    _print_table(["ms a step", *engines], times)
    quality = [
        [
            name,
            "; ".join(row[first].quality).replace("_", " "),
            *(_quality(row.get(e)) for e in engines),
        ]
        for name, row in results.items()
    ]
    if any(row[first].quality for row in results.values()):
        _print_table(["quality, cm", "measure", *engines], quality)
    groups = {engine: [engine] for engine in others}
    if len(others) > 1:
        groups["the fastest of them"] = others
    for label, group in groups.items():
        ratios = {
            name: min(known)
            for name, row in results.items()
            if (known := [row[e].relative_time for e in group if e in row and not row[e].failure])
        }
        if ratios:
            least, most = min(ratios, key=ratios.get), max(ratios, key=ratios.get)
            print(
                f"{label}: {geometric_mean(ratios.values()):.2f}× over {len(ratios)} scenes, "
                f"from {ratios[least]:.2f}× ({least}) to {ratios[most]:.2f}× ({most})"
            )
    print(flush=True)
