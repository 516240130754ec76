// Sizes and places boxes: trees grow down, lists run right, and wires are curves between them.
import { STYLE } from "./store.js";

/**
 * @typedef {import("./scene.js").Box} Box
 * @typedef {import("./scene.js").Wire} Wire
 * @typedef {{left: number, top: number, right: number, bottom: number}} Bounds
 * @typedef {[number, number]} Point
 */

export const ROW = 20;
export const FOOT = 30;
export const PAD = 8;
export const TAB = 17;
const GAP = { sibling: 22, level: 62, chain: 64, stack: 18, tree: 70 };
const LONGEST = 44;

/** @param {string} text */
export function clipped(text) {
  return text.length > LONGEST ? `${text.slice(0, LONGEST - 1)}…` : text;
}

/** @param {string} text */
export function widthOf(text, font = 12) {
  const wide = clipped(text).match(/[\u2e80-\uffff]/g)?.length ?? 0;
  return Math.ceil((clipped(text).length + wide) * font * 0.61);
}

/**
 * Also gives each row the point at which its wire starts.
 * @param {Box} box
 */
function measure(box) {
  const feet = box.rows.filter((row) => row.isFoot);
  const rows = box.rows.filter((row) => !row.isFoot);
  const foot = Math.max(0, ...feet.map((row) => Math.max(widthOf(row.label, 10), widthOf(row.text)) + PAD));
  const widths = rows.map((row) => widthOf(row.label) + widthOf(row.text) + 4 * PAD);
  const title = widthOf(box.title) + (box.group < 0 ? 2 : 4) * PAD;
  box.width = Math.max(title, foot * feet.length, ...widths);
  box.height = ROW * (1 + rows.length) + (feet.length ? FOOT : 0);
  rows.forEach((row, at) => Object.assign(row, { x: box.width - PAD, y: ROW * (at + 1.5) }));
  feet.forEach((row, at) => {
    Object.assign(row, { x: (box.width * (at + 0.5)) / feet.length, y: box.height - 9 });
  });
}

/** @param {Wire} wire */
function isBelow(wire) {
  return (wire.style & STYLE.course) === STYLE.below;
}

/**
 * The height of what stands on a box: its tab and the names of roots.
 * @param {Box} box
 */
export function headroom(box) {
  return (box.tab ? TAB + 2 : 0) + (box.pin ? ROW : 0);
}

/** @param {Box} box */
function labelWidth({ pin, tab }) {
  return Math.max(pin ? widthOf(pin) + 2 * PAD : 0, tab ? widthOf(tab.title, 10) + 3 * PAD : 0);
}

/**
 * @param {Bounds} bounds
 * @param {Bounds} other
 * @param {Box} at The corner from which `other` is measured.
 */
function include(bounds, other, at) {
  bounds.left = Math.min(bounds.left, other.left + at.x);
  bounds.top = Math.min(bounds.top, other.top + at.y);
  bounds.right = Math.max(bounds.right, other.right + at.x);
  bounds.bottom = Math.max(bounds.bottom, other.bottom + at.y);
}

/**
 * Places what hangs from a box, relative to it, and gives the bounds of all that.
 * @param {Box} box
 * @returns {Bounds}
 */
function hang(box) {
  const bounds = { left: 0, top: -headroom(box), right: box.width, bottom: box.height };
  const children = box.wires.filter((wire) => wire.to.hangs === wire);
  const parts = children.map((wire) => ({ wire, child: wire.to, extent: hang(wire.to) }));
  const below = parts.filter(({ wire }) => isBelow(wire));
  let edge = 0;
  for (const { child, extent } of below) {
    child.x = edge - extent.left;
    edge = child.x + extent.right + GAP.sibling;
  }
  const centres = below.map(({ child }) => child.x + child.width / 2);
  const spread = (centres.at(-1) ?? 0) - centres[0];
  const aim = below.length === 1 ? (below[0].wire.row?.x ?? box.width / 2) : box.width / 2;
  const drop = Math.max(GAP.level, Math.min(spread / 9, 200), ...below.map(({ extent }) => 2 * ROW - extent.top));
  for (const { child, extent } of below) {
    child.x += aim - centres[0] - spread / 2;
    child.y = box.height + drop;
    include(bounds, extent, child);
  }
  hangBeside(box, parts.filter(({ wire }) => !isBelow(wire)), bounds);
  bounds.right = Math.max(bounds.right, labelWidth(box));
  return bounds;
}

