"""Measures of quality in 3D, which are in metres and 0 at best."""

from itertools import product

import numpy as np
from scenes_3d import ground_height
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from physplug.geometry.solids import solids_of

_CORNERS = np.array(list(product((-1, 1), repeat=3)))


def _rare_depth(depths):
    return float(np.quantile(depths[depths > 0], 0.99)) if (depths > 0).any() else 0.0


def depth(scene, poses):
    """`overlap` for boxes, capsules and spheres, each of which is a rounded box."""
    cut = {id(s.geometry): s.geometry for actor in scene.actors for s in actor.shapes}
    cut = {key: solids_of(geometry)[0] for key, geometry in cut.items()}
    dynamic = [(row, actor) for row, actor in enumerate(scene.actors) if actor.kind == "dynamic"]
    rows = np.array([row for row, actor in dynamic for _ in actor.shapes])
    pieces = [cut[id(shape.geometry)] for _, actor in dynamic for shape in actor.shapes]
    halves = np.array(
        [getattr(p, "half_size", (0, getattr(p, "half_length", 0), 0)) for p in pieces]
    )
    radii = np.array([getattr(piece, "radius", 0) for piece in pieces])
    turns = Rotation.from_quat(poses.rotations[rows])
    places = poses.positions[rows] + turns.apply(np.array([piece.position for piece in pieces]))
    turns = turns.as_matrix() @ Rotation.from_quat([piece.rotation for piece in pieces]).as_matrix()
    reach = np.max(np.linalg.norm(halves, axis=1) + radii)
    pairs = KDTree(places).query_pairs(2 * reach, output_type="ndarray")
    pairs = pairs[rows[pairs[:, 0]] != rows[pairs[:, 1]]]
    a, b = np.vstack((pairs, pairs[:, ::-1])).T
    corners = (halves[:, None] * (_CORNERS if halves.any() else _CORNERS[:1])) @ turns.transpose(
        0, 2, 1
    )
    outside = np.abs((corners[a] + (places[a] - places[b])[:, None]) @ turns[b]) - halves[b, None]
    distances = np.linalg.norm(outside.clip(min=0), axis=2) + outside.max(axis=2).clip(max=0)
    return _rare_depth(radii[a] + radii[b] - distances.min(axis=1))


def joint_gap(scene, poses):
    """The widest gap between a joint's two anchors."""
    ends = np.array([(entry.first, entry.second) for entry in scene.joints]).ravel()
    anchors = np.array([entry.joint.local_anchors for entry in scene.joints]).reshape(-1, 3)
    points = poses.positions[ends] + Rotation.from_quat(poses.rotations[ends]).apply(anchors)
    return float(np.linalg.norm(points[::2] - points[1::2], axis=1).max())


def overlap(scene, poses):
    """The depth that one in a hundred of the vertices that are inside another hull exceed."""
    rows = [row for row, actor in enumerate(scene.actors) if actor.kind == "dynamic"]
    hulls = [solids_of(scene.actors[row].shapes[0].geometry)[0].form for row in rows]

    def padded(lists):
        return np.array(
            [np.resize(each, (max(map(len, lists)), *each.shape[1:])) for each in lists]
        )

    places, turns = poses.positions[rows], Rotation.from_quat(poses.rotations[rows]).as_matrix()
    vertices = padded([hull.vertices for hull in hulls]) @ turns.transpose(0, 2, 1)
    normals = turns @ padded([hull.normals for hull in hulls]).transpose(0, 2, 1)
    offsets = padded([hull.offsets for hull in hulls])
    pairs = KDTree(places).query_pairs(1.2, output_type="ndarray")
    a, b = np.vstack((pairs, pairs[:, ::-1])).T
    heights = (vertices[a] + (places[a] - places[b])[:, None]) @ normals[b] - offsets[b, None]
    depths = -heights.max(axis=2).min(axis=1)
    return _rare_depth(depths)


def escaped(scene, poses):
    """How many limbs are under the hills."""
    x, y, z = poses.positions[1:].T
    return float(np.sum(y < ground_height(x, z) - 0.1))
