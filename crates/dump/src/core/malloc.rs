//! Which chunks of glibc's `malloc` are live, from 2.27 on, without any of its symbols.
//!
//! A chunk is called freed only on glibc's own evidence: its neighbour's header and its footer, or
//! its place in a fast bin or a thread's cache. What does not add up is left unknown.

use std::ops::Range;

use crate::memory::{Area, Memory, extract};

const ALIGN: u64 = 16;
/// A chunk starts with its predecessor's footer and its own size; the user's bytes follow.
const HEADER: u64 = 16;
const MIN_CHUNK: u64 = 32;
const PREVIOUS_IN_USE: u64 = 1;
const IS_MAPPED: u64 = 2;
const PAGE: u64 = 4096;

/// Offsets in `struct malloc_state`.
const FAST_BINS: u64 = 16;
const TOP: u64 = 96;
const LAST_BIN: u64 = 2128;
const NEXT_ARENA: u64 = 2160;
const SYSTEM_BYTES: u64 = 2184;
const ARENA_BYTES: u64 = 2200;

/// Other arenas than the main one grow in heaps that are aligned to this.
const HEAP_ALIGN: u64 = 64 << 20;
const CACHE_BINS: u64 = 64;
/// Bounds the arenas, and the heaps of one, against a list that goes round in circles.
const MAX_LINKS: usize = 1 << 14;

/// The usable size of the chunk that `malloc(size)` gives.
pub fn granted(size: u64) -> u64 {
    (size.saturating_add(8 + ALIGN - 1) & !(ALIGN - 1)).max(MIN_CHUNK) - 8
}

/// Chunks that lie side by side, with a bit for every 16 bytes.
struct Run {
    range: Range<u64>,
    starts: Vec<u64>,
    freed: Vec<u64>,
    /// For each word of `starts`, the chunks that hold its first byte and the byte after its last.
    around: Vec<(u64, u64)>,
}

#[derive(Default)]
pub struct Chunks {
    /// Ascending.
    runs: Vec<Run>,
    /// Chunks whose headers make no sense. Nothing is known from there to the end of their heaps.
    pub damaged: Vec<u64>,
}

impl Chunks {
    /// `data` is where glibc's main arena may lie: the variables of the program and its libraries.
    pub fn find(memory: &dyn Memory, data: &[Area]) -> Chunks {
        let (mut chunks, mut caches) = (Chunks::default(), Vec::new());
        let arenas = data.iter().find_map(|area| arenas_in(memory, area)).unwrap_or_default();
        for (index, &arena) in arenas.iter().enumerate() {
            let heaps = if index == 0 { main_heap(memory, arena) } else { heaps(memory, arena) };
            for heap in heaps.unwrap_or_default() {
                chunks.add(memory, heap, &mut caches);
            }
        }
        chunks.runs.sort_by_key(|run| run.range.start);
        for arena in arenas {
            for bin in 0..10 {
                let first = memory.word(arena + FAST_BINS + 8 * bin).unwrap_or(0);
                chunks.free_list(memory, first, bin, u64::MAX, 0);
            }
        }
        for cache in caches {
            for (bin, first, count) in chunks.cache_bins(memory, cache).unwrap_or_default() {
                chunks.free_list(memory, first, bin, count, HEADER);
            }
        }
        chunks
    }

    /// The usable bytes of the chunk around an address, and whether it is freed.
    #[inline]
    pub fn around(&self, address: u64) -> Option<(Range<u64>, bool)> {
        // A live chunk also uses the footer that starts the next one.
        let inside = address.wrapping_sub(8);
        let run = &self.runs[self.run_of(inside)?];
        let (word, bit) = run.slot(inside);
        let base = run.range.start + word as u64 * 64 * ALIGN;
        let upto = u64::MAX >> (63 - bit);
        let (before, after) = (run.starts[word] & upto, run.starts[word] & !upto);
        let at = |bit: u32| base + u64::from(bit) * ALIGN;
        let start = before.checked_ilog2().map_or(run.around[word].0, at);
        let end = if after == 0 { run.around[word].1 } else { at(after.trailing_zeros()) };
        let (word, bit) = run.slot(start);
        Some((start + HEADER..end + 8, run.freed[word] >> bit & 1 != 0))
    }