/**
 * @param {Box} box
 * @param {{child: Box, extent: Bounds}[]} parts
 * @param {Bounds} bounds
 */
function hangBeside(box, parts, bounds) {
  let edge = 0;
  for (const { child, extent } of parts) {
    child.y = edge - extent.top;
    edge = child.y + extent.bottom + GAP.stack;
  }
  const span = parts.length ? parts[parts.length - 1].child.y - parts[0].child.y : 0;
  const rise = parts.length ? parts[0].child.y + Math.max(0, span - box.height + 3 * ROW) / 2 : 0;
  const reach = Math.max(GAP.chain, labelWidth(box) + PAD - box.width) + Math.min(span / 8, 160);
  const { right } = bounds;
  for (const { child, extent } of parts) {
    // The wires to later children need a lane that earlier ones leave free.
    const overhang = parts.length > 1 ? -extent.left : 0;
    child.x = Math.max(box.width + reach + overhang, right + GAP.sibling - extent.left);
    child.y -= rise;
    include(bounds, extent, child);
  }
}

/**
 * @param {Box[]} boxes
 * @returns {Bounds}
 */
export function arrange(boxes) {
  boxes.forEach(measure);
  const tops = boxes.filter((box) => !box.hangs).map((box) => ({ box, extent: hang(box) }));
  const shelf = Math.max(1000, ...tops.map(({ extent }) => extent.right - extent.left));
  const all = { left: 0, top: 0, right: 0, bottom: 0 };
  let [x, y] = [0, 0];
  for (const { box, extent } of tops) {
    if (x + extent.right - extent.left > shelf) [x, y] = [0, all.bottom + GAP.tree];
    Object.assign(box, { x: x - extent.left, y: y - extent.top });
    include(all, extent, box);
    x = box.x + extent.right + GAP.tree;
    settle(box);
  }
  for (const wire of boxes.flatMap((box) => box.wires)) {
    for (const [x, y] of course(wire)) {
      Object.assign(all, { left: Math.min(all.left, x), right: Math.max(all.right, x) });
      Object.assign(all, { top: Math.min(all.top, y), bottom: Math.max(all.bottom, y) });
    }
  }
  return all;
}

/**
 * Turns the relative positions under a box into absolute ones.
 * @param {Box} box
 */
function settle(box) {
  for (const { to } of box.wires.filter((wire) => wire.to.hangs === wire)) {
    to.x += box.x;
    to.y += box.y;
    settle(to);
  }
}

/**
 * A wire as cubic curves: a start, and three points for each.
 * @param {Wire} wire
 * @returns {Point[]}
 */
export function course(wire) {
  const { from, to, row } = wire;
  const goesDown = row ? row.isFoot : isBelow(wire) && to.hangs === wire;
  const x = from.x + (row?.x ?? (goesDown ? from.width / 2 + lean(wire) : from.width + 6));
  const y = from.y + (row?.y ?? (goesDown ? from.height + 6 : ROW / 2));
  if (to.hangs === wire && goesDown) {
    // It stops short of a tab or a name that is in its way.
    const top = to.y - (labelWidth(to) > to.width / 2 - PAD ? headroom(to) : 0);
    const [end, middle] = [to.x + to.width / 2, (y + top) / 2];
    return [[x, y], [x, middle + 8], [end, middle - 14], [end, top]];
  } else if (to.hangs === wire) {
    const end = Math.abs(to.y - from.y) < 1 && y < to.y + to.height ? y : to.y + (Math.abs(to.y - from.y) < 1 ? to.height - ROW / 2 : ROW / 2);
    return [[x, y], [(x + to.x) / 2, y], [(x + to.x) / 2, end], [to.x, end]];
  } else if (from.hangs?.from === to && !wire.mark.includes("fault") && !goesDown) {
    return returning(wire, y);
  }
  return detour(wire, [x, y], goesDown);
}

