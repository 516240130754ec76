//! What a predicate that is code owns: the objects that its arguments lead to, by their types.

use heapwright_dump::memory::BlockKind;
use heapwright_heap::{Kind, Scalar, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Walker;

impl Walker<'_> {
    /// Gives how many places it visited. What is missing or freed is left for the code to meet.
    pub(super) fn reach(&mut self, mut leads: Vec<(u64, TypeId)>) -> u64 {
        let (spec, memory) = (self.question.spec, self.question.memory);
        let types = &spec.schema.types;
        let mut pointers = FxHashMap::<TypeId, Vec<(Scalar, TypeId, bool)>>::default();
        let (mut followed, mut arrays) = (FxHashSet::default(), FxHashSet::default());
        while let Some((address, ty)) = leads.pop() {
            let block = memory.block(address).filter(|block| block.kind != BlockKind::Freed);
            let is_data = !matches!(types[ty].kind, Kind::Function(_));
            let Some(block) = block.filter(|_| is_data && followed.insert((address, ty))) else {
                continue;
            };
            let is_bounded = matches!(block.kind, BlockKind::Allocated | BlockKind::Global(_));
            let (stride, room) = (types[ty].size.max(1), block.range.end.saturating_sub(address));
            let count = if is_bounded && arrays.contains(&address) { room / stride } else { 1 };
            let whole = if is_bounded { block.range.clone() } else { address..address + stride };
            self.own_unowned(whole, address, ty);

            let fields = pointers.entry(ty).or_insert_with(|| {
                let leaves = types.leaves(ty, types[ty].size).into_iter().map(|leaf| leaf.scalar);
                let is_array = |scalar: Scalar| spec.length_at(ty, scalar.bit / 8).is_some();
                leaves.filter_map(|at| Some((at, types.pointee(at.ty)?, is_array(at)))).collect()
            });
            for element in (0..count).map(|index| address + index * stride) {
                for &(scalar, pointee, is_array) in &*fields {
                    let bits = memory.bits(element, scalar.bit, scalar.width).ok();
                    let target = bits.and_then(|bits| scalar.decode(bits)).unwrap_or(0) as u64;
                    arrays.extend(is_array.then_some(target));
                    leads.extend((target != 0).then_some((target, pointee)));
                }
            }
        }
        followed.len() as u64
    }
}
