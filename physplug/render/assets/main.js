// Starts the player, and ties the page's buttons, keys and pointers to it.

function tieButtons(player, inspector, actions) {
  const { times, data } = player;
  for (const id of ["play", "apart", "overlaid", "zoom-in", "zoom-out", "fit", "follow", "theme", "to-divergence"]) {
    byId(id).addEventListener("click", () => actions[id]());
  }
  const scrub = Object.assign(byId("scrub"), { max: times.length - 1 });
  tieScrub(player, scrub);
  byId("speed").addEventListener("change", ({ target }) => (player.speed = Number(target.value)));
  for (const button of document.querySelectorAll(".jump")) {
    button.addEventListener("click", () => {
      inspector.choose(JSON.parse(button.dataset.actor));
      player.show(Number(button.dataset.time));
    });
  }
  // A control that was clicked would keep the space bar. One that was reached by Tab does.
  let clicked = false;
  addEventListener("pointerdown", () => (clicked = true));
  addEventListener("keydown", () => (clicked = false));
  addEventListener("click", ({ target }) => clicked && target.closest("button")?.blur());
  byId("speed").addEventListener("change", ({ target }) => clicked && target.blur());
  byId("follow").hidden = !data.shot.whole;
  byId("pan-key").hidden = !player.solid;
  byId("layouts").hidden = byId("overlay-key").hidden = player.runs.length === 1;
  byId("drag-does").textContent = player.solid ? "orbit" : "pan";
  if (data.divergence) {
    byId("to-divergence").hidden = byId("parting").hidden = byId("divergence-key").hidden = false;
    byId("parting").style.setProperty("--at", frameAt(times, data.divergence.time) / (times.length - 1 || 1));
  }
  player.listeners.push(() => {
    scrub.value = player.frame;
    scrub.style.setProperty("--played", `${(100 * player.frame) / (times.length - 1 || 1)}%`);
    scrub.ariaValueText = byId("clock").textContent = `${player.time.toFixed(2)} s`;
    byId("play").ariaLabel = player.playing ? "Pause" : "Play";
    const [icon, wanted] = [byId("play").querySelector("use").href, player.playing ? "#pause-icon" : "#play-icon"];
    if (icon.baseVal !== wanted) icon.baseVal = wanted;
    byId("apart").ariaPressed = !player.overlaid;
    byId("overlaid").ariaPressed = player.overlaid;
    byId("follow").ariaPressed = player.shot === data.shot;
    player.stage.classList.toggle("held", player.held);
  });
}

// A finger that lands on the slider may be about to scroll, so it counts once it slides or lifts.
function tieScrub(player, scrub) {
  let finger = null;
  const go = (frame) => player.step(frame - player.frame);
  const moved = ({ clientX, clientY }) => [Math.abs(clientX - finger.clientX), Math.abs(clientY - finger.clientY)];
  scrub.addEventListener("pointerdown", ({ pointerType, clientX, clientY }) => {
    finger = pointerType === "touch" ? { clientX, clientY } : null;
  });
  scrub.addEventListener("keydown", () => (finger = null));
  scrub.addEventListener("pointermove", (event) => {
    if (finger && moved(event)[0] > Math.max(moved(event)[1], 8)) finger = null;
  });
  scrub.addEventListener("pointerup", (event) => {
    if (!finger || moved(event)[1] > 8) return;
    go(finger.frame ?? player.frame);
    finger = null;
  });
  scrub.addEventListener("input", () => {
    if (!finger) return go(scrub.valueAsNumber);
    finger.frame = scrub.valueAsNumber;
    player.changed();
  });
}

function addEngineSwitches(player) {
  for (const run of player.runs.length > 1 ? player.runs : []) {
    const button = engineLabel("button", player.data.runs[run.index].label, engineColor(run.index));
    Object.assign(button, { ariaPressed: true, title: "Show or hide" });
    button.addEventListener("click", () => {
      run.shown = !run.shown || player.runs.filter(({ shown }) => shown).length === 1;
      button.ariaPressed = run.shown;
      player.arrange();
    });
    byId("engines").append(button);
  }
}

