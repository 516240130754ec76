// The state of the page, and all that a user can do to it.
import { Camera } from "./camera.js";
import { button, byId, counted, html } from "./dom.js";
import { inspect } from "./inspect.js";
import { arrange, headroom } from "./layout.js";
import { highlight, paint } from "./paint.js";
import { MAX_BOXES, compose, groupsAround } from "./scene.js";
import { column, loadHeap, manifest } from "./store.js";

/**
 * @typedef {import("./scene.js").Box} Box
 * @typedef {import("./store.js").Heap} Heap
 */

/** Below this scale, text cannot be read. */
const LEGIBLE = 0.6;

/** @param {Box[]} boxes */
function boundsOf(boxes) {
  return {
    left: Math.min(...boxes.map((box) => box.x)),
    top: Math.min(...boxes.map((box) => box.y - headroom(box))),
    right: Math.max(...boxes.map((box) => box.x + box.width)),
    bottom: Math.max(...boxes.map((box) => box.y + box.height)),
  };
}

export class Explorer {
  camera = new Camera(byId("canvas"));
  index = 0;
  form = manifest.form;
  /** @type {Set<number>} */
  open = new Set();
  /** @type {import("./scene.js").Scene} */
  scene = { boxes: [], byKey: new Map(), undrawn: 0 };
  bounds = { left: 0, top: 0, right: 0, bottom: 0 };
  /** The selected box shows or holds this object. */
  selected = -1;
  fault = -1;
  pending = Promise.resolve();

  /** @param {Heap} heap */
  constructor(heap) {
    this.heap = heap;
  }

  /**
   * Actions wait for data, so they take turns.
   * @param {() => Promise<void> | void} action
   */
  act(action) {
    document.body.ariaBusy = "true";
    const done = this.pending.then(action).catch(reportError).then(() => {
      if (this.pending === done) document.body.ariaBusy = "false";
    });
    this.pending = done;
  }

  /** @param {number} object */
  boxOf(object) {
    const shut = groupsAround(this.heap, object).find((group) => !this.open.has(group));
    return object < 0 ? undefined : this.scene.byKey.get(shut ? -shut : object);
  }

  /** @param {Box | undefined} anchor The box of `object` takes its place on the screen. */
  async redraw(anchor = undefined, object = anchor?.object ?? -1) {
    this.scene = await compose(this.heap, this.open);
    this.bounds = arrange(this.scene.boxes);
    paint(this.scene.boxes);
    const [moved, { scale }] = [this.boxOf(object), this.camera];
    if (anchor && moved) this.camera.pan((anchor.x - moved.x) * scale, (anchor.y - moved.y) * scale);
    const { undrawn } = this.scene;
    const notes = [...manifest.notes, ...this.heap.entry.notes];
    if (undrawn) notes.push(`${undrawn.toLocaleString("en")} more are not drawn, past ${MAX_BOXES} boxes; fold something`);
    byId("notes").replaceChildren(...notes.map((note) => html("p", "muted", `Note: ${note}.`)));
    byId("empty").hidden = this.scene.boxes.length > 0;
    await this.select(this.selected);
  }

  /** @param {number} object */
  async select(object) {
    const box = this.boxOf((this.selected = object));
    highlight(box?.key);
    const actions = {
      visit: (/** @type {number} */ target) => this.act(() => this.visit(target)),
      unfold: (/** @type {number} */ group) => this.act(() => this.unfold(group)),
      fold: (/** @type {number} */ group) => this.act(() => this.fold(group)),
    };
    const hint = html("p", "muted", "Click a box to inspect it. Double-click a group, or click its +, to unfold it.");
    byId("details").replaceChildren(...(box ? await inspect(this.heap, box, actions) : [hint]));
  }

  fit() {
    this.camera.fit(this.bounds);
  }

  /** @param {number} group */
  async unfold(group) {
    const [anchor, before] = [this.scene.byKey.get(-group), this.scene.byKey];
    if (!anchor || group <= 0) return;
    this.open.add(group);
    this.selected = anchor.object;
    await this.redraw(anchor);
    const fresh = this.scene.boxes.filter((box) => !before.has(box.key));
    if (!fresh.length) return;
    const needed = Math.max(LEGIBLE, this.camera.scaleFor(boundsOf(fresh)));
    this.camera.zoom(Math.min(1, needed / this.camera.scale));
    this.camera.show(boundsOf(fresh));
    this.camera.show(boundsOf([this.boxOf(anchor.object) ?? anchor]));
  }

  /** @param {number} group */
  async fold(group) {
    const anchor = this.boxOf((this.selected = this.heap.head[group]));
    this.open.delete(group);
    for (const inner of [...this.open].sort((a, b) => a - b)) {
      const parent = this.heap.parent[inner];
      if (parent > 0 && !this.open.has(parent)) this.open.delete(inner);
    }
    await this.redraw(anchor);
    const folded = this.boxOf(this.selected);
    if (folded) this.camera.show(boundsOf([folded]));
  }

