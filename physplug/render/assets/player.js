// The stage and its clock: which runs show, at what time, through what view.

const MARKED_PIXELS = 28;
const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const engineColor = (index) => `var(--engine-${index % 8})`;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function engineLabel(tag, text, color) {
  const label = element(tag, { className: "engine" }, text);
  label.style.setProperty("--color", color);
  return label;
}

const isDark = () =>
  (document.documentElement.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";

class Player {
  constructor(data, tracks) {
    this.data = data;
    this.times = data.times;
    this.solid = data.shot.up.length === 3;
    this.shader = this.solid ? new Shader(data) : null;
    this.stage = byId("stage");
    this.runs = data.runs.map((run, index) => {
      const label = engineLabel("figcaption", run.label, engineColor(index));
      const canvas = element("canvas", { role: "img", ariaLabel: `The scene on ${run.label}` });
      const figure = this.stage.appendChild(element("figure", {}, canvas, label));
      return { index, label, canvas, figure, track: tracks[index], sketch: data.sketches[run.sketch], shown: true };
    });
    Object.assign(this, { time: this.times[0], speed: 1, playing: false, overlaid: false, marked: null, density: 1 });
    this.shot = data.shot;
    this.listeners = [];
    this.fit();
    this.restyle();
    new ResizeObserver(() => requestAnimationFrame(() => this.arrange())).observe(this.stage);
    addEventListener("resize", () => this.arrange());
    this.arrange();
  }

  get frame() {
    return frameAt(this.times, this.time);
  }

  // The runs that each visible canvas shows.
  get panels() {
    const shown = this.runs.filter((run) => run.shown);
    return this.overlaid ? [shown] : shown.map((run) => [run]);
  }

  seek(time) {
    this.time = clamp(time, this.times[0], this.times.at(-1));
    this.changed();
  }

  step(frames) {
    this.play(false);
    this.seek(this.times[clamp(this.frame + frames, 0, this.times.length - 1)]);
  }

  play(playing) {
    if (playing && this.time >= this.times.at(-1)) this.time = this.times[0];
    // A close look at one moment would soon lose the scene.
    if (playing && this.view.before) {
      const { before, rows } = this.view;
      this.view = before;
      if (!this.sees(rows)) this.view = { ...before, before, rows, offset: before.offset.map(() => 0) };
    }
    Object.assign(this, { playing, clock: null });
    this.changed();
  }

  sees(rows) {
    const [run] = this.panels[0];
    const camera = this.camera(run);
    const [x, y] = camera.project(run.track.position(rows[run.index], this.frame));
    return x > 0 && y > 0 && x < camera.width && y < camera.height;
  }

  // An actor's row in each run, or -1.
  rowsOf(name) {
    return this.runs.map(({ sketch }) => sketch.names.indexOf(name));
  }

  // Stop at a moment. If the marked actor is small or out of sight, go to it until play goes on.
  show(time) {
    this.play(false);
    this.seek(time);
    this.view = this.view.before ?? this.view;
    const [run] = this.panels[0];
    const camera = this.camera(run);
    if (run.track.position(this.marked[run.index], this.frame).every(Number.isFinite)) {
      const [left, top, right, bottom] = this.outline(run, framesOf(run.track.posesAt(time), run.track.width), camera);
      const closer = clamp(MARKED_PIXELS / Math.max(right - left, bottom - top) || 1, 1, 20);
      if (closer > 1.5 || !(left > 0 && top > 0 && right < camera.width && bottom < camera.height)) {
        const offset = this.view.offset.map(() => 0);
        this.view = { ...this.view, before: this.view, rows: this.marked, offset, zoom: this.view.zoom * closer };
      }
    }
    byId("player").scrollIntoView({ block: "nearest" });
  }

  // Whether a finger on the stage moves the view. Until it is zoomed by hand, it scrolls the page.
  get held() {
    return (this.view.before ?? this.view).zoom !== 1;
  }

  toggleFollowing() {
    const { shot } = this.data;
    this.shot = this.shot === shot ? { ...shot, ...shot.whole, follow: null } : shot;
    this.fit();
    this.arrange();
  }

  fit() {
    const { up, angles } = this.shot;
    this.view = { offset: up.map(() => 0), zoom: 1, azimuth: angles[0], elevation: angles[1] };
    this.changed();
  }

  // The place `right` and `down` of a panel's middle stays where it is.
  zoom(factor, right = 0, down = 0) {
    const zoom = clamp(this.view.zoom * factor, 0.02, 2000);
    const held = this.camera(this.panels[0][0]).along(right, down);
    this.view.offset = plus(this.view.offset, held, 1 - this.view.zoom / zoom);
    this.view.zoom = zoom;
    this.changed();
  }

  pan(right, down) {
    this.view.offset = plus(this.view.offset, this.camera(this.panels[0][0]).along(right, down), -1);
    this.changed();
  }

  drag(right, down) {
    if (!this.solid) return this.pan(right, down);
    this.view.azimuth -= 0.4 * right;
    this.view.elevation = clamp(this.view.elevation + 0.4 * down, -89, 89);
    this.changed();
  }

  restyle() {
    this.theme = this.data.themes[isDark() ? "dark" : "light"];
    for (const run of this.runs) run.color = getComputedStyle(run.label, "::before").backgroundColor;
    this.changed();
  }

  // Picks the grid that shows the scene largest while the whole player stays on the screen.
  arrange() {
    const { panels, stage } = this;
    const { aspect } = this.shot;
    const room = Math.max(innerHeight * (stage.clientWidth < 600 ? 0.72 : 0.6), 220);
    let best = { size: -1 };
    for (let columns = 1; columns <= panels.length; columns++) {
      const [width, most] = [stage.clientWidth / columns, room / Math.ceil(panels.length / columns)];
      const size = Math.min(width / aspect, most);
      if (size > best.size) best = { size, columns, height: Math.min(Math.max(width / Math.min(aspect, 3), 120), most) };
    }
    stage.style.setProperty("--columns", best.columns);
    stage.style.setProperty("--height", `${Math.round(best.height)}px`);
    for (const run of this.runs) {
      run.figure.hidden = !panels.some(([first]) => first === run);
      run.label.hidden = this.overlaid || this.runs.length === 1;
    }
    this.changed();
  }

  changed() {
    this.request ??= requestAnimationFrame((now) => this.tick(now));
  }

  tick(now) {
    this.request = null;
    if (this.playing) {
      this.time += Math.min((now - (this.clock ?? now)) / 1000, 0.25) * this.speed;
      this.clock = now;
      if (this.time >= this.times.at(-1)) Object.assign(this, { time: this.times.at(-1), playing: false });
    }
    const start = performance.now();
    this.paint(this.density);
    this.density = clamp(this.density * (performance.now() - start > 25 ? 0.9 : 1.02), 0.5, 1);
    for (const listener of this.listeners) listener();
    clearTimeout(this.refinement);
    if (this.playing) this.changed();
    else if (this.solid) this.refinement = setTimeout(() => this.paint(2), 150);
  }

  camera(run, poses = run.track.posesAt(this.time)) {
    const { shot, view } = this;
    let middle = plus(plus(view.offset, shot.box[0], 0.5), shot.box[1], 0.5);
    const row = view.rows?.[run.index] ?? shot.follow;
    if (row !== null) {
      let place = shot.up.map((_, part) => poses[row * run.track.width + part]);
      for (let frame = this.frame; frame >= 0 && !Number.isFinite(place[0]); frame--) {
        place = run.track.position(row, frame);
      }
      if (Number.isFinite(place[0])) middle = view.rows ? plus(place, view.offset) : plus(middle, plus(place, shot.start, -1));
    }
    const azimuth = this.view.azimuth + shot.orbit * (this.time - this.times[0]);
    const Camera = this.solid ? OrbitCamera : FlatCamera;
    return new Camera(shot, { ...view, target: middle, azimuth }, run.canvas.clientWidth || 1, run.canvas.clientHeight || 1);
  }

  // The `density` of pixels in 3D is what the machine keeps up with, and finer once all is still.
  paint(density) {
    for (const runs of this.panels) {
      const { canvas } = runs[0];
      const poses = runs.map((run) => run.track.posesAt(this.time));
      const camera = this.camera(runs[0], poses[0]);
      const [width, height] = [camera.width, camera.height].map((side) => Math.round(side * devicePixelRatio));
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      const pen = canvas.getContext("2d");
      pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
      Object.assign(pen, { fillStyle: this.theme.background, lineJoin: "round", lineCap: "round" });
      pen.fillRect(0, 0, camera.width + 1, camera.height + 1);
      const frames = runs.map((run, i) => framesOf(poses[i], run.track.width));
      if (this.solid) this.shader.paint(pen, this.solidsOf(runs, frames), camera, Math.round(8 * density) / 8);
      runs.forEach((run, i) => this.paintRun(pen, run, frames[i], camera, i === 0));
      runs.forEach((run, i) => this.paintRing(pen, this.outline(run, frames[i], camera)));
    }
  }

  solidsOf(runs, frames) {
    const parts = (color) =>
      color.startsWith("#") ? [1, 3, 5].map((i) => parseInt(color.slice(i, i + 2), 16)) : color.match(/[\d.]+/g).map(Number);
    return runs.flatMap(({ sketch, color }, i) =>
      sketch.solids
        .filter(([row]) => i === 0 || !sketch.fixed[row])
        .map(([row, fill, form]) => ({
          form: sketch.forms[form],
          frame: frames[i][row],
          color: parts(this.overlaid && !sketch.fixed[row] ? color : (this.theme[fill] ?? fill)),
          // Where engines agree, the first shows rather than a speckle of all.
          bias: -2e-4 * i,
        })),
    );
  }

  paintRun(pen, { sketch, track, color }, frames, camera, withScenery) {
    const { frame, time } = this;
    for (const [row, paint] of sketch.trails) {
      const path = [];
      for (let past = frameAt(this.times, time - this.data.trailSeconds); past <= frame; past++) {
        path.push(track.position(row, past));
      }
      paintTrail(pen, path, camera, this.overlaid ? color : (this.theme[paint] ?? paint));
    }
    for (const figure of sketch.figures) {
      if (figure.life && !(figure.life[0] <= time && time < figure.life[1])) continue;
      const scenery = figure.rows.every((row) => sketch.fixed[row]);
      if (withScenery || !(scenery || figure.kind === "text")) {
        paintFigure(pen, figure, frames, camera, this.theme, this.overlaid && !scenery ? color : undefined);
      }
    }
  }

  // The rectangle on the screen around the marked actor.
  outline({ index, sketch }, frames, camera) {
    const row = this.marked?.[index];
    if (!frames[row]) return [NaN];
    const size = this.solid ? 3 : 2;
    const own = this.solid
      ? sketch.solids.filter(([owner]) => owner === row).map(([, , form]) => ({ points: sketch.forms[form][0], radius: 0 }))
      : sketch.figures.filter(({ rows, stroke }) => rows[0] === row && stroke !== "joint");
    const box = [Infinity, Infinity, -Infinity, -Infinity];
    for (const { kind, points, radius } of own.length ? own : [{ points: [0, 0, 0].slice(-size), radius: 0 }]) {
      for (let i = 0; i < (kind === "disc" ? 1 : points.length); i += size) {
        camera.project(frames[row](...points.slice(i, i + size))).forEach((pixel, axis) => {
          box[axis] = Math.min(box[axis], pixel - radius * camera.scale);
          box[axis + 2] = Math.max(box[axis + 2], pixel + radius * camera.scale);
        });
      }
    }
    return box;
  }

  paintRing(pen, box) {
    if (!box.every(Number.isFinite)) return;
    Object.assign(pen, { strokeStyle: this.theme.ink, lineWidth: 1.5 });
    pen.setLineDash([3, 4]);
    pen.beginPath();
    pen.roundRect(box[0] - 6, box[1] - 6, box[2] - box[0] + 12, box[3] - box[1] + 12, 8);
    pen.stroke();
    pen.setLineDash([]);
  }
}
