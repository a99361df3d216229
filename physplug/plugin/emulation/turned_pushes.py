"""A pair's normal turns through the sub-steps, while its points are those of only one."""

from collections.abc import Sequence

from physplug.model.vectors import Vec3


def turned_pushes(
    normals: Sequence[Vec3], shares: Sequence[float], impulse: float, push: Vec3
) -> list[tuple[Vec3, float]]:
    """Each point's normal and impulse, turned alike so that as vectors they add up to `push`.

    That is the sum of the step's impulses as vectors, and `impulse` their sum as numbers.
    """
    lacking = push
    for normal, share in zip(normals, shares, strict=True):
        lacking -= normal * (share * impulse)
    wholes = [normal * impulse + lacking for normal in normals]
    return [
        (whole / size if (size := whole.length) else normal, size * share)
        for normal, whole, share in zip(normals, wholes, shares, strict=True)
    ]
