// One actor on every engine: by the pointer, under the player, and as its row of the table.

class Inspector {
  constructor(player) {
    this.player = player;
    this.verdicts = new Map(player.data.verdicts ?? []);
    this.rows = new Map([...document.querySelectorAll("tr[data-actor]")].map((row) => [JSON.parse(row.dataset.actor), row]));
    Object.assign(this, { pointed: null, chosen: null, shown: null, axis: null, pointer: null });
    for (const [name, row] of this.rows) {
      row.addEventListener("pointerenter", () => this.point(name));
      row.addEventListener("pointerleave", () => this.point(null));
      row.addEventListener("focusin", () => this.choose(name));
      row.addEventListener("click", () => this.choose(name));
    }
    player.stage.addEventListener("pointermove", (event) => {
      this.pointer = event.pointerType === "touch" || event.buttons ? null : [event.clientX, event.clientY];
      this.point(this.pointer && actorAt(player, ...this.pointer));
    });
    player.stage.addEventListener("pointerleave", () => this.point((this.pointer = null)));
    player.listeners.push(() => this.follow());
    const first = player.data.divergence?.actor ?? this.verdicts.keys().next().value;
    if (first !== undefined) this.display(first);
  }

  point(name) {
    this.pointed = name;
    this.light();
  }

  choose(name) {
    this.chosen = name;
    this.light();
  }

  // Goes through the actors that move, in the table's order.
  next(by) {
    const { names, fixed } = this.player.runs[0].sketch;
    const order = this.verdicts.size ? [...this.verdicts.keys()] : names.filter((_, row) => !fixed[row]);
    if (order.length) this.choose(order.at((Math.max(order.indexOf(this.chosen), by > 0 ? -1 : 0) + by) % order.length));
  }

  light() {
    const name = this.pointed ?? this.chosen;
    for (const [own, row] of this.rows) row.classList.toggle("lit", own === name);
    this.player.marked = name === null ? null : this.player.rowsOf(name);
    // A row that is pointed at must stay where it is, so only a click may change what is above it.
    const wanted = this.pointer ? name : this.chosen;
    if (wanted !== null && wanted !== this.shown) this.display(wanted);
    this.player.changed();
  }

  heading(name) {
    const verdict = this.verdicts.get(name) ?? (this.player.data.verdicts && "static");
    return [element("b", {}, name), ...(verdict ? [" ", element("span", { className: `badge ${verdict}` }, verdict)] : [])];
  }

  places(name) {
    const { runs, frame, data } = this.player;
    const rows = this.player.rowsOf(name);
    return runs.map(({ index, track }) => {
      const place = track.position(rows[index], frame);
      const decimals = clamp(Math.floor(-Math.log10(data.runs[index].grains[0])), 0, 9);
      const text = place.every(Number.isFinite) ? `(${place.map((part) => part.toFixed(decimals)).join(", ")}) ${data.unit}` : "not there";
      return element("li", {}, engineLabel("span", data.runs[index].label, engineColor(index)), " ", text.replaceAll("-", "−"));
    });
  }

  display(name, axis = null) {
    const { runs, times, data } = this.player;
    const rows = this.player.rowsOf(name);
    const frames = [...new Set(Array.from({ length: 600 }, (_, i) => Math.round((i * (times.length - 1)) / 599)))];
    const paths = data.shot.up.map((_, part) =>
      runs.map(({ index, track }) =>
        frames.map((frame) => track.value(rows[index], part, frame)).map((value) => (Number.isFinite(value) ? value : null)),
      ),
    );
    const range = (lists) => extremes(lists).reduce((low, high) => high - low);
    const gap = (lists) => Math.max(...frames.map((_, i) => range(lists.map((values) => values[i]))));
    const interest = paths.map((lists) => gap(lists) + 1e-6 * range(lists));
    axis ??= interest.indexOf(Math.max(...interest));
    Object.assign(this, { shown: name, axis });
    byId("inspector").hidden = false;
    byId("inspected").replaceChildren(...this.heading(name));
    byId("axes").replaceChildren(
      ...paths.map((_, part) =>
        element("button", { ariaPressed: part === axis, onclick: () => this.display(name, part) }, "xyz"[part]),
      ),
    );
    this.removeChart?.();
    this.removeChart = chart(byId("actor-chart"), this.player, {
      title: `The ${"xyz"[axis]} of ${name} over time`,
      times: frames.map((frame) => times[frame]),
      axis: linearAxis(paths[axis]),
      series: byEngine(this.player, paths[axis]),
      tickText: (value) => `${figures(value, 6)} ${data.unit}`,
    });
    this.player.changed();
  }

  follow() {
    if (this.shown !== null) byId("places").replaceChildren(...this.places(this.shown));
    const tip = byId("tip");
    tip.hidden = !this.pointer || this.pointed === null;
    if (tip.hidden) return;
    tip.replaceChildren(...this.heading(this.pointed), element("ul", {}, ...this.places(this.pointed)));
    const [x, y] = this.pointer;
    tip.style.left = `${clamp(x + 14, 0, document.documentElement.clientWidth - tip.offsetWidth)}px`;
    tip.style.top = `${y + 14 + tip.offsetHeight > innerHeight ? y - 14 - tip.offsetHeight : y + 14}px`;
  }
}
