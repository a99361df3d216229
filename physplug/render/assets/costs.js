// Error against time taken: a point for each setting of each engine, on two logarithmic axes.

function decades(values) {
  const [least, most] = extremes([values]);
  const [low, high] = [Math.log10(least) - 0.15, Math.log10(most) + 0.15];
  const factors = high - low < 2.5 ? [1, 2, 5] : [1];
  const ticks = [];
  for (let power = Math.floor(low); power <= high; power++) ticks.push(...factors.map((factor) => factor * 10 ** power));
  const share = (value) => (Math.log10(value) - low) / (high - low);
  return { ticks: ticks.filter((tick) => share(tick) >= 0 && share(tick) <= 1), share };
}

// An engine's first point is the engine as it was asked for.
function addCostChart(figure, engines) {
  const plot = figure.appendChild(shape("svg", { role: "img", "aria-label": "Error against time taken" }));
  const readout = element("p", { className: "about" }, "Point at a setting for its figures.");
  const legend = engines.map(({ name, index }) => engineLabel("span", name, engineColor(index)));
  figure.append(element("figcaption", {}, ...legend), readout);
  const points = engines.flatMap((engine) => engine.points);
  const floored = (excess) => Math.max(excess, 0.01);
  const across = decades(points.map(({ seconds }) => seconds));
  const up = decades([1, ...points.map(({ excess }) => floored(excess))]);
  const [left, top, bottom] = [56, 8, 276];
  const timeText = (seconds) => (seconds < 1 ? `${figures(1e3 * seconds)} ms` : `${figures(seconds)} s`);

  function draw() {
    const right = plot.clientWidth - 12;
    const x = (seconds) => left + across.share(seconds) * (right - left);
    const y = (excess) => bottom - up.share(floored(excess)) * (bottom - top);
    const level = (kind, excess) => shape("line", { class: kind, x1: left, x2: right, y1: y(excess), y2: y(excess) });
    const every = Math.ceil((60 * across.ticks.length) / Math.max(right - left, 60));
    const marks = engines.flatMap(({ index, points }) =>
      points.map(({ seconds, excess, text, role }) => {
        const style = `--color:${engineColor(index)}`;
        const mark = shape("circle", { class: `setting ${role}`, style, cx: x(seconds), cy: y(excess), r: role === "tried" ? 3.5 : 6 });
        mark.append(shape("title", {}, text));
        mark.addEventListener("pointerenter", () => (readout.textContent = text));
        return mark;
      }),
    );
    const cures = engines.flatMap(({ index, points: [from, ...rest] }) =>
      rest
        .filter(({ role }) => role === "remedy")
        .map((to) =>
          shape("path", { class: "series", style: `--color:${engineColor(index)}`, d: `M${x(from.seconds)} ${y(from.excess)}L${x(to.seconds)} ${y(to.excess)}` }),
        ),
    );
    plot.replaceChildren(
      ...up.ticks.flatMap((tick) => [
        level("grid", tick),
        shape("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, `${figures(tick)}×`),
      ]),
      ...across.ticks
        .filter((_, i) => i % every === 0)
        .map((tick) => shape("text", { x: x(tick), y: bottom + 18, "text-anchor": "middle" }, timeText(tick))),
      level("limit", 1),
      shape("text", { x: right - 6, y: y(1) - 5, "text-anchor": "end" }, "tolerance"),
      ...cures,
      ...marks,
    );
  }

  new ResizeObserver(draw).observe(figure);
}
