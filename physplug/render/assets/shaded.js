// 3D solids, through a depth buffer and a shadow map of our own: they need no graphics card.

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const plus = (a, b, factor = 1) => a.map((part, i) => part + b[i] * factor);
const unit = (a) => plus([0, 0, 0], a, 1 / (Math.hypot(...a) || 1));
const radians = (degrees) => (degrees * Math.PI) / 180;

// A direction given as right, up and towards the viewer, for a world whose up is `up`.
function levelled(up, [x, y, z]) {
  const right = up[0] ? [0, 0, 1] : [1, 0, 0];
  return plus(plus(plus([0, 0, 0], right, x), up, y), cross(right, up), z);
}

function axesAt(up, azimuth, elevation) {
  const [turn, tilt] = [radians(azimuth), radians(elevation)];
  const right = levelled(up, [Math.cos(turn), 0, -Math.sin(turn)]);
  const back = levelled(up, [Math.sin(turn) * Math.cos(tilt), Math.sin(tilt), Math.cos(turn) * Math.cos(tilt)]);
  return [right, cross(back, right), back];
}

class OrbitCamera {
  constructor(shot, view, width, height) {
    Object.assign(this, { width, height, target: view.target, scale: 0 });
    this.focal = Math.min(width, height) / 2 / Math.tan(shot.fieldOfView / 2);
    const half = plus(shot.box[1], shot.box[0], -1).map((side) => side / 2);
    const [right, up, back] = axesAt(shot.up, ...shot.angles);
    let fitted = 1e-6;
    for (let signs = 0; signs < 8; signs++) {
      const corner = half.map((part, i) => (signs & (1 << i) ? part : -part));
      const share = Math.max(Math.abs(dot(corner, right)) / width, Math.abs(dot(corner, up)) / height);
      fitted = Math.max(fitted, 2 * share * this.focal + dot(corner, back));
    }
    this.distance = fitted / view.zoom;
    this.near = this.distance / 50;
    this.axes = axesAt(shot.up, view.azimuth, view.elevation);
    this.eye = plus(this.target, this.axes[2], this.distance);
  }

  // As right, down and depth from the eye.
  seen(point) {
    const from = [point[0] - this.eye[0], point[1] - this.eye[1], point[2] - this.eye[2]];
    return [dot(from, this.axes[0]), -dot(from, this.axes[1]), -dot(from, this.axes[2])];
  }

  project(point) {
    const [x, y, depth] = this.seen(point);
    const scale = depth < this.near ? NaN : this.focal / depth;
    return [x * scale + this.width / 2, y * scale + this.height / 2];
  }

  along(right, down) {
    const pixel = this.distance / this.focal;
    return plus(plus([0, 0, 0], this.axes[0], right * pixel), this.axes[1], -down * pixel);
  }
}

// For each pixel, the nearest convex polygon drawn so far. A corner is x, y and nearness.
class DepthBuffer {
  reset(width, height) {
    if (!(this.nearness?.length >= width * height)) {
      this.nearness = new Float32Array(width * height);
      this.owners = new Int32Array(width * height);
    }
    Object.assign(this, { width, height });
    this.nearness.fill(-Infinity, 0, width * height);
    this.owners.fill(-1, 0, width * height);
  }

  fill(corners, owner) {
    const { width, height, nearness, owners } = this;
    let top = Infinity, bottom = -Infinity;
    for (const corner of corners) {
      top = Math.min(top, corner[1]);
      bottom = Math.max(bottom, corner[1]);
    }
    for (let row = Math.max(Math.ceil(top - 0.5), 0); row < Math.min(bottom - 0.5, height); row++) {
      let left = Infinity, right = -Infinity, atLeft = 0, atRight = 0;
      for (let i = 0, a = corners[corners.length - 1]; i < corners.length; a = corners[i++]) {
        const b = corners[i];
        if (a[1] <= row + 0.5 === b[1] <= row + 0.5) continue;
        const share = (row + 0.5 - a[1]) / (b[1] - a[1]);
        const x = a[0] + (b[0] - a[0]) * share, near = a[2] + (b[2] - a[2]) * share;
        if (x < left) (left = x), (atLeft = near);
        if (x > right) (right = x), (atRight = near);
      }
      const slope = (atRight - atLeft) / (right - left);
      const first = Math.max(Math.ceil(left - 0.5), 0), end = Math.min(right - 0.5, width);
      let near = atLeft + (first + 0.5 - left) * slope;
      for (let x = first, at = row * width + first; x < end; x++, at++, near += slope) {
        if (near > nearness[at]) {
          nearness[at] = near;
          owners[at] = owner;
        }
      }
    }
  }
}

function cutAtDepth(corners, near) {
  if (corners.every((corner) => corner[2] >= near)) return corners;
  return corners.flatMap((b, i) => {
    const a = corners.at(i - 1);
    const crossing = a[2] < near !== b[2] < near ? [plus(a, plus(b, a, -1), (near - a[2]) / (b[2] - a[2]))] : [];
    return b[2] >= near ? [...crossing, b] : crossing;
  });
}

// A colour at some brightness, as ImageData stores it.
function packed(color, brightness) {
  const part = (i) => Math.min(color[i] * brightness, 255);
  return part(0) | (part(1) << 8) | (part(2) << 16) | (255 << 24);
}

class Shader {
  constructor(data) {
    this.light = data.light;
    this.up = data.shot.up;
    this.sun = levelled(this.up, data.sun);
    this.sunRight = unit(cross(this.up, this.sun));
    this.sunUp = cross(this.sun, this.sunRight);
    this.view = new DepthBuffer();
    this.shadows = new DepthBuffer();
    this.canvas = document.createElement("canvas");
  }

