// The boxes and wires that show a heap while some of its groups are open.
import { STYLE, loadCaption, loadObject } from "./store.js";

/**
 * @typedef {import("./store.js").Heap} Heap
 * @typedef {{label: string, text: string, mark: string, isFoot: boolean, isFaint: boolean,
 *   x: number, y: number}} Row
 * @typedef {{from: Box, row: Row | null, to: Box, style: number, mark: string}} Wire
 */

/**
 * A shut group, or an object if `group` is -1. `key` names either.
 * @typedef {{key: number, group: number, object: number, title: string, classes: string[],
 *   rows: Row[], pin: string, tab: {group: number, title: string} | null, hangs: Wire | null,
 *   wires: Wire[], x: number, y: number, width: number, height: number}} Box
 * @typedef {{boxes: Box[], byKey: Map<number, Box>, undrawn: number}} Scene
 */

export const MAX_BOXES = 1200;
/** How many unremarkable rows an object shows, and how many stray wires a box. */
const PLAIN_ROWS = 8;
const STRAY_WIRES = 6;

/**
 * The groups around an object, outermost first, without the heap itself.
 * @param {Heap} heap
 * @param {number} object
 */
export function groupsAround(heap, object) {
  const groups = [];
  for (let group = heap.groupOf[object]; group > 0; group = heap.parent[group]) groups.push(group);
  return groups.reverse();
}

/**
 * The keys of the boxes in sight, and a way to find the one that shows or holds an object. A key is
 * an object's number, or a group's negated.
 * @param {Heap} heap
 * @param {Set<number>} open
 */
function boxKeys({ parent, groupOf }, open) {
  const cover = new Int32Array(parent.length);
  const keys = [];
  for (let group = 1; group < parent.length; group++) {
    cover[group] = cover[parent[group]] || (open.has(group) ? 0 : -group);
    if (cover[group] === -group) keys.push(-group);
  }
  for (let object = 0; object < groupOf.length; object++) {
    if (groupOf[object] >= 0 && cover[groupOf[object]] === 0) keys.push(object);
  }
  return { keys, keyOf: (/** @type {number} */ object) => cover[groupOf[object]] || object };
}

/**
 * @param {Heap} heap
 * @param {Set<number>} open
 * @returns {Promise<Scene>}
 */
export async function compose(heap, open) {
  const { keys, keyOf } = boxKeys(heap, open);
  const boxes = keys.slice(0, MAX_BOXES).map((key) => blankBox(heap, key));
  boxes.sort((a, b) => a.object - b.object);
  const byKey = new Map(boxes.map((box) => [box.key, box]));
  const boxOf = (/** @type {number} */ object) => byKey.get(keyOf(object));
  await Promise.all(boxes.map((box) => (box.group < 0 ? fillObject(heap, box, boxOf) : fillGroup(heap, box))));
  wireGroups(heap, keyOf, byKey);
  addPins(heap, boxOf);
  await addTabs(heap, open, boxOf);
  return { boxes, byKey, undrawn: keys.length - boxes.length };
}

/**
 * @param {Heap} heap
 * @param {number} key
 * @returns {Box}
 */
function blankBox(heap, key) {
  const [group, object] = key < 0 ? [-key, heap.head[-key]] : [-1, key];
  const place = { x: 0, y: 0, width: 0, height: 0 };
  const trimmings = { pin: "", tab: null, hangs: null, wires: [] };
  return { key, group, object, title: "", classes: [], rows: [], ...trimmings, ...place };
}

/**
 * @param {string} label
 * @param {string} text
 * @returns {Row}
 */
function plainRow(label, text, mark = "") {
  return { label, text, mark, isFoot: false, isFaint: false, x: 0, y: 0 };
}

/**
 * @param {Heap} heap
 * @param {Box} box
 */
async function fillGroup(heap, box) {
  const { title, rows } = await loadCaption(heap, box.group);
  const marks = new Map([["faults", "fault"], ["changed", "changed"]]);
  box.title = title;
  box.rows = rows.map(([label, text]) => plainRow(label, text, marks.get(label)));
  box.classes = box.rows.some((row) => row.mark === "fault") ? ["group", "fault"] : ["group"];
}

/** @param {Wire} wire */
function addWire(wire) {
  wire.from.wires.push(wire);
  if (wire.style & STYLE.carries) wire.to.hangs = wire;
}

/**
 * @param {Heap} heap
 * @param {Box} box
 * @param {(object: number) => Box | undefined} boxOf
 */