    #[inline]
    fn run_of(&self, address: u64) -> Option<usize> {
        let index = self.runs.partition_point(|run| run.range.end <= address);
        self.runs.get(index)?.range.contains(&address).then_some(index)
    }

    /// Walks a heap from chunk to chunk, and notes those that could be a thread's cache.
    fn add(&mut self, memory: &dyn Memory, heap: Range<u64>, caches: &mut Vec<Range<u64>>) {
        let Ok(area) = memory.area(heap.start) else { return };
        let words = (heap.end.min(area.end()).saturating_sub(heap.start) / ALIGN / 64 + 1) as usize;
        let (starts, freed) = (vec![0; words], vec![0; words]);
        let mut run = Run { range: heap.start..heap.start, starts, freed, around: Vec::new() };
        let word = |address: u64| extract(area.from(address), 0, 64);
        let size_at = |chunk: u64| word(chunk + 8) & !7;
        let fits = |chunk: u64, size: u64| size.is_multiple_of(ALIGN) && size <= heap.end - chunk;
        let mut chunk = heap.start;
        // A heap that is no longer its arena's last ends in two fence posts.
        while chunk + MIN_CHUNK <= heap.end && chunk + HEADER <= area.end() {
            let size = size_at(chunk);
            let next = chunk.wrapping_add(size);
            if size < MIN_CHUNK && chunk + 2 * MIN_CHUNK > heap.end {
                break;
            } else if size < MIN_CHUNK || !fits(chunk, size) {
                self.damaged.push(chunk);
                break;
            } else if next > area.end() {
                break;
            }
            let is_last = next + HEADER > area.end().min(heap.end);
            let next_is_sane = next + MIN_CHUNK > heap.end || size_at(next) >= HEADER;
            if !(is_last || (next_is_sane && fits(next, size_at(next)))) {
                self.damaged.push(next);
                break;
            }
            let released = word(next + 8) & PREVIOUS_IN_USE == 0 && word(next) == size;
            run.push(next, next == heap.end || (!is_last && released));
            if matches!(size, 0x250 | 0x290) {
                caches.push(chunk + HEADER..next);
            }
            chunk = next;
        }
        if !run.range.is_empty() {
            self.runs.push(run);
        }
    }

    /// Whether a chunk of the size of `bin` starts here and is not yet known to be freed.
    fn is_candidate(&self, chunk: u64, bin: u64) -> bool {
        let user = chunk.wrapping_add(HEADER);
        let usable = user..user.wrapping_add(MIN_CHUNK + bin * ALIGN - 8);
        self.around(user) == Some((usable, false))
    }

    /// The bin, first link and length of each list, if this is a thread's cache.
    fn cache_bins(&self, memory: &dyn Memory, cache: Range<u64>) -> Option<Vec<(u64, u64, u64)>> {
        self.around(cache.start).filter(|(_, freed)| !freed)?;
        // Counts were one byte wide before 2.30.
        let width = (cache.end - cache.start) / CACHE_BINS - 8;
        let mut bins = Vec::new();
        for bin in 0..CACHE_BINS {
            let count = memory.bits(cache.start + bin * width, 0, width as u32 * 8).ok()?;
            let first = memory.word(cache.start + CACHE_BINS * width + 8 * bin).ok()?;
            match count {
                0 if first == 0 => {}
                1.. if self.is_candidate(first.wrapping_sub(HEADER), bin) => {
                    bins.push((bin, first, count));
                }
                _ => return None,
            }
        }
        Some(bins)
    }

    /// Marks the chunks of a singly linked bin, whose links point `skew` bytes into each.
    fn free_list(&mut self, memory: &dyn Memory, first: u64, bin: u64, count: u64, skew: u64) {
        let mut chunk = first.wrapping_sub(skew);
        // A cache stamps its chunks with one key, which a link that was overwritten will not find.
        let key = |chunk: u64| (skew > 0).then(|| memory.word(chunk.wrapping_add(HEADER + 8)));
        let stamp = key(chunk);
        for _ in 0..count {
            let run = self.run_of(chunk).filter(|_| self.is_candidate(chunk, bin));
            let Some(run) = run.filter(|_| key(chunk) == stamp) else { return };
            let (word, bit) = self.runs[run].slot(chunk);
            self.runs[run].freed[word] |= 1 << bit;
            let link = memory.word(chunk + HEADER).unwrap_or(0);
            // Since 2.32, a link is mixed with the number of the page that holds it.
            let revealed = (link ^ ((chunk + HEADER) >> 12)).wrapping_sub(skew);
            chunk =
                if self.is_candidate(revealed, bin) { revealed } else { link.wrapping_sub(skew) };
        }
    }
}

