//! Whether two compilation units mean the same type.

use std::collections::HashSet;

use super::catalog::{Catalog, Compound, Member, Node, NodeId};

/// Compares everything that the types reach. A tag that one unit only declares matches any
/// definition. `proven` holds the pairs already found the same for these two catalogs.
pub fn same(
    (left, a): (&Catalog, NodeId),
    (right, b): (&Catalog, NodeId),
    proven: &mut HashSet<(NodeId, NodeId)>,
) -> bool {
    let (mut pending, mut assumed) = (vec![(a, b)], HashSet::new());
    while let Some((a, b)) = pending.pop() {
        let pair = (left.bare(a), right.bare(b));
        if proven.contains(&pair) || !assumed.insert(pair) {
            continue;
        }
        let alike = match (left.node(pair.0), right.node(pair.1)) {
            (Node::Void, Node::Void) => true,
            (Node::Base { encoding, size, .. }, Node::Base { encoding: e, size: s, .. }) => {
                (encoding, size) == (e, s)
            }
            (Node::Pointer(a), Node::Pointer(b)) => {
                pending.push((*a, *b));
                true
            }
            (
                Node::Array { element, lengths, vector },
                Node::Array { element: e, lengths: l, vector: v },
            ) => {
                pending.push((*element, *e));
                (lengths, vector) == (l, v)
            }
            (
                Node::Function { result, params, variadic },
                Node::Function { result: r, params: p, variadic: v },
            ) => {
                pending.push((*result, *r));
                pending.extend(params.iter().copied().zip(p.iter().copied()));
                (params.len(), variadic) == (p.len(), v)
            }
            (Node::Compound(a), Node::Compound(b)) => {
                pending.extend(a.members.iter().zip(&b.members).map(|(a, b)| (a.ty, b.ty)));
                same_outline(a, b)
            }
            _ => false,
        };
        if !alike {
            return false;
        }
    }
    proven.extend(assumed);
    true
}

/// Compares all but the members' types.
fn same_outline(a: &Compound, b: &Compound) -> bool {
    fn place(member: &Member) -> (&Option<String>, u64, Option<u32>) {
        (&member.name, member.bit, member.width)
    }
    let alike = || {
        (a.size, &a.variants) == (b.size, &b.variants)
            && a.members.iter().map(place).eq(b.members.iter().map(place))
    };
    (a.keyword, &a.tag) == (b.keyword, &b.tag) && (a.size.is_none() || b.size.is_none() || alike())
}