async function fillObject(heap, box, boxOf) {
  const { title, state, fields, outline } = await loadObject(heap, box.object);
  const faults = heap.faults.filter((fault) => fault.object === box.object);
  box.title = state ? `${title} (${state})` : title;
  box.classes = ["object", state, faults.length ? "fault" : ""];
  let [plain, strays, changes, hidden] = [0, 0, 0, outline.omitted];
  const targets = [];
  for (const { name, bit, style, to, text } of fields) {
    const isBlamed = faults.some((fault) => fault.bit !== null && fault.bit >> 3 === bit >> 3);
    const mark = isBlamed ? "fault" : style & STYLE.changed ? "changed" : "";
    const target = to < 0 ? undefined : boxOf(to);
    const carries = Boolean(style & STYLE.carries) && target?.object === to;
    // One wire to a group is enough, and none to a sentinel.
    const isRepeat = target && target.group >= 0 && box.wires.some((wire) => wire.to === target);
    const isStray = target && !isRepeat && !(style & (STYLE.carries | STYLE.sentinel)) && strays++ < STRAY_WIRES;
    const isWired = carries || isStray || isBlamed;
    const isDull = fields.length > 2 * PLAIN_ROWS && (text === "∅" || to >= 0);
    const isWanted = mark ? changes++ < 2 * PLAIN_ROWS : !isDull && plain++ < PLAIN_ROWS;
    if (!isWired && !isWanted) {
      hidden++;
      continue;
    }
    const isFoot = (style & STYLE.course) === STYLE.below;
    const row = { ...plainRow(name, text, mark), isFoot, isFaint: text === "∅" || to >= 0 };
    box.rows.push(row);
    if (to >= 0 && !carries && !(isFoot && isWired)) targets.push({ row, to });
    if (target && isWired) {
      addWire({ from: box, row, to: target, style: carries ? style : style & ~STYLE.carries, mark });
    }
  }
  if (hidden) box.rows.push(plainRow(`… ${hidden.toLocaleString("en")} more`, ""));
  await Promise.all(targets.map(async ({ row, to }) => {
    row.text = (await loadObject(heap, to)).short + row.text;
  }));
}

/**
 * One wire from a group to each other box, but none back to its holder.
 * @param {Heap} heap
 * @param {(object: number) => number} keyOf
 * @param {Map<number, Box>} byKey
 */
function wireGroups({ from, to, style, faults }, keyOf, byKey) {
  /** @type {Wire[]} */
  const strays = [];
  const wire = (/** @type {number} */ source, /** @type {number} */ target) => {
    const [start, end] = [byKey.get(keyOf(source)), byKey.get(keyOf(target))];
    return start && end && start !== end && start.group >= 0
      ? { from: start, row: null, to: end, style: 0, mark: "" }
      : null;
  };
  for (const { object, target } of faults) {
    const wrong = target === null ? null : wire(object, target);
    if (wrong) strays.push({ ...wrong, mark: "fault" });
  }
  const seen = new Set();
  for (let link = 0; link < from.length; link++) {
    const [source, target] = [keyOf(from[link]), keyOf(to[link])];
    if (source === target || source >= 0) continue;
    const found = wire(from[link], to[link]);
    if (found && style[link] & STYLE.carries && found.to.object === to[link]) {
      addWire({ ...found, style: style[link] });
    } else if (found && seen.size < seen.add(source * 2 ** 22 + target).size) {
      strays.push({ ...found, style: style[link] & ~STYLE.carries });
    }
  }
  for (const stray of strays) {
    const { wires, hangs } = stray.from;
    const isKnown = hangs?.from === stray.to || wires.some((other) => other.to === stray.to);
    if (stray.mark || (!isKnown && wires.length < STRAY_WIRES)) addWire(stray);
  }
}

/**
 * @param {Heap} heap
 * @param {(object: number) => Box | undefined} boxOf
 */
function addPins(heap, boxOf) {
  for (const [box, roots] of Map.groupBy(heap.entry.roots, ([, object]) => boxOf(object))) {
    const names = roots.map(([name]) => name).filter((name) => name.replace(/^&/, "") !== box?.title);
    const more = names.length > 2 ? ` +${names.length - 2}` : "";
    if (box) box.pin = names.slice(0, 2).join(", ") + more;
  }
}

/**
 * The first box of an open group has a tab that folds it.
 * @param {Heap} heap
 * @param {Set<number>} open
 * @param {(object: number) => Box | undefined} boxOf
 */
async function addTabs(heap, open, boxOf) {
  const groups = [...open].sort((a, b) => a - b);
  const captions = await Promise.all(groups.map((group) => loadCaption(heap, group)));
  groups.forEach((group, at) => {
    const box = boxOf(heap.head[group]);
    if (box) box.tab = { group, title: captions[at].title };
  });
}
