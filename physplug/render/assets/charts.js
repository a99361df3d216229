// Charts over time. They follow the player's clock, and a click sets it.

function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

function figures(value, digits = 3) {
  const size = Math.abs(value);
  const extreme = size >= 1e7 || (size > 0 && size < 1e-4);
  const text = extreme
    ? Number(value.toPrecision(digits)).toExponential()
    : (value + 0).toLocaleString("en", { maximumSignificantDigits: digits });
  return text.replaceAll("-", "−");
}

function lengthText(length, unit) {
  if (unit !== "m") return `${figures(length)} ${unit}`;
  const units = [[1e3, "km"], [1, "m"], [1e-2, "cm"], [1e-3, "mm"], [1e-6, "µm"]];
  const [size, name] = units.find(([size]) => length >= size * 0.999) ?? [];
  return size ? `${figures(length / size)} ${name}` : length ? "< 1 µm" : "0";
}

function extremes(lists) {
  const values = lists.flat().filter((value) => value !== null);
  return values.length ? [Math.min(...values), Math.max(...values)] : [0, 0];
}

function roundTicks(low, high, count) {
  const least = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step);
}

function linearAxis(lists) {
  const [least, most] = extremes(lists);
  const margin = Math.max(0.06 * (most - least), 1e-4 * Math.abs(most)) || 1;
  const [low, high] = [least - margin, most + margin];
  return { ticks: roundTicks(low, high, 6), share: (value) => (value - low) / (high - low) };
}

function logAxis(lists, tolerance) {
  const most = Math.max(extremes(lists)[1], tolerance, 1e-6);
  const high = Math.ceil(Math.log10(most) + 0.05);
  const low = Math.floor(Math.log10(tolerance || most / 100)) - 2;
  const every = Math.ceil((high - low) / 6);
  const ticks = Array.from({ length: Math.floor((high - low) / every) + 1 }, (_, i) => 10 ** (low + i * every));
  return { ticks, share: (value) => Math.max((Math.log10(value) - low) / (high - low), 0) };
}

// A series has a `name`, a `color` and `values`, and may be the `band` or the `main` one.
// Without `valueText` there is no legend. It returns a function that removes the chart.
function chart(figure, player, { title, times, axis, series, tickText, valueText, limit }) {
  const plot = figure.appendChild(shape("svg", { role: "img", "aria-label": title }));
  const readouts = series.map(() => element("b"));
  const legend = series.map(({ name, color, main }, i) => {
    const entry = engineLabel("span", name, color);
    entry.classList.toggle("wide", Boolean(main));
    entry.append(readouts[i]);
    return entry;
  });
  if (valueText) figure.append(element("figcaption", {}, ...legend));
  const [start, span] = [times[0], times.at(-1) - times[0] || 1];
  const labels = axis.ticks.map(tickText);
  const [left, top, bottom] = [12 + 7.2 * Math.max(...labels.map((label) => label.length)), 8, 216];
  const right = () => plot.clientWidth - 12;
  const x = (time) => left + ((time - start) / span) * (right() - left);
  const y = (value) => bottom - axis.share(value) * (bottom - top);
  const upright = (kind, time) => shape("line", { class: kind, x1: x(time), x2: x(time), y1: top, y2: bottom });
  const level = (kind, value) => shape("line", { class: kind, x1: left, x2: right(), y1: y(value), y2: y(value) });
  let cursor = upright("cursor", start);

  function curve({ values, color, band, main }) {
    const steps = values.map((value, i) =>
      value === null ? "" : `${values[i - 1] == null && !band ? "M" : "L"}${x(times[i]).toFixed(1)} ${y(value).toFixed(1)}`,
    );
    if (band) return shape("path", { class: "band", d: `M${left} ${bottom}${steps.join("")}V${bottom}Z` });
    return shape("path", { class: main ? "series main" : "series", style: `--color:${color}`, d: steps.join("") });
  }

  function follow() {
    const frame = frameAt(times, player.time);
    cursor.replaceWith((cursor = upright("cursor", player.time)));
    (valueText ? series : []).forEach(({ values, notes }, i) => {
      const note = notes?.[frame] && values[frame] ? `, ${notes[frame]}` : "";
      readouts[i].textContent = values[frame] === null ? "–" : valueText(values[frame]) + note;
    });
  }

  function draw() {
    const parting = player.data.divergence;
    plot.replaceChildren(
      ...series.filter(({ band }) => band).map(curve),
      ...axis.ticks.flatMap((tick, i) => [
        level("grid", tick),
        shape("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, labels[i]),
      ]),
      ...roundTicks(start, start + span, Math.max(plot.clientWidth / 70, 2)).map((time) =>
        shape("text", { x: x(time), y: bottom + 18, "text-anchor": "middle" }, `${figures(time, 5)} s`),
      ),
      ...(limit ? [level("limit", limit), shape("text", { x: right() - 6, y: y(limit) - 5, "text-anchor": "end" }, "tolerance")] : []),
      ...(parting ? [upright("parting", parting.time)] : []),
      ...series.filter(({ band }) => !band).reverse().map(curve),
      cursor,
    );
    follow();
  }

  function scrub(event) {
    player.play(false);
    player.seek(start + (span * (event.clientX - plot.getBoundingClientRect().left - left)) / (right() - left));
  }

  // A finger may be about to scroll the page, so only its tap counts.
  for (const type of ["pointerdown", "pointermove"]) {
    plot.addEventListener(type, (event) => event.buttons && event.pointerType !== "touch" && scrub(event));
  }
  plot.addEventListener("click", scrub);
  player.listeners.push(follow);
  const observer = new ResizeObserver(draw);
  observer.observe(figure);
  return () => {
    observer.disconnect();
    player.listeners.splice(player.listeners.indexOf(follow), 1);
    figure.replaceChildren();
  };
}

const byEngine = (player, lists) =>
  lists.map((values, i) => ({ name: player.data.runs[i].label, color: engineColor(i), values }));

function addCharts(player, { times, tolerance, given, divergence, noise, actors, energy, costs }) {
  const asLength = (length) => lengthText(length, player.data.unit);
  if (costs.length) addCostChart(byId("cost-chart"), costs);
  chart(byId("divergence-chart"), player, {
    title: "The widest gap between engines over time, and the gap that would not count",
    times,
    axis: logAxis([divergence, noise], tolerance),
    series: [
      { name: "gap", color: "var(--ink)", values: divergence, notes: actors, main: true },
      { name: "would not count", color: "var(--rule)", values: noise, band: true },
    ],
    tickText: asLength,
    valueText: asLength,
    limit: given && tolerance,
  });
  chart(byId("energy-chart"), player, {
    title: "Each engine's energy over time",
    times,
    axis: linearAxis(energy),
    series: byEngine(player, energy),
    tickText: (joules) => `${figures(joules, 6)} J`,
    valueText: (joules) => `${figures(joules, 4)} J`,
  });
}