function tieKeys(player, actions) {
  const letters = {
    "+": actions["zoom-in"],
    "=": actions["zoom-in"],
    "-": actions["zoom-out"],
    0: actions.fit,
    o: () => actions[player.overlaid || player.runs.length === 1 ? "apart" : "overlaid"](),
    d: actions["to-divergence"],
    t: actions.theme,
    n: actions["next-actor"],
    p: actions["previous-actor"],
    escape: actions["no-actor"],
    i: () => player.pan(0, 30),
    j: () => player.pan(30, 0),
    k: () => player.pan(0, -30),
    l: () => player.pan(-30, 0),
  };
  const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

  function actionFor({ key, shiftKey, target }) {
    const arrow = arrows[key];
    if (Object.hasOwn(letters, key.toLowerCase())) return letters[key.toLowerCase()];
    if (arrow && shiftKey) return () => player.drag(-30 * arrow[0], -30 * arrow[1]);
    if (key === " " && !target.matches("button")) return actions.play;
    if (arrow?.[0] && !target.matches("input, .table")) return () => player.step(arrow[0]);
    if ((key === "Home" || key === "End") && target === player.stage) {
      return () => player.step((key === "Home" ? -1 : 1) * player.times.length);
    }
  }

  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
}

function tiePointers(player, inspector) {
  const { stage } = player;
  const pointers = new Map();
  const spread = ([a, b] = [...pointers.values()]) => Math.hypot(a[0] - b[0], a[1] - b[1]) || 1;
  let dragged = 0;
  stage.addEventListener("click", (event) => dragged < 5 && inspector.choose(actorAt(player, event.clientX, event.clientY)));
  stage.addEventListener("pointerdown", (event) => {
    dragged = 0;
    pointers.set(event.pointerId, [event.clientX, event.clientY]);
    stage.setPointerCapture(event.pointerId);
  });
  stage.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    const [x, y] = pointers.get(event.pointerId);
    const before = pointers.size > 1 && spread();
    pointers.set(event.pointerId, [event.clientX, event.clientY]);
    const moved = [(event.clientX - x) / pointers.size, (event.clientY - y) / pointers.size];
    dragged += Math.hypot(...moved);
    const scrolling = event.pointerType === "touch" && !before && !player.held && Math.abs(moved[1]) > Math.abs(moved[0]);
    if (scrolling) return;
    if (before) player.zoom(spread() / before);
    if (before || event.shiftKey || event.buttons > 1) player.pan(...moved);
    else player.drag(...moved);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    stage.addEventListener(type, (event) => pointers.delete(event.pointerId));
  }
  stage.addEventListener("contextmenu", (event) => player.solid && event.preventDefault());
  stage.addEventListener("dblclick", () => player.fit());
  stage.addEventListener(
    "wheel",
    (event) => {
      // The wheel scrolls the page until the stage has been clicked.
      const panel = event.target.closest("figure")?.getBoundingClientRect();
      if (!panel || !(event.ctrlKey || document.activeElement === stage)) return;
      event.preventDefault();
      const factor = Math.exp(-clamp(event.deltaY * (event.deltaMode ? 30 : 1), -120, 120) / 500);
      player.zoom(factor, event.clientX - panel.x - panel.width / 2, event.clientY - panel.y - panel.height / 2);
    },
    { passive: false },
  );
}

function tieTables() {
  for (const button of document.querySelectorAll(".unfold")) {
    const offer = button.textContent;
    button.addEventListener("click", () => {
      const unfolded = button.closest("section").classList.toggle("unfolded");
      Object.assign(button, { ariaExpanded: unfolded, textContent: unfolded ? "Show fewer" : offer });
    });
  }
}

function actionsOf(player, inspector) {
  const { divergence } = player.data;
  const layout = (overlaid) => () => Object.assign(player, { overlaid }).arrange();
  return {
    play: () => player.play(!player.playing),
    apart: layout(false),
    overlaid: layout(true),
    "zoom-in": () => player.zoom(1.4),
    "zoom-out": () => player.zoom(1 / 1.4),
    fit: () => player.fit(),
    follow: () => player.toggleFollowing(),
    "next-actor": () => inspector.next(1),
    "previous-actor": () => inspector.next(-1),
    "no-actor": () => inspector.choose(null),
    "to-divergence": () => {
      if (!divergence) return;
      inspector.point(null);
      inspector.choose(divergence.actor);
      player.show(divergence.time);
    },
    theme: () => {
      document.documentElement.dataset.theme = isDark() ? "light" : "dark";
      player.restyle();
    },
  };
}

const data = JSON.parse(byId("data").textContent);
const damaged = await loadImages(data.sketches, data.files);
if (damaged) byId("undrawn").append(` ${damaged} image ${damaged > 1 ? "files are" : "file is"} damaged, and not drawn.`);
const player = new Player(data, await Promise.all(data.runs.map((run) => Track.of(run, data.times))));
const inspector = new Inspector(player);
const actions = actionsOf(player, inspector);
tieButtons(player, inspector, actions);
addEngineSwitches(player);
tieKeys(player, actions);
tiePointers(player, inspector);
tieTables();
if (data.charts) addCharts(player, data.charts);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => player.restyle());
player.play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
window.player = player;
