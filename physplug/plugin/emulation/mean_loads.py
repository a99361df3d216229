"""The mean load of 2D joints over a step, for an engine that tells only its last sub-step's."""

from collections.abc import Iterable, Mapping

from physplug.driver.specs import JointLoad


def mean_loads(substeps: Iterable[Mapping[int, JointLoad]]) -> dict[int, JointLoad]:
    """From the loads, by joint, that were read after each sub-step."""
    rows: dict[int, list[tuple[float, ...]]] = {}
    for loads in substeps:
        for joint, (force, torque, effort) in loads.items():
            rows.setdefault(joint, []).append((*force, torque, effort))
    means = {}
    for joint, table in rows.items():
        x, y, torque, effort = (sum(column) / len(table) for column in zip(*table, strict=True))
        means[joint] = JointLoad((x, y), torque, effort)
    return means