impl Run {
    #[inline]
    fn slot(&self, address: u64) -> (usize, u32) {
        let granule = (address - self.range.start) / ALIGN;
        ((granule / 64) as usize, (granule % 64) as u32)
    }

    /// Adds the chunk from the end of the run up to `end`.
    fn push(&mut self, end: u64, freed: bool) {
        let start = std::mem::replace(&mut self.range.end, end);
        let (word, bit) = self.slot(start);
        self.starts[word] |= 1 << bit;
        self.freed[word] |= u64::from(freed) << bit;
        self.around.resize(self.slot(end - 1).0 + 1, (start, end));
        self.around[word].1 = end;
    }
}

/// The usable bytes of a large chunk that has pages to itself, if one starts just at `address`.
pub fn mapped_chunk(memory: &dyn Memory, address: u64) -> Option<Range<u64>> {
    if address % PAGE != HEADER {
        return None;
    }
    let size = memory.word(address - 8).ok().filter(|size| size % PAGE == IS_MAPPED)? - IS_MAPPED;
    let usable = size.checked_sub(HEADER)?;
    let is_whole = memory.word(address - HEADER) == Ok(0) && memory.bytes(address, usable).is_ok();
    is_whole.then(|| address..address + usable)
}

/// Every arena, the main one first. Its last bin is never used, and so links to itself.
fn arenas_in(memory: &dyn Memory, area: &Area) -> Option<Vec<u64>> {
    let words = area.bytes.as_chunks().0.windows(2).zip((area.start..).step_by(8));
    let empty =
        |(pair, at): &(&[[u8; 8]], u64)| pair == &[at.wrapping_sub(HEADER).to_le_bytes(); 2];
    words.filter(empty).find_map(|(_, bin)| {
        let main = bin.checked_sub(LAST_BIN)?;
        let mut ring = vec![main];
        while ring.len() < MAX_LINKS {
            let next = memory.word(ring[ring.len() - 1] + NEXT_ARENA).ok()?;
            if next == main {
                return Some(ring);
            }
            memory
                .word(next.checked_add(LAST_BIN)?)
                .ok()
                .filter(|&to| to == next + LAST_BIN - HEADER)?;
            ring.push(next);
        }
        None
    })
}

fn main_heap(memory: &dyn Memory, arena: u64) -> Option<Vec<Range<u64>>> {
    let top = memory.word(arena + TOP).ok()?;
    let end = top.checked_add(memory.word(top.checked_add(8)?).ok()? & !7)?;
    let start = end.checked_sub(memory.word(arena + SYSTEM_BYTES).ok()?)?;
    let heap = start.checked_next_multiple_of(ALIGN)?..end;
    // The flag is set once the heap is in several pieces.
    let is_whole = memory.bits(arena + 4, 1, 1) == Ok(0);
    (is_whole && end % PAGE == 0 && heap.contains(&top)).then(|| vec![heap])
}

/// Each heap starts with its arena, the heap before it and its size. The first holds the arena.
fn heaps(memory: &dyn Memory, arena: u64) -> Option<Vec<Range<u64>>> {
    let header = arena % HEAP_ALIGN;
    let mut heap = memory.word(arena + TOP).ok()? & !(HEAP_ALIGN - 1);
    let mut found = Vec::new();
    while memory.word(heap) == Ok(arena) && found.len() < MAX_LINKS {
        let size = memory.word(heap + 16).ok().filter(|&size| size <= HEAP_ALIGN)?;
        let first = header + if heap + header == arena { ARENA_BYTES } else { 0 };
        found.push(heap.checked_add(first.next_multiple_of(ALIGN))?..heap.checked_add(size)?);
        heap = memory.word(heap + 8).ok()? & !(HEAP_ALIGN - 1);
    }
    found.sort_by_key(|heap| heap.start);
    found.dedup();
    Some(found)
}
