"""A friction for each geom, such that mixing gives each pair what it has in MuJoCo.

There, the geom of higher `priority` decides alone, a <pair> has its own, and a contact of
`condim` 1 has none. The usual case is a robot that grips the floor and is frictionless against
itself. Where no numbers suit every pair, its contacts with itself give way to those with others.
"""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from physplug.formats.robots.mjcf.survey import place_of
from physplug.formats.robots.mjcf.values import enabled
from physplug.formats.robots.reading import Reading
from physplug.geometry.polyhedra import Floats
from physplug.model.materials import Filter

_STATIC, _LOOSE = -1, -2


def mixing_of(model: Any) -> Literal["maximum", "geometric_mean", "minimum"]:
    return ("maximum", "geometric_mean", "minimum")[model.opt.fricmix]


def frictions_of(model: Any, filters: Mapping[int, Filter], reading: Reading) -> dict[int, float]:
    geoms = list(filters)
    own = model.geom_friction[:, 0].copy()
    if enabled(model, "OVERRIDE"):
        own[:] = model.opt.o_friction[0]
    for geom in geoms:
        if model.geom_condim[geom] > 3:
            remark = "condim gives it friction against spinning or rolling, which is left out."
            reading.warn(place_of(model, "geom", geom), remark)
    frictionless, priorities = model.geom_condim[geoms] == 1, model.geom_priority[geoms]
    if not geoms or not (frictionless.any() or np.ptp(priorities) or model.npair):
        return {geom: float(own[geom]) for geom in geoms}

    # Geoms that are alike in all that matters here are one row.
    trees, paired = _trees(model), {*model.pair_geom1.tolist(), *model.pair_geom2.tolist()}
    keys = [
        (filters[g], own[g], frictionless[i], priorities[i], trees[g], g if g in paired else -1)
        for i, g in enumerate(geoms)
    ]
    samples = dict(zip(keys, geoms, strict=True))
    rows = _Rows(model, list(samples.values()), filters, own, trees)
    values = rows.fitted() if mixing_of(model) == "maximum" else rows.own
    for pairs, say in ((rows.outer, reading.warn), (rows.touch & ~rows.outer, reading.skip)):
        for i, j in np.argwhere(rows.wrong(values) & pairs)[:1]:
            one, other = (place_of(model, "geom", rows.geoms[k]) for k in (i, j))
            say(
                f"{one} and {'its like' if i == j else other}",
                f"their friction is {max(values[i], values[j]):g}, where condim, priority or a "
                f"<pair> makes it {rows.wanted[i, j]:g} in MuJoCo.",
            )
    by_key = dict(zip(samples, values.tolist(), strict=True))
    return {geom: by_key[key] for geom, key in zip(geoms, keys, strict=True)}


def _trees(model: Any) -> Any:
    """For each geom, its robot. Single free bodies count as one kind, and so does scenery."""
    trees = model.body_treeid[model.geom_bodyid]
    sizes = np.append(model.tree_bodynum, 0)
    return np.where(trees < 0, _STATIC, np.where(sizes[trees] == 1, _LOOSE, trees))


class _Rows:
    def __init__(
        self, model: Any, geoms: list[int], filters: Mapping[int, Filter], own: Floats, trees: Any
    ) -> None:
        self.geoms, self.own, self._rule = geoms, own[geoms], mixing_of(model)
        tree = trees[geoms]
        self._static = tree == _STATIC
        layers, masks = np.array([(filters[g].category, filters[g].mask) for g in geoms]).T
        meets = (layers[:, None] & masks) != 0
        self.touch = meets & meets.T & ~(self._static[:, None] & self._static)
        self.outer = self.touch & ((tree[:, None] != tree) | (tree == _LOOSE))
        grips, priority = model.geom_condim[geoms] > 1, model.geom_priority[geoms]
        mixed = self._mixed(self.own) * (grips[:, None] | grips)
        alone = np.where(
            priority[:, None] > priority, (self.own * grips)[:, None], self.own * grips
        )
        self.wanted = np.where(priority[:, None] == priority, mixed, alone)
        row = {geom: i for i, geom in enumerate(geoms)}
        for pair in range(model.npair):
            i, j = row[model.pair_geom1[pair]], row[model.pair_geom2[pair]]
            friction = model.pair_friction[pair, 0] * (model.pair_dim[pair] > 1)
            self.wanted[i, j] = self.wanted[j, i] = friction
        # A geom that a <pair> names is a row to itself, and does not meet itself.
        for geom in {*model.pair_geom1.tolist(), *model.pair_geom2.tolist()}:
            self.touch[row[geom], row[geom]] = self.outer[row[geom], row[geom]] = False

    def _mixed(self, values: Floats) -> Any:
        if self._rule == "geometric_mean":
            return np.sqrt(np.outer(values, values))
        return (np.maximum if self._rule == "maximum" else np.minimum).outer(values, values)

    def wrong(self, values: Floats) -> Any:
        return self.touch & ~np.isclose(self._mixed(values), self.wanted)

    def fitted(self) -> Floats:
        """For the rule that the greater counts."""
        if not self.wrong(self.own).any():
            return self.own
        # The most that each can have and be too much for none, or for none but its own robot.
        values: Floats = np.where(self.touch, self.wanted, np.inf).min(axis=1)
        most = np.where(self.outer, self.wanted, np.inf).min(axis=1)
        # With nothing else in the file, it will meet whatever a program adds.
        values = np.where(np.isinf(most), self.own, values)
        for static_only in (True, False):
            for i, j in np.argwhere(self.outer & ~self._static[:, None]):
                wanted = self.wanted[i, j]
                allowed = self._static[j] if static_only else wanted <= most[i]
                if allowed and max(values[i], values[j]) < wanted:
                    values[i] = wanted
        return values
