// Unpacks the data that the page was written with, a piece at a time.
import { byId } from "./dom.js";

/**
 * Numbers in these entries name blobs.
 * @typedef {{captions: number, groupOf: number, parent: number, head: number, faults: number,
 *   untold: number, links: {from: number, to: number, style: number}}} FoldingEntry
 * @typedef {{name: string, count: number, notes: string[], changes: string | null,
 *   roots: [string, number][], objects: number, identity: number, marked: number,
 *   paths: {before: number, bit: number}, foldings: Record<string, FoldingEntry>}} HeapEntry
 * @typedef {{noun: string, size: number, fields: [string, number][], omitted: number}} Outline
 * @typedef {[number, string, number, string, (string | [number, number, string])[]]} Packed
 * @typedef {{outlines: Outline[], records: (Packed | null)[]}} Chunk
 */

/**
 * @typedef {{name: string, bit: number, style: number, to: number, text: string}} Field
 * @typedef {{title: string, short: string, address: number, state: string, outline: Outline,
 *   fields: Field[]}} HeapObject
 * @typedef {{title: string, rows: [string, string][]}} Caption
 * @typedef {{kind: string, message: string, object: number, bit: number | null,
 *   target: number | null}} Fault
 */

/**
 * One heap, folded one way. Group 0 is the whole, and -1 stands for none.
 * @typedef {{entry: HeapEntry, folding: FoldingEntry, faults: Fault[], groupOf: Int32Array,
 *   parent: Int32Array, head: Int32Array, from: Int32Array, to: Int32Array, style: Int32Array}} Heap
 */

/** The bits of a link's style. */
export const STYLE = { carries: 1, course: 6, below: 2, back: 4, named: 6, changed: 8, sentinel: 16 };

/** @type {{chunk: number, form: string, depth: number, notes: string[], heaps: HeapEntry[]}} */
export const manifest = JSON.parse(byId("manifest").textContent);

const CACHED = 600;
/** @type {Map<number, Promise<unknown>>} */
const cache = new Map();
/** @type {WeakMap<Packed, HeapObject>} */
const unpacked = new WeakMap();

/** @param {number} blob */
function inflate(blob) {
  const text = atob(byId(`blob${blob}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream);
}

/**
 * @template T
 * @param {number} blob
 * @param {(response: Response) => Promise<T>} decode
 */
function cached(blob, decode) {
  const piece = cache.get(blob) ?? decode(inflate(blob));
  cache.delete(blob);
  cache.set(blob, piece);
  if (cache.size > CACHED) cache.delete(cache.keys().next().value ?? blob);
  return /** @type {Promise<T>} */ (piece);
}

/** @param {number} blob */
export function column(blob) {
  return cached(blob, async (response) => {
    const numbers = new Int32Array(await response.arrayBuffer());
    for (let at = 1; at < numbers.length; at++) numbers[at] += numbers[at - 1];
    return numbers;
  });
}

/** @param {number} blob */
function json(blob) {
  return cached(blob, (response) => response.json());
}

/**
 * @param {number} index
 * @param {string} form
 * @returns {Promise<Heap>}
 */
export async function loadHeap(index, form) {
  const entry = manifest.heaps[index];
  const folding = entry.foldings[form];
  const { links } = folding;
  const blobs = [folding.groupOf, folding.parent, folding.head, links.from, links.to, links.style];
  const [groupOf, parent, head, from, to, style] = await Promise.all(blobs.map(column));
  const faults = await json(folding.faults);
  return { entry, folding, faults, groupOf, parent, head, from, to, style };
}

/**
 * @param {Heap} heap
 * @param {number} group
 * @returns {Promise<Caption>}
 */
export async function loadCaption(heap, group) {
  const chunk = await json(heap.folding.captions + Math.floor(group / manifest.chunk));
  const [title, rows] = chunk[group % manifest.chunk];
  return { title, rows };
}

/**
 * @param {Heap} heap
 * @param {number} object
 */
export async function loadObject(heap, object) {
  const chunk = await json(heap.entry.objects + Math.floor(object / manifest.chunk));
  const packed = chunk.records[object % manifest.chunk];
  const known = unpacked.get(packed) ?? unpack(chunk, packed);
  unpacked.set(packed, known);
  return known;
}

/**
 * Past the cache, which a search would flush.
 * @param {Heap} heap
 * @param {number} index
 */
export function chunkText(heap, index) {
  return inflate(heap.entry.objects + index).text();
}

/**
 * @param {Chunk} chunk
 * @param {Packed} packed
 * @returns {HeapObject}
 */
export function unpack(chunk, [kind, name, address, state, entries]) {
  const outline = chunk.outlines[kind];
  const fields = entries.map((entry, at) => {
    const [style, to, text] = typeof entry === "string" ? [0, -1, entry] : entry;
    return { name: outline.fields[at][0], bit: outline.fields[at][1], style, to, text };
  });
  const hex = address.toString(16);
  const named = name.startsWith("#") ? outline.noun + name : name;
  const title = named || `${outline.noun}@0x${hex}`;
  return { title, short: name || `…${hex.slice(-5)}`, address, state, outline, fields };
}
