"""How closely backends follow Box2D 2.3 on R.U.B.E exports, after 60 steps.

    python benchmarks/rube_scores.py FOLDER [--backends A,B] [--files car.json,tank.json] [--bodies]

FOLDER holds `rube/`, with the exports, and `rube-after-1s.json`, which gives for each body its
`position` in Box2D, how far it `moved`, and the `spread` of Box2D's own answer under small changes.
"""

import argparse
import json
import math
import statistics
import warnings
from pathlib import Path

import physplug as pp

STEPS = 60


def references(folder):
    """For each export that has dynamic bodies, where Box2D leaves its bodies."""
    files = json.loads((folder / "rube-after-1s.json").read_text())
    return {name: bodies for name, bodies in files.items() if any(b["dynamic"] for b in bodies)}


def misses(backend, path, bodies):
    """The index, distance and allowed distance of each dynamic body that does not agree."""
    world = pp.system(backend).create_world(pp.load(path))
    world.run(steps=STEPS)
    found = []
    for index, (body, position) in enumerate(zip(bodies, world.state().positions, strict=True)):
        if body["dynamic"]:
            distance = math.dist(position, body["position"])
            allowed = 0.05 + 0.03 * body["moved"] + 2 * body["spread"]
            if not distance <= allowed:
                found.append((index, distance, allowed))
    return found


def score(missed, bodies):
    """The share of the dynamic bodies that agree."""
    return 1 - len(missed) / sum(body["dynamic"] for body in bodies)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--backends", default="builtin")
    parser.add_argument("--files")
    parser.add_argument("--bodies", action="store_true", help="list the bodies that disagree")
    options = parser.parse_args()
    warnings.simplefilter("ignore", pp.PhysplugWarning)
    files = references(options.folder)
    for backend in options.backends.split(","):
        scores = []
        for name in options.files.split(",") if options.files else files:
            try:
                missed = misses(backend, options.folder / "rube" / name, files[name])
            except pp.PhysplugError as error:
                scores.append(0.0)
                print(f"{backend:8} {name:22} {0:6.1%}  {error}")
                continue
            scores.append(score(missed, files[name]))
            print(f"{backend:8} {name:22} {scores[-1]:6.1%}")
            for index, distance, allowed in missed if options.bodies else ():
                print(f"    body {index}: {distance:.3f} m off, {allowed:.3f} allowed")
        print(f"{backend:8} {'mean':22} {statistics.mean(scores):6.1%}")


if __name__ == "__main__":
    main()
