// Finds objects by address, name, type or value.
import { chunkText, manifest, unpack } from "./store.js";

/**
 * @typedef {import("./store.js").HeapObject} HeapObject
 * @typedef {{object: number, title: string, detail: string}} Hit
 */

export const MAX_HITS = 200;
const CHUNKS_AT_ONCE = 16;

/**
 * Says what of an object matches, or gives nothing.
 * @param {string} query In lower case.
 * @returns {(object: HeapObject) => string | undefined}
 */
function matcher(query) {
  const [, name, wanted = query] = query.match(/^([\w.[\]]+)\s*==?\s*(.+)$/) ?? [];
  const address = Number(query.match(/^(?:\w*@)?(0x[0-9a-f]+)$/)?.[1]);
  const isNumber = /^-?[\d.]+$/.test(wanted);
  const fits = (/** @type {string} */ text) => (isNumber || name ? [wanted, `"${wanted}"`].includes(text) : text.includes(wanted));
  return ({ title, short, address: start, outline, fields }) => {
    if (start && address >= start && address < start + Math.max(outline.size, 1)) {
      return address > start ? `+${address - start}` : "";
    }
    const names = [title.toLowerCase(), short.slice(1)];
    const isNamed = query.includes("#") ? names[0].endsWith(query) : isNumber ? names[1] === query : names[0].includes(query);
    if (isNamed || outline.noun.toLowerCase() === query) return "";
    const isMeant = (/** @type {string} */ path) => !name || path === name || path.endsWith(`.${name}`);
    const field = fields.find((field) => isMeant(field.name.toLowerCase()) && fits(field.text.toLowerCase()));
    return field && `${field.name} = ${field.text}`;
  };
}

/**
 * Gives the hits so far after each few chunks, with the share of the heap that has been searched.
 * @param {import("./store.js").Heap} heap
 * @param {string} query
 */
export async function* search(heap, query) {
  const matches = matcher(query.toLowerCase());
  const chunks = Math.ceil(heap.groupOf.length / manifest.chunk);
  /** @type {Hit[]} */
  const hits = [];
  for (let first = 0; first < chunks && hits.length < MAX_HITS; first += CHUNKS_AT_ONCE) {
    const indices = Array.from({ length: Math.min(CHUNKS_AT_ONCE, chunks - first) }, (_, at) => first + at);
    const texts = await Promise.all(indices.map((index) => chunkText(heap, index)));
    texts.forEach((text, at) => {
      /** @type {import("./store.js").Chunk} */
      const chunk = JSON.parse(text);
      chunk.records.forEach((packed, offset) => {
        const found = packed && hits.length < MAX_HITS && unpack(chunk, packed);
        const detail = found ? matches(found) : undefined;
        if (found && detail !== undefined) hits.push({ object: indices[at] * manifest.chunk + offset, title: found.title, detail });
      });
    });
    yield { hits, share: first / chunks };
  }
  yield { hits, share: 1 };
}
