"""How often `compare` finds a planted fault, and how often it finds one where there is none.

Each scene is judged twice: an engine against itself with a fault, and against itself nudged.
"""

import argparse
import random
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from generated import PARTS, Builder

import physplug as pp
from physplug.compare.contest import Contest, runner_for

FAULT, PILE_FAULT = 0.05, 0.3
NUDGE = 3e-4
"""In sqrt(g × size): 1 mm/s for an actor of a metre."""


def install_plugin(folder):
    record = Path(folder, "faulty-1.dist-info")
    record.mkdir()
    (record / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[physplug]\nfaulty = faulty\n")
    sys.path.append(folder)


def case(seed):
    """Of 8 scenes, 5 are calm, 2 are calm beside a pile, and 1 is a pile."""
    dice = random.Random(seed)
    builder = Builder(dice, dice.choice((2, 3)))
    sign, fault = dice.choice((-1, 1)), dice.choice(list(PARTS))
    if seed % 8 == 7:
        return builder, "pile", "friction", 1 + sign * PILE_FAULT, "pile", builder.pile(40)
    part = dice.choice(PARTS[fault])
    beats, beside = part(builder), seed % 8 >= 5
    if beside:
        builder.pile(20)
    kind = "beside a pile" if beside else "calm"
    return builder, kind, fault, 1 + sign * FAULT, part.__name__, beats


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--backend", default="builtin", help="a 2D one gets only the 2D scenes")
    options = parser.parse_args()
    counts = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, runner_for(120, None) as runner:
        install_plugin(folder)
        real, faulty = options.backend, f"faulty_{options.backend}"
        for seed in range(options.first, options.first + options.scenes):
            if seed % 20 == 0:
                print(f"at seed {seed}", file=sys.stderr)
            builder, kind, fault, factor, part, beats = case(seed)
            if not pp.system(real).supports("polygons", builder.dimensions):
                continue
            for name, value in ((fault, factor), ("nudge", NUDGE * builder.speed)):
                scene = builder.world.to_scene().replace(backend_options={faulty: {name: value}})
                contest = Contest.of(scene, [real, faulty], beats * builder.beat)
                inquiry, shortfall = contest.judge(runner)
                verdict = "inconclusive" if shortfall else inquiry.verdict
                rows = ["nudged"] if name == "nudge" else [kind] + [f"  {fault}"] * (kind != "pile")
                for row in rows:
                    counts[row].append(verdict == "disagree")
                if shortfall or (verdict == "disagree") == (name == "nudge"):
                    print(
                        f"seed {seed}: {verdict} with {name}={value:.3g} ({part}, {kind}, "
                        f"{builder.dimensions}D, {builder.size:.3g} m)",
                        file=sys.stderr,
                    )
    for row in ("calm", "beside a pile", *(f"  {fault}" for fault in PARTS), "pile", "nudged"):
        print(f"{row:14} {sum(counts[row]):4} of {len(counts[row]):3} disagree")


if __name__ == "__main__":
    main()
