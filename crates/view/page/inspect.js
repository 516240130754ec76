// The side panel's account of the selected box: its fields, and the path to it from a root.
import { button, counted, html } from "./dom.js";
import { groupsAround } from "./scene.js";
import { STYLE, column, loadCaption, loadObject } from "./store.js";

/**
 * @typedef {import("./store.js").Heap} Heap
 * @typedef {{visit: (object: number) => void, unfold: (group: number) => void,
 *   fold: (group: number) => void}} Actions
 */

/** A longer path loses its middle. */
const PATH_ENDS = 12;
const FIELDS_AT_ONCE = 100;

/**
 * `words.buckets[3]->next (× 500)->pages`.
 * @param {Heap} heap
 * @param {number} object
 */
async function pathTo(heap, object) {
  const { paths, roots } = heap.entry;
  const [before, bits] = await Promise.all([paths.before, paths.bit].map(column));
  const runs = [];
  let start = object;
  for (; before[start] >= 0; start = before[start]) {
    const last = runs.at(-1);
    if (last?.bit === bits[start]) last.holders.push(before[start]);
    else runs.push({ bit: bits[start], holders: [before[start]] });
  }
  const root = roots.find(([, pinned]) => pinned === start)?.[0];
  if (root === undefined) return "No root leads here.";
  runs.reverse();
  const middle = runs.splice(PATH_ENDS, Math.max(0, runs.length - 2 * PATH_ENDS));
  const steps = await Promise.all(runs.map(({ bit, holders }) => spellRun(heap, bit, holders.reverse())));
  const skipped = middle.reduce((sum, run) => sum + run.holders.length, 0);
  if (skipped) steps.splice(PATH_ENDS, 0, ` … ${counted(skipped, "step")} … `);
  const path = steps.join("");
  return root.startsWith("&") && path ? root.slice(1) + path.replace(/^->/, ".") : root + path;
}

/**
 * Steps through the pointers at one offset of several objects. Far from the ends of a long run,
 * they are taken to be one field.
 * @param {Heap} heap
 * @param {number} bit
 * @param {number[]} holders
 */
async function spellRun(heap, bit, holders) {
  const named = holders.length > 8 ? [...holders.slice(0, 4), ...holders.slice(-4)] : holders;
  const names = await Promise.all(named.map(async (holder) => {
    const name = (await loadObject(heap, holder)).fields.find((field) => field.bit >> 3 === bit >> 3)?.name || "[0]";
    return name.startsWith("[") ? name : `->${name}`;
  }));
  /** @type {{name: string, times: number}[]} */
  const steps = [];
  names.forEach((name, at) => {
    const [last, times] = [steps.at(-1), at === 3 ? 1 + holders.length - named.length : 1];
    if (last?.name === name) last.times += times;
    else steps.push({ name, times });
  });
  return steps.map(({ name, times }) => (times > 3 ? `(${name} × ${times.toLocaleString("en")})` : name.repeat(times))).join("");
}

/**
 * @param {Heap} heap
 * @param {import("./store.js").Field[]} fields
 * @param {Actions} actions
 * @returns {Promise<HTMLElement[]>}
 */
async function listFields(heap, fields, actions) {
  const rows = await Promise.all(fields.slice(0, FIELDS_AT_ONCE).map(async ({ name, style, to, text }) => {
    const value = to < 0 ? text : button(() => actions.visit(to), (await loadObject(heap, to)).title + text);
    return [html("dt", "", name), html("dd", style & STYLE.changed ? "changed" : "", value)];
  }));
  const rest = fields.slice(FIELDS_AT_ONCE);
  const more = button(async () => more.replaceWith(...(await listFields(heap, rest, actions))), counted(rest.length, "more field"));
  return [html("dl", "", ...rows.flat()), ...(rest.length ? [more] : [])];
}

/**
 * @param {Heap} heap
 * @param {import("./scene.js").Box} box
 * @param {Actions} actions
 */
export async function inspect(heap, box, actions) {
  const steps = (await pathTo(heap, box.object)).split(/(?<!\()(?=->|\()/);
  const path = html("p", "", ...steps.map((step) => html("span", "", step)));
  path.id = "path";
  const parts = [html("h2", "", box.title), path];
  if (box.group < 0) {
    const { fields, outline } = await loadObject(heap, box.object);
    const omitted = outline.omitted ? `; ${counted(outline.omitted, "field")} left out for size` : "";
    parts.push(html("p", "muted", `${outline.noun}, ${counted(outline.size, "byte")}${omitted}`));
    parts.push(...(await listFields(heap, fields, actions)));
  } else {
    parts.push(html("dl", "", ...box.rows.flatMap((row) => [html("dt", "", row.label), html("dd", "", row.text)])));
    parts.push(button(() => actions.unfold(box.group), "Unfold"));
  }
  const around = box.group < 0 ? groupsAround(heap, box.object).at(-1) : heap.parent[box.group];
  if (around) parts.push(button(() => actions.fold(around), `Fold ${(await loadCaption(heap, around)).title}`));
  return parts;
}