  // Each solid has its `form`, the `frame` that places it, and a `color` of three parts.
  // `density` is how many pixels are worked out for each of the camera's.
  paint(pen, solids, camera, density) {
    const [width, height] = [camera.width, camera.height].map((side) => Math.ceil(side * density));
    const side = density > 1 ? 2048 : 768;
    const reach = (0.6 * camera.distance * Math.max(camera.width, camera.height)) / camera.focal;
    const texel = (2 * reach) / side;
    // The sun's view: two places in its map, and nearness to it.
    const sunAxes = [this.sunRight, this.sunUp, this.sun].map((axis) => plus([0, 0, 0], axis, 1 / texel));
    const sunOrigin = sunAxes.map((axis, i) => (i < 2 ? side / 2 : 0) - dot(axis, camera.target));
    const fromSun = (p) => [
      dot(p, sunAxes[0]) + sunOrigin[0],
      dot(p, sunAxes[1]) + sunOrigin[1],
      dot(p, sunAxes[2]) + sunOrigin[2],
    ];
    this.view.reset(width, height);
    this.shadows.reset(side, side);
    const faces = { lit: [], shade: [], slack: [], group: [] };
    solids.forEach((solid, index) => this.addSolid(solid, index, faces, camera, density, fromSun));

    const rays = [camera.axes[0], plus([0, 0, 0], camera.axes[1], -1), plus([0, 0, 0], camera.axes[2], -1)];
    const steps = rays.map((ray, i) => sunAxes.map((axis) => dot(axis, ray) / (i < 2 ? camera.focal * density : 1)));
    if (this.pixels?.width !== width || this.pixels.height !== height) {
      this.pixels = new ImageData(width, height);
      Object.assign(this.canvas, { width, height });
    }
    this.shade(faces, fromSun(camera.eye), steps);
    this.canvas.getContext("2d").putImageData(this.pixels, 0, 0);
    pen.drawImage(this.canvas, 0, 0, width / density, height / density);
  }

  addSolid({ form: [vertices, corners, tints, kind], frame, color, bias }, index, faces, camera, density, fromSun) {
    const [ambient, sky, direct] = this.light;
    const points = [];
    for (let i = 0; i < vertices.length; i += 3) points.push(frame(vertices[i], vertices[i + 1], vertices[i + 2]));
    if (Number.isNaN(points[0][0])) return;
    const seen = points.map((point) => camera.seen(point));
    const sunlit = points.map(fromSun);
    const [focal, middleX, middleY] = [camera.focal * density, this.view.width / 2, this.view.height / 2];
    const flatten = (p) => [(p[0] * focal) / p[2] + middleX, (p[1] * focal) / p[2] + middleY, (1 + bias) / p[2]];
    corners.forEach((face, f) => {
      const a = points[face[0]];
      const b = points[face[Math.floor(face.length / 3)]], c = points[face[Math.floor((2 * face.length) / 3)]];
      const normal = cross([b[0] - a[0], b[1] - a[1], b[2] - a[2]], [c[0] - a[0], c[1] - a[1], c[2] - a[2]]);
      const facing = dot(normal, camera.eye) - dot(normal, a);
      if (kind === "mesh" || (kind !== "plane" && dot(normal, this.sun) > 0)) {
        this.shadows.fill(face.map((i) => sunlit[i]), 0);
      }
      if (facing <= 0 && kind !== "mesh") return;
      const length = Math.sign(facing) * Math.sqrt(dot(normal, normal));
      const sunny = Math.max(dot(normal, this.sun) / length, 0);
      const shade = ambient + (sky * dot(normal, this.up)) / length;
      this.view.fill(cutAtDepth(face.map((i) => seen[i]), camera.near).map(flatten), faces.lit.length);
      faces.lit.push(packed(color, (shade + direct * sunny) * tints[f]));
      faces.shade.push(packed(color, shade * tints[f]));
      // A face that slants from the sun needs more room, or it would shade itself.
      faces.slack.push(sunny > 0.08 ? 1 + 1.5 / sunny : Infinity);
      // A line is drawn between groups. Tiles and facets of one surface share a group.
      faces.group.push(kind === "angular" ? faces.lit.length : -1 - index);
    });
  }

  shade({ lit, shade, slack, group }, [eyeU, eyeV, eyeNear], [right, down, ahead]) {
    const { width, height, nearness, owners } = this.view;
    const { width: side, nearness: blockers } = this.shadows;
    const pixels = new Int32Array(this.pixels.data.buffer);
    for (let row = 0, at = 0; row < height; row++) {
      const start = plus(plus(ahead, down, row + 0.5 - height / 2), right, 0.5 - width / 2);
      for (let x = 0; x < width; x++, at++) {
        const face = owners[at];
        if (face < 0) {
          pixels[at] = 0;
          continue;
        }
        const depth = 1 / nearness[at];
        const u = eyeU + depth * (start[0] + x * right[0]), v = eyeV + depth * (start[1] + x * right[1]);
        const near = eyeNear + depth * (start[2] + x * right[2]);
        const mapped = u >= 0 && v >= 0 && u < side && v < side;
        let color = mapped && blockers[(v | 0) * side + (u | 0)] > near + slack[face] ? shade[face] : lit[face];
        const before = x ? owners[at - 1] : face, above = row ? owners[at - width] : face;
        if ((before !== face && group[before] !== group[face]) || (above !== face && group[above] !== group[face])) {
          color -= (color >> 2) & 0x3f3f3f;
        }
        pixels[at] = color;
      }
    }
  }
}