  /** Opens each group that is in sight, while there is room. Says whether there was any. */
  async unfoldLevel() {
    const room = Math.max(0, (MAX_BOXES - this.scene.boxes.length) / 16);
    const groups = this.scene.boxes.filter((box) => box.group >= 0).slice(0, room);
    groups.forEach((box) => this.open.add(box.group));
    await this.redraw();
    this.fit();
    return groups.length > 0;
  }

  async foldLevel() {
    const parents = new Set([...this.open].map((group) => this.heap.parent[group]));
    this.open = new Set([...this.open].filter((group) => parents.has(group)));
    await this.redraw();
    this.fit();
  }

  /**
   * Opens the way to an object, and selects it.
   * @param {number} object
   */
  async visit(object) {
    groupsAround(this.heap, (this.selected = object)).forEach((group) => this.open.add(group));
    await this.redraw();
    const box = this.boxOf(object);
    if (this.camera.scaleFor(this.bounds) >= LEGIBLE) this.fit();
    else if (box) this.camera.fit(boundsOf([box]), Math.max(this.camera.scale, 0.9));
  }

  /** @param {number} index */
  async visitFault(index) {
    const { faults } = this.heap;
    if (!faults.length) return;
    this.fault = (index + faults.length) % faults.length;
    this.listFaults();
    await this.visit(faults[this.fault].object);
  }

  async visitChange() {
    const marked = await column(this.heap.entry.marked);
    if (marked.length) await this.visit(marked.find((object) => object > this.selected) ?? marked[0]);
  }

  listFaults() {
    const { faults, folding: { untold } } = this.heap;
    const items = faults.map(({ kind, message }, index) => {
      const item = button(() => this.act(() => this.visitFault(index)), html("b", "", kind), " ", message);
      return Object.assign(item, { ariaCurrent: String(index === this.fault) });
    });
    const heading = faults.length ? counted(faults.length + untold, "fault") : "No faults found";
    const rest = untold ? [html("p", "muted", `${untold.toLocaleString("en")} are left out for size.`)] : [];
    byId("faults").replaceChildren(html("h2", "", heading), html("div", "list", ...items), ...rest);
    items[this.fault]?.scrollIntoView({ block: "nearest" });
  }

  /**
   * Selects the nearest box in a direction.
   * @param {number} right
   * @param {number} down
   */
  async step(right, down) {
    const from = this.boxOf(this.selected);
    const cost = (/** @type {Box} */ box) => {
      if (!from) return box.x + 2 * box.y;
      const [x, y] = [box.x + box.width / 2 - from.x - from.width / 2, box.y - from.y];
      const ahead = x * right + y * down;
      return ahead > from.width * Math.abs(right) / 2 ? ahead + 2 * Math.abs(x * down + y * right) : Infinity;
    };
    const [next] = this.scene.boxes.filter((box) => cost(box) < Infinity).sort((a, b) => cost(a) - cost(b));
    if (!next) return;
    this.camera.show(boundsOf([next]));
    await this.select(next.object);
  }

  /**
   * Turns to another heap or shape. What was open stays open, and the picture stays in place.
   * @param {number} index
   * @param {string} form
   */
  async turnTo(index, form) {
    if (!manifest.heaps[index]) return;
    const [old, heap] = [this.heap, await loadHeap(index, form)];
    const [before, after] = await Promise.all([column(old.entry.identity), column(heap.entry.identity)]);
    const objects = [this.selected, ...this.scene.boxes.map((box) => box.object)];
    const successors = new Map(objects.map((object) => [before[object], -1]));
    after.forEach((identity, object) => successors.has(identity) && successors.set(identity, object));
    const successor = (/** @type {number} */ object) => successors.get(before[object]) ?? -1;
    const anchor = [this.boxOf(this.selected), ...this.scene.boxes].find((box) => box && successor(box.object) >= 0);
    this.open = new Set(this.scene.boxes.flatMap(({ object, group }) => {
      const depth = group < 0 ? Infinity : groupsAround(old, object).indexOf(group);
      return groupsAround(heap, successor(object)).slice(0, depth);
    }));
    Object.assign(this, { heap, index, form, selected: successor(this.selected), fault: -1 });
    this.introduce();
    await this.redraw(anchor, anchor && successor(anchor.object));
    if (!anchor) this.fit();
  }

  introduce() {
    const { name, count, changes } = this.heap.entry;
    byId("name").textContent = name;
    document.title = `${name} – heapwright`;
    byId("count").textContent = counted(count, "object");
    byId("changes").textContent = `${this.index + 1} of ${manifest.heaps.length}${changes ? `: ${changes}` : ""}`;
    Object.assign(byId("step"), { max: manifest.heaps.length - 1, value: this.index });
    Object.assign(byId("form"), { value: this.form });
    byId("results").replaceChildren();
    this.listFaults();
  }
}
