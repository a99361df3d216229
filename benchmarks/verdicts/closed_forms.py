"""Whether the reference holds the true value, on each conformance case that has a closed form."""

import argparse
import warnings
from collections import Counter
from statistics import median

import physplug as pp
from physplug.compare.contest import Contest, runner_for
from physplug.testing import conformance
from physplug.testing.conformance.rig import Rig


def numbers(system, case):
    with warnings.catch_warnings(action="ignore"):
        rig = Rig(system, case.dimensions, {})
        case.experiment(rig)
    return [each for each in rig.readings if not isinstance(each.expected, bool)]


def errors(system, case):
    """What was measured less what the law says, so that the true value of each is 0."""
    readings = enumerate(numbers(system, case))
    return {f"{index}: {each.what}": each.measured - each.expected for index, each in readings}


def outcome(runner, case, backends, shares, budget):
    readings = numbers(pp.system(backends[0]), case) if backends else []
    if not readings:
        return None, []
    # The default for a measure, had it not been shifted to 0.
    tolerances = {
        f"{index}: {each.what}": max(0.04 * abs(each.expected), 0.02)
        for index, each in enumerate(readings)
    }
    contest = Contest.of(
        lambda system: errors(system, case), backends, tolerances=tolerances, budget=budget
    )
    result = contest.hold(runner, reference=True)
    found = [result.reading(name) for name in tolerances]
    given = [each for each in found if each.reference is not None]
    if wrong := [each for each in given if not abs(each.reference) <= each.uncertainty]:
        return "outside", [f"{e.name}: {e.reference:.2g} ± {e.uncertainty:.2g} off" for e in wrong]
    if len(given) < len(found):
        names = ", ".join(each.name for each in found if each.reference is None)
        return "withheld", [f"{names} ({result.no_reference or 'the ladders do not meet'})"]
    shares.extend(each.uncertainty / each.tolerance for each in given)
    return "within", []


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="as for physplug conformance")
    parser.add_argument("--budget", type=float, help="as for physplug compare")
    options = parser.parse_args()
    counts, shares = Counter(), []
    installed = [each.name for each in pp.backends() if each.available]
    with runner_for(120, None) as runner:
        for case in conformance.cases(*options.patterns):
            able = [
                name
                for name in installed
                if all(
                    pp.system(name).supports(f, case.dimensions) for f in ("polygons", *case.needs)
                )
            ]
            status, notes = outcome(runner, case, able, shares, options.budget)
            counts[status] += 1
            for note in notes:
                print(f"{case.name}: {status}: {note}", flush=True)
    total = counts.total() - counts.pop(None, 0)
    print(f"Of {total} cases:", ", ".join(f"{count} {status}" for status, count in counts.items()))
    print(f"Median uncertainty: {median(shares):.1%} of the tolerance")


if __name__ == "__main__":
    main()
