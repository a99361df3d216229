// Which actor is under a point of the screen.

const NEAR_PIXELS = 8;

// 0 inside a polygon, and else the distance to its outline. An open one has no inside.
function distanceToPath([x, y], points, closed) {
  let [inside, least] = [false, Infinity];
  points.forEach(([bx, by], i) => {
    const [ax, ay] = closed || i ? points.at(i - 1) : [bx, by];
    const share = clamp(((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / ((bx - ax) ** 2 + (by - ay) ** 2) || 0, 0, 1);
    least = Math.min(least, Math.hypot(ax + share * (bx - ax) - x, ay + share * (by - ay) - y));
    if (ay > y !== by > y && x < ax + ((y - ay) / (by - ay)) * (bx - ax)) inside = !inside;
  });
  return closed && inside ? 0 : least;
}

// Each hit has a `row`, a `distance` in pixels, and a `depth` that is least for what is in front.
function* flatHits(sketch, frames, camera, point) {
  for (const [order, { kind, rows, points, radius, stroke }] of sketch.figures.entries()) {
    if (!["area", "disc", "line"].includes(kind) || stroke === "joint" || rows.some((row) => row !== rows[0])) continue;
    const corners = rows.map((row, i) => camera.project(frames[row](points[2 * i], points[2 * i + 1])));
    const distance = distanceToPath(point, kind === "disc" ? corners.slice(0, 1) : corners, kind === "area");
    yield { row: rows[0], distance: Math.max(distance - radius * camera.scale, 0), depth: -order };
  }
}

function* solidHits(sketch, frames, camera, point) {
  for (const [row, , form] of sketch.solids) {
    const [vertices, faces] = sketch.forms[form];
    const corners = [];
    for (let i = 0; i < vertices.length; i += 3) corners.push(frames[row](...vertices.slice(i, i + 3)));
    const pixels = corners.map((corner) => camera.project(corner));
    for (const face of faces) {
      const distance = distanceToPath(point, face.map((i) => pixels[i]), true);
      if (distance <= NEAR_PIXELS) yield { row, distance, depth: Math.min(...face.map((i) => camera.seen(corners[i])[2])) };
    }
  }
}

// The name of the actor at a place in the window. What moves comes before the scenery.
function actorAt(player, x, y) {
  for (const runs of player.panels) {
    const box = runs[0].canvas.getBoundingClientRect();
    if (x < box.left || x > box.right || y < box.top || y > box.bottom) continue;
    const camera = player.camera(runs[0]);
    const hits = runs.flatMap(({ sketch, track }) => {
      const frames = framesOf(track.posesAt(player.time), track.width);
      return [...(player.solid ? solidHits : flatHits)(sketch, frames, camera, [x - box.left, y - box.top])]
        .filter(({ row, distance }) => distance <= NEAR_PIXELS && row < sketch.names.length)
        .map((hit) => ({ ...hit, name: sketch.names[hit.row], fixed: sketch.fixed[hit.row] }));
    });
    hits.sort((a, b) => a.fixed - b.fixed || a.distance - b.distance || a.depth - b.depth);
    return hits[0]?.name ?? null;
  }
  return null;
}
