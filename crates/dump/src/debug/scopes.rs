//! The parameters and locals that are in scope where a frame has stopped.

use gimli::{EntriesTreeNode, RangeIter};
use heapwright_c::dwarf::Bytes;

use super::Info;
use super::info::Declared;
use super::location::{Context, Loss, Storage};

/// Blocks and inlined calls nest no deeper than this.
const MAX_NESTING: usize = 256;

/// One running function. A frame has several where calls were inlined.
pub struct Activation {
    pub function: String,
    /// Those of inner blocks first.
    pub variables: Vec<(Declared, Storage)>,
}

struct Search<'a> {
    info: &'a Info,
    unit: usize,
    /// As the linker numbers addresses.
    at: u64,
    context: Context<'a>,
    /// Outermost first.
    found: Vec<Activation>,
}

/// The functions that are running in the context's frame, innermost first.
pub fn activations(info: &Info, context: Context) -> Vec<Activation> {
    let Some(frame) = context.frame else { return Vec::new() };
    let at = frame.at.wrapping_sub(context.module.bias);
    for index in 0..info.units.count() {
        let unit = info.units.get(index);
        // A split unit leaves its ranges to its skeleton.
        if unit.dwo_id.is_none() && covers(unit.unit_ranges(), at) != Some(true) {
            continue;
        }
        let context = Context { unit: Some(unit), ..context };
        let mut search = Search { info, unit: index, at, context, found: Vec::new() };
        // What was found before any damage is still right.
        let _ = unit.entries_tree(None).and_then(|mut tree| search.scope(tree.root()?, 0));
        if !search.found.is_empty() {
            return search.found.into_iter().rev().collect();
        }
    }
    Vec::new()
}

/// None if there are no ranges.
fn covers(ranges: gimli::Result<RangeIter<Bytes>>, at: u64) -> Option<bool> {
    let mut ranges = ranges.ok()?;
    let each = std::iter::from_fn(|| ranges.next().ok()?);
    // Code that the linker discarded is left at zero.
    each.map(|range| range.begin != 0 && (range.begin..range.end).contains(&at))
        .reduce(|a, b| a || b)
}

impl Search<'_> {
    fn scope(&mut self, node: EntriesTreeNode<Bytes>, depth: usize) -> gimli::Result<()> {
        let (info, owner) = (self.info, self.found.len().checked_sub(1));
        let (mut children, mut variables) = (node.children(), Vec::new());
        while let Some(child) = children.next()? {
            let entry = child.entry();
            let here = || covers(info.units.get(self.unit).die_ranges(entry), self.at);
            match entry.tag() {
                _ if depth > MAX_NESTING => break,
                gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter if owner.is_some() => {
                    let declared = info.declared(self.unit, entry).filter(|found| !found.external);
                    variables.extend(
                        declared.map(|found| (found.clone(), found.storage(&self.context))),
                    );
                }
                gimli::DW_TAG_subprogram | gimli::DW_TAG_inlined_subroutine
                    if here() == Some(true) =>
                {
                    if let Some(base) = entry.attr_value(gimli::DW_AT_frame_base)? {
                        self.context.base = match self.context.locate(base) {
                            Storage::At(base) | Storage::Value(base) => Some(base),
                            Storage::Lost(_) => None,
                        };
                    }
                    let function = info.name(self.unit, entry).unwrap_or_default();
                    self.found.push(Activation { function, variables: Vec::new() });
                    self.scope(child, depth + 1)?;
                }
                gimli::DW_TAG_lexical_block if here() != Some(false) => {
                    self.scope(child, depth + 1)?
                }
                _ => {}
            }
        }
        owner.into_iter().for_each(|owner| self.found[owner].variables.append(&mut variables));
        Ok(())
    }
}

impl Declared {
    pub fn storage(&self, context: &Context) -> Storage {
        match (&self.location, self.constant) {
            (Some(location), _) => context.locate(location.clone()),
            (None, Some(bits)) => Storage::Value(bits),
            (None, None) => Storage::Lost(Loss::OptimisedAway),
        }
    }
}
