// Draws a scene that has been laid out.
import { byId, svg } from "./dom.js";
import { FOOT, PAD, ROW, TAB, clipped, course, headroom, widthOf } from "./layout.js";
import { STYLE } from "./store.js";

/**
 * @typedef {import("./scene.js").Box} Box
 * @typedef {import("./scene.js").Row} Row
 * @typedef {import("./scene.js").Wire} Wire
 */

/** @param {Box[]} boxes */
export function paint(boxes) {
  const wires = boxes.flatMap((box) => box.wires).sort((a, b) => a.mark.length - b.mark.length);
  byId("boxes").replaceChildren(...boxes.map(drawBox));
  byId("wires").replaceChildren(...wires.map(drawWire));
}

/** @param {number | undefined} key */
export function highlight(key) {
  document.querySelector('.box[aria-selected="true"]')?.setAttribute("aria-selected", "false");
  document.getElementById(`box${key}`)?.setAttribute("aria-selected", "true");
  byId("canvas").setAttribute("aria-activedescendant", `box${key}`);
}

/**
 * @param {string} classes
 * @param {number} x
 * @param {number} y
 * @param {string} words
 */
function drawText(classes, x, y, words) {
  return svg("text", { class: classes, x, y }, clipped(words));
}

/** @param {Box} box */
function drawBox(box) {
  const { width, height, key, title } = box;
  const isGroup = box.group >= 0;
  const stack = (isGroup ? [6, 3] : []).map((by) => svg("rect", { class: "stack", x: by, y: by, width, height, rx: 4 }));
  const element = svg(
    "g",
    { id: `box${key}`, class: ["box", ...box.classes].join(" "), transform: `translate(${box.x} ${box.y})` },
    svg("rect", { class: "halo", x: -5, y: -5, width: width + (isGroup ? 16 : 10), height: height + (isGroup ? 16 : 10), rx: 7 }),
    ...stack,
    svg("rect", { class: "paper", width, height, rx: 4 }),
    svg("rect", { class: "band", width, height: ROW, rx: 4 }),
    isGroup ? drawText("title", PAD, ROW / 2, `+ ${title}`) : drawText("title middle", width / 2, ROW / 2, title),
    ...box.rows.flatMap((row) => drawRow(box, row)),
    svg("rect", { class: "frame", width, height, rx: 4 }),
    ...drawLabels(box),
  );
  Object.assign(element, { role: "treeitem", ariaLabel: title, ariaExpanded: isGroup ? "false" : null });
  element.dataset.key = String(key);
  return element;
}

/**
 * @param {Box} box
 * @param {Row} row
 */
function drawRow(box, row) {
  const value = row.mark || (row.isFaint ? "faint" : "");
  const width = box.width / (row.isFoot ? box.rows.filter((other) => other.isFoot).length : 1);
  const [x, y, height] = row.isFoot ? [row.x - width / 2, box.height - FOOT, FOOT] : [0, row.y - ROW / 2, ROW];
  const ground = row.mark ? [svg("rect", { class: row.mark, x, y, width, height })] : [];
  const rule = svg("path", { class: "rule", d: `M${x} ${y}h${width}m0 0v${height}` });
  const dot = box.wires.some((wire) => wire.row === row) ? PAD : 0;
  const words = row.isFoot
    ? [drawText("label small middle", row.x, y + 8, row.label), drawText(`${value} middle`, row.x, row.y, row.text)]
    : [drawText("label", PAD, row.y, row.label), drawText(`${value} end`, row.x - dot, row.y, row.text)];
  return [...ground, rule, ...words];
}

/** @param {Box} box */
function drawLabels(box) {
  const labels = box.pin ? [drawText("pin", 0, ROW / 2 - headroom(box) - 2, `${box.pin} ↓`)] : [];
  if (box.tab) {
    const words = `− ${box.tab.title}`;
    const shape = svg("rect", { y: -TAB - 2, width: widthOf(words, 10) + 12, height: TAB - 2, rx: 7 });
    const tab = svg("g", { class: "tab" }, shape, drawText("small", 6, -TAB / 2 - 3, words));
    tab.dataset.group = String(box.tab.group);
    labels.push(tab);
  }
  return labels;
}

/** @param {Wire} wire */
function drawWire(wire) {
  const [start, ...rest] = course(wire);
  const [[fromX, fromY], [x, y]] = rest.slice(-2);
  const isBack = (wire.style & STYLE.course) === STYLE.back;
  const kind = wire.to.hangs === wire ? "" : isBack ? "back" : "cross";
  const turn = `translate(${x} ${y}) rotate(${(Math.atan2(y - fromY, x - fromX) * 180) / Math.PI})`;
  return svg(
    "g",
    { class: `wire ${kind} ${wire.mark}` },
    svg("path", { class: "line", d: `M${start}C${rest.join(" ")}` }),
    svg("path", { class: "tip", d: wire.mark ? "M2 0l-12 5v-10z" : "M1 0l-8 3.4v-6.8z", transform: turn }),
    svg("circle", { class: "tip", cx: start[0], cy: start[1], r: kind === "back" ? 0 : 2.6 }),
  );
}