/** @param {Wire} wire */
function lean({ from, to }) {
  const offset = to.x + to.width / 2 - (from.x + from.width / 2);
  return Math.max(-from.width / 3, Math.min(from.width / 3, offset / 3));
}

/**
 * Beside the wire that its box hangs from.
 * @param {Wire} wire
 * @param {number} y
 * @returns {Point[]}
 */
function returning({ from, to }, y) {
  if (from.hangs && isBelow(from.hangs)) {
    const [[startX], first, second, [endX]] = course(from.hangs);
    const aside = endX < startX ? -12 : 12;
    const end = /** @type {Point} */ ([startX + aside, to.y + to.height]);
    return [[endX + aside, from.y], [second[0] + aside, second[1] - 6], [first[0] + aside, first[1] - 6], end];
  }
  const [right, end] = [to.x + to.width, Math.max(to.y + 5, Math.min(y, to.y + to.height - 5))];
  return [[from.x, y], [(from.x + right) / 2, y], [(from.x + right) / 2, end], [right, end]];
}

/**
 * Round the boxes between the two ends: beneath them along a row, and else down their side.
 * @param {Wire} wire
 * @param {Point} start
 * @param {boolean} goesDown
 * @returns {Point[]}
 */
function detour({ from, to, style }, [x, y], goesDown) {
  const floor = Math.max(from.y + from.height, to.y + to.height);
  if (from !== to && Math.abs(from.y - to.y) < 2 * ROW) {
    const [end, sag] = [to.x + to.width * (to.x < from.x ? 0.35 : 0.65), floor + (to.x < from.x ? 36 : 24)];
    // A back link keeps clear of the wire to the next box, if there is one.
    const leadsOn = from.wires.some((wire) => wire.to.hangs === wire);
    const goesLeft = leadsOn && (style & STYLE.course) === STYLE.back && to.x < from.x;
    const lane = goesDown ? x : goesLeft ? from.x - 18 : from.x + from.width + 18;
    const way = Math.sign(end - lane) * Math.min(24, Math.abs(end - lane) / 2);
    /** @type {Point[]} */
    const leave = goesDown ? [] : [[lane, y], [lane, y], [lane, y + 14]];
    /** @type {Point[]} */
    const under = [[lane, sag], [lane, sag], [lane + way, sag], [end - way, sag], [end - way, sag], [end - way, sag]];
    return [[goesLeft ? from.x : x, y], ...leave, ...under, [end, sag], [end, sag], [end, to.y + to.height + (to.group < 0 ? 0 : 6)]];
  }
  const centre = (/** @type {Box} */ box) => box.x + box.width / 2;
  const goesRight = goesDown ? x >= centre(from) : centre(from) >= centre(to) || to.x > from.x + from.width;
  const side = goesRight ? 1 : -1;
  const edge = (/** @type {Box} */ box, /** @type {number} */ way) => centre(box) + (way * box.width) / 2;
  // A box that lies wholly to one side is entered on its near face.
  const face = side * (edge(to, -side) - edge(from, side)) > 60 ? -side : side;
  const [endX, endY] = [edge(to, face), to.y + ROW / 2];
  const lane = face === side ? side * (Math.max(side * edge(from, side), side * endX) + 44) : (edge(from, side) + endX) / 2;
  if (!goesDown) return [[goesRight ? x : from.x, y], [lane + side * 20, y], [lane + side * 20, endY], [endX, endY]];
  const turn = from.y + from.height + (endY > y ? 40 : -10);
  const dip = from.y + from.height + 34;
  return [[x, y], [x, dip], [lane, dip], [lane, turn], [lane, endY], [lane, endY], [endX, endY]];
}
