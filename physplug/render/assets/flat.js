// Figures on a canvas, and the 2D camera. sketch.py says what each kind of figure is.

class FlatCamera {
  constructor(shot, view, width, height) {
    const [lower, upper] = shot.box;
    Object.assign(this, { width, height, target: view.target, down: -shot.up[1] });
    this.scale = view.zoom * Math.min(width / (upper[0] - lower[0] || 1e-9), height / (upper[1] - lower[1] || 1e-9));
  }

  project([x, y]) {
    return [
      (x - this.target[0]) * this.scale + this.width / 2,
      (y - this.target[1]) * this.scale * this.down + this.height / 2,
    ];
  }

  // The move in the world that looks like this one on the screen.
  along(right, down) {
    return [right / this.scale, (down * this.down) / this.scale];
  }
}

// `ghost` is a colour in which to draw a see-through outline instead.
function paintFigure(pen, figure, frames, camera, theme, ghost) {
  const size = figure.points.length / figure.rows.length;
  const points = figure.rows.map((row, i) => {
    const at = i * size;
    return camera.project(frames[row](figure.points[at], figure.points[at + 1], figure.points[at + 2]));
  });
  if (points.some(([x]) => Number.isNaN(x))) return;
  const fill = figure.fill && (theme[figure.fill] ?? figure.fill);
  const stroke = ghost ?? (figure.stroke && (theme[figure.stroke] ?? figure.stroke));
  const radius = figure.radius * camera.scale;
  const [[x, y], second] = points;
  pen.lineWidth = ghost ? 1.25 : figure.width;
  pen.beginPath();
  switch (figure.kind) {
    case "text":
      return paintText(pen, figure.text, points, fill, camera.scale > 0);
    case "image":
      return ghost ? undefined : paintImage(pen, figure, points);
    case "area":
      trace(pen, points);
      pen.closePath();
      break;
    case "line":
      trace(pen, points);
      pen.lineWidth = Math.max(pen.lineWidth, 2 * radius);
      break;
    case "spring":
      trace(pen, coils(...points));
      break;
    case "dot":
      if (radius > 1 && !ghost) pen.arc(x, y, Math.min(radius, 2.5), 0, 2 * Math.PI);
      break;
    case "disc":
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      if (second && radius > 3) trace(pen, points);
  }
  if (fill) {
    pen.fillStyle = ghost ?? fill;
    pen.globalAlpha = ghost ? 0.16 : 1;
    pen.fill();
    pen.globalAlpha = 1;
  }
  if (stroke) {
    pen.strokeStyle = stroke;
    pen.stroke();
  }
}

function trace(pen, points) {
  points.forEach(([x, y], i) => (i ? pen.lineTo(x, y) : pen.moveTo(x, y)));
}

function coils(start, end) {
  const [x, y] = [end[0] - start[0], end[1] - start[1]];
  const sway = Math.min(0.12, 4 / (Math.hypot(x, y) || 1));
  const bends = Array.from({ length: 14 }, (_, i) => {
    const [along, aside] = [0.15 + (0.7 * i) / 13, i % 13 ? sway * (-1) ** i : 0];
    return [start[0] + x * along - y * aside, start[1] + y * along + x * aside];
  });
  return [start, ...bends, end];
}

function paintText(pen, text, [[x, y], [endX, endY]], color, turns) {
  const size = Math.hypot(endX - x, endY - y);
  if (!color || size < 2) return;
  pen.save();
  pen.translate(x, y);
  pen.rotate(turns ? Math.atan2(endY - y, endX - x) : 0);
  pen.scale(size / 20, size / 20);
  Object.assign(pen, { font: "20px system-ui, sans-serif", textAlign: "center" });
  pen.fillStyle = color;
  pen.fillText(text, 0, 7);
  pen.restore();
}

function paintImage(pen, { image, square, tint }, [[x, y], right, up]) {
  if (!image) return;
  const reach = square ? image.width / image.height : 1;
  pen.save();
  pen.transform(right[0] - x, right[1] - y, x - up[0], y - up[1], x, y);
  pen.globalAlpha = tint[3];
  pen.drawImage(image, -reach, -1, 2 * reach, 2);
  pen.restore();
}

// Gives each image figure its tinted picture. It returns how many files are damaged.
async function loadImages(sketches, files) {
  const decoded = await Promise.all(
    files.map((src) => {
      const image = Object.assign(new Image(), { src });
      return image.decode().then(() => image, () => null);
    }),
  );
  for (const figure of sketches.flatMap((sketch) => sketch.figures)) {
    const image = decoded[figure.file];
    if (image) figure.image = Math.min(...figure.tint.slice(0, 3)) < 1 ? tinted(image, figure.tint) : image;
  }
  return decoded.filter((image) => !image).length;
}

function tinted(image, tint) {
  const canvas = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
  const pen = canvas.getContext("2d");
  pen.drawImage(image, 0, 0);
  const pixels = pen.getImageData(0, 0, image.width, image.height);
  for (let i = 0; i < pixels.data.length; i++) if (i % 4 < 3) pixels.data[i] *= tint[i % 4];
  pen.putImageData(pixels, 0, 0);
  return canvas;
}

function paintTrail(pen, path, camera, color) {
  const points = path.map((point) => camera.project(point)).filter(([x]) => !Number.isNaN(x));
  Object.assign(pen, { strokeStyle: color, lineWidth: 2, lineCap: "butt" });
  for (let i = 1; i < points.length; i++) {
    pen.globalAlpha = (0.7 * i) / points.length;
    pen.beginPath();
    trace(pen, points.slice(i - 1, i + 1));
    pen.stroke();
  }
  Object.assign(pen, { globalAlpha: 1, lineCap: "round" });
}
