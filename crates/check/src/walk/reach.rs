//! What a predicate that is code owns: the objects that its arguments lead to, by their types.

use heapwright_dump::memory::BlockKind;
use heapwright_heap::{Kind, Scalar, TypeId, Types};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Walker;

struct Layout {
    pointers: Vec<(Scalar, TypeId)>,
    /// A larger block that starts with one is an array of them. With a link, it is its container.
    repeats: bool,
}

impl Layout {
    fn of(types: &Types, ty: TypeId) -> Layout {
        let leaves = types.leaves(ty, types[ty].size).into_iter().map(|leaf| leaf.scalar);
        let pointers = leaves.filter_map(|leaf| Some((leaf, types.pointee(leaf.ty)?))).collect();
        Layout { pointers, repeats: !types.is_recursive(ty) && !types.is_flexible(ty) }
    }
}

impl Walker<'_> {
    /// Gives how many places it visited. What is missing or freed is left for the code to meet.
    pub(super) fn reach(&mut self, mut leads: Vec<(u64, TypeId)>) -> u64 {
        if let Some(java) = self.java {
            return self.reach_objects(java.objects, leads.iter().map(|lead| lead.0).collect());
        }
        let (types, memory) = (&self.question.spec.schema.types, self.question.memory);
        let mut layouts = FxHashMap::<TypeId, Layout>::default();
        let mut followed = FxHashSet::default();
        while let Some((address, ty)) = leads.pop() {
            let block = memory.block(address).filter(|block| block.kind != BlockKind::Freed);
            let is_data = !matches!(types[ty].kind, Kind::Function(_));
            let Some(block) = block.filter(|_| is_data && followed.insert((address, ty))) else {
                continue;
            };
            let is_bounded = matches!(block.kind, BlockKind::Allocated | BlockKind::Global(_));
            let (stride, room) = (types[ty].size.max(1), block.range.end.saturating_sub(address));
            let whole = if is_bounded { block.range.clone() } else { address..address + stride };
            self.own_unowned(whole, address, ty);

            let layout = layouts.entry(ty).or_insert_with(|| Layout::of(types, ty));
            let is_array = address == block.range.start && (layout.repeats || block.ty == Some(ty));
            let count = if is_bounded && is_array { room / stride } else { 1 };
            for element in (0..count).map(|index| address + index * stride) {
                for &(scalar, pointee) in &layout.pointers {
                    let bits = memory.bits(element, scalar.bit, scalar.width).ok();
                    let target = bits.and_then(|bits| scalar.decode(bits)).unwrap_or(0) as u64;
                    leads.extend((target != 0).then_some((target, pointee)));
                }
            }
        }
        followed.len() as u64
    }
}
