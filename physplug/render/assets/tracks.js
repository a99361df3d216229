// The poses of a run over time. `_packed` in page.py wrote them.

const ABSENT = -(2 ** 31);

async function inflate(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

class Track {
  static async of(run, times) {
    return new Track(run, times, await inflate(run.track));
  }

  constructor(run, times, planes) {
    this.times = times;
    this.moving = run.moving;
    this.width = run.grains.length;
    this.rest = Float64Array.from(run.rest, (value) => value ?? NaN);
    this.places = new Map(run.moving.map((row, place) => [row, place]));
    const count = planes.length / 4;
    this.values = new Float64Array(count);
    for (let start = 0, series = 0; start < count; start += times.length, series++) {
      const grain = run.grains[series % this.width];
      for (let i = start, rate = 0, whole = 0; i < start + times.length; i++) {
        const unsigned =
          planes[i] | (planes[count + i] << 8) | (planes[2 * count + i] << 16) | (planes[3 * count + i] << 24);
        rate = (rate + ((unsigned >>> 1) ^ -(unsigned & 1))) | 0;
        whole = (whole + rate) | 0;
        this.values[i] = whole === ABSENT ? NaN : whole * grain;
      }
    }
  }

  value(row, part, frame) {
    const place = this.places.get(row);
    if (place === undefined) return this.rest[row * this.width + part];
    return this.values[(place * this.width + part) * this.times.length + frame];
  }

  position(row, frame) {
    return (this.width === 3 ? [0, 1] : [0, 1, 2]).map((part) => this.value(row, part, frame));
  }

  // All rows, blended between the two frames around a time.
  posesAt(time) {
    const { times, width, values } = this;
    const frame = frameAt(times, time);
    const next = Math.min(frame + 1, times.length - 1);
    const share = (time - times[frame]) / (times[next] - times[frame]) || 0;
    const poses = this.rest.slice();
    const from = new Float64Array(width);
    const to = new Float64Array(width);
    this.moving.forEach((row, place) => {
      for (let part = 0; part < width; part++) {
        const start = (place * width + part) * times.length;
        from[part] = values[start + frame];
        to[part] = values[start + next];
      }
      if (Number.isNaN(to[0])) to.set(from);
      takeShortWay(from, to);
      for (let part = 0; part < width; part++) {
        poses[row * width + part] = from[part] + (to[part] - from[part]) * Math.min(share, 1);
      }
    });
    return poses;
  }
}

function takeShortWay(from, to) {
  if (from.length === 3) {
    to[2] -= 2 * Math.PI * Math.round((to[2] - from[2]) / (2 * Math.PI));
  } else if (from[3] * to[3] + from[4] * to[4] + from[5] * to[5] + from[6] * to[6] < 0) {
    for (let part = 3; part < 7; part++) to[part] = -to[part];
  }
}

// The last frame that is not after the time.
function frameAt(times, time) {
  let [low, high] = [0, times.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (times[middle] <= time + 1e-9) low = middle;
    else high = middle - 1;
  }
  return low;
}

// For each row, a function from a point in its frame to the world.
function framesOf(poses, width) {
  const frames = [];
  for (let i = 0; i < poses.length; i += width) {
    const [x, y] = [poses[i], poses[i + 1]];
    if (width === 3) {
      const [cos, sin] = [Math.cos(poses[i + 2]), Math.sin(poses[i + 2])];
      frames.push((u, v) => [x + cos * u - sin * v, y + sin * u + cos * v]);
      continue;
    }
    const [z, a, b, c, d] = poses.subarray(i + 2, i + 7);
    const scale = 2 / (a * a + b * b + c * c + d * d);
    frames.push((u, v, w) => {
      const p = scale * (b * w - c * v), q = scale * (c * u - a * w), r = scale * (a * v - b * u);
      return [x + u + d * p + b * r - c * q, y + v + d * q + c * p - a * r, z + w + d * r + a * q - b * p];
    });
  }
  return frames;
}
