// Starts the explorer, and binds the pointer, the keys and the controls to it.
import { button, byId, counted, html } from "./dom.js";
import { Explorer } from "./explorer.js";
import { MAX_HITS, search } from "./search.js";
import { column, loadHeap, manifest } from "./store.js";

const explorer = new Explorer(await loadHeap(0, manifest.form));
const searchField = /** @type {HTMLInputElement} */ (byId("search"));
const PAN_STEP = 120;
const TYPING_PAUSE = 200;

/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {Record<string, () => Promise<void> | void>} */
const KEYS = {
  "Enter": () => explorer.unfold(explorer.boxOf(explorer.selected)?.group ?? 0),
  "Backspace": foldAroundSelection,
  "u": async () => void (await explorer.unfoldLevel()),
  "f": () => explorer.foldLevel(),
  "n": () => explorer.visitFault(explorer.fault + 1),
  "p": () => explorer.visitFault(Math.max(explorer.fault, 0) - 1),
  "c": () => explorer.visitChange(),
  "[": () => explorer.turnTo(explorer.index - 1, explorer.form),
  "]": () => explorer.turnTo(explorer.index + 1, explorer.form),
  "+": () => explorer.camera.zoom(1.25),
  "=": () => explorer.camera.zoom(1.25),
  "-": () => explorer.camera.zoom(0.8),
  "0": () => explorer.fit(),
  "/": () => searchField.select(),
  "t": switchTheme,
};

async function foldAroundSelection() {
  const box = explorer.boxOf(explorer.selected);
  const { parent, groupOf } = explorer.heap;
  const group = box && (box.group < 0 ? groupOf[box.object] : parent[box.group]);
  if (group) await explorer.fold(group);
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  if (key === "Escape") return byId("canvas").focus();
  const isTaken = target instanceof Element && target.matches(key === "Enter" ? "input, select, button, summary" : "#search, select");
  const isSliding = target === byId("step") && key in ARROWS;
  if (isTaken || isSliding || event.ctrlKey || event.metaKey || !(key in KEYS || key in ARROWS)) return;
  event.preventDefault();
  if (key in KEYS) return explorer.act(KEYS[key]);
  const [right, down] = ARROWS[key];
  byId("canvas").focus();
  if (event.shiftKey) explorer.camera.pan(-right * PAN_STEP, -down * PAN_STEP);
  else explorer.act(() => explorer.step(right, down));
}

/** @param {MouseEvent} event */
function onClick(event) {
  const target = /** @type {Element} */ (event.target);
  const [tab, drawn] = [target.closest(".tab"), target.closest(".box")];
  const box = explorer.scene.byKey.get(Number(drawn?.getAttribute("data-key") ?? NaN));
  if (explorer.camera.hasDragged) return;
  if (tab) return explorer.act(() => explorer.fold(Number(tab.getAttribute("data-group"))));
  const opens = event.detail === 2 || target.matches(".band, .title");
  if (box && box.group >= 0 && opens) explorer.act(() => explorer.unfold(box.group));
  else explorer.act(() => explorer.select(box?.object ?? -1));
}

/** @param {boolean} goesToFirst */
async function runSearch(goesToFirst) {
  const [query, { heap }] = [searchField.value.trim(), explorer];
  const visit = (/** @type {number} */ object) => explorer.act(() => explorer.visit(object));
  if (!query) return byId("results").replaceChildren();
  for await (const { hits, share } of search(heap, query)) {
    if (query !== searchField.value.trim() || heap !== explorer.heap) return;
    const found = hits.length < MAX_HITS ? counted(hits.length, "result") : `The first ${MAX_HITS} results`;
    const heading = share < 1 ? `Searching, ${Math.round(share * 100)}%` : found;
    const items = hits.map(({ object, title, detail }) => button(() => visit(object), title, " ", html("span", "muted", detail)));
    byId("results").replaceChildren(html("h2", "", heading), html("div", "list", ...items));
    if (goesToFirst && hits.length) {
      goesToFirst = false;
      visit(hits[0].object);
      byId("canvas").focus();
    }
  }
}

function bindControls() {
  const buttons = { unfold: "u", fold: "f", fit: "0", theme: "t", earlier: "[", later: "]" };
  for (const [id, key] of Object.entries(buttons)) {
    byId(id).addEventListener("click", () => explorer.act(KEYS[key]));
  }
  const valueOf = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id)).value;
  byId("form").addEventListener("change", () => explorer.act(() => explorer.turnTo(explorer.index, valueOf("form"))));
  byId("step").addEventListener("change", () => explorer.act(() => explorer.turnTo(Number(valueOf("step")), explorer.form)));
  byId("canvas").addEventListener("click", onClick);
  document.addEventListener("keydown", onKey);
  let timer = 0;
  searchField.addEventListener("input", () => {
    clearTimeout(timer);
    timer = window.setTimeout(() => runSearch(false), TYPING_PAUSE);
  });
  searchField.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    clearTimeout(timer);
    runSearch(true);
  });
}

bindControls();
byId("series").hidden = byId("legend-changed").hidden = manifest.heaps.length < 2;
explorer.act(async () => {
  explorer.introduce();
  await explorer.redraw();
  explorer.fit();
  for (let depth = 0; depth < manifest.depth; depth++) {
    if (!(await explorer.unfoldLevel())) break;
  }
  byId("canvas").focus();
  // The first selection will need these.
  setTimeout(() => Object.values(explorer.heap.entry.paths).forEach(column));
});
