//! How a linked structure is held: by a header, a dummy node, buckets, or just its first node.

use heapwright_heap::TypeId;

use super::element::{Element, is_head};
use super::links::{CAPACITY, Form, LENGTH, Links};
use crate::code::{Code, Member, take, take_any};
use crate::names::{is_plain, says};
use crate::role::Role;

pub const FIRST: &str = "root head first front top start begin";
pub const LAST: &str = "tail last back rear end";
pub const NIL: &str = "sentinel nil dummy";

pub struct Linked {
    pub links: Links,
    pub element: Element,
    pub anchor: Anchor,
    /// If there are any, the anchor starts from each.
    pub buckets: Option<Buckets>,
    pub circular: bool,
    pub tail: Option<Member>,
    /// A second dummy node, which follows the last element.
    pub end: Option<String>,
    pub count: Option<String>,
    /// The node that stands for every missing child.
    pub nil: Option<Nil>,
}

/// Each path starts with a dot, or is empty.
#[derive(Clone, PartialEq)]
pub enum Anchor {
    Bare,
    /// A pointer to the first node.
    Root(String),
    /// An embedded node that is no element.
    Head(String),
    /// A pointer to a node that is no element.
    Dummy(String),
}

pub struct Buckets {
    pub path: String,
    /// The length of an array member, or the member that holds the length.
    pub width: Result<u64, String>,
    /// Whether the array is null until it is needed.
    pub lazy: bool,
}

pub enum Nil {
    Pointer(String),
    Embedded(String),
    Global(String),
}

impl Linked {
    /// Takes the members that it explains out of `rest`.
    pub fn of(code: &Code, ty: TypeId, rest: &mut Vec<Member>, all: &[Links]) -> Option<Linked> {
        let holds =
            |other: &Links| other.ty != ty && rest.iter().any(|m| code.points_to(m.ty, other.ty));
        let is_header = |own: &Links| own.is_incidental() && all.iter().any(holds);
        if let Some(links) = all.iter().find(|links| links.ty == ty && !is_header(links)) {
            rest.clear();
            return Some(Linked::without_header(code, links));
        }
        let mut options = Vec::new();
        for links in all.iter().filter(|links| links.ty != ty) {
            options.extend(rest.iter().filter_map(|member| {
                let is_telling = member.says(&format!("{FIRST} bucket"));
                let found = anchor(code, ty, member, links);
                let (anchor, many) =
                    found.filter(|_| is_telling || rest.len() <= super::MAX_HEADER_MEMBERS)?;
                Some((merit(member, links, many), member.clone(), links, anchor, many))
            }));
        }
        // Of equals, the first.
        let best = options.into_iter().rev().max_by_key(|option| option.0);
        let (_, start, links, anchor, many) = best?;
        let mut left = rest.clone();
        left.retain(|member| *member != start);
        let astray = (start.says(LAST) && !matches!(links.form, Form::List { .. }))
            .then(|| format!("`{}` may not be the root", start.path));
        let int = |ty| code.is_int(ty);
        let buckets = match code.array(start.ty) {
            _ if !many => None,
            Some((_, length)) => Some(Buckets { path: start.path, width: Ok(length), lazy: false }),
            None => {
                let width = take(&mut left, &format!("bucket width {CAPACITY} size len n"), int)?;
                Some(Buckets { path: start.path, width: Err(width.path), lazy: false })
            }
        };
        let mut linked = Linked::new(code, links, Element::with_links(code, links, ty), anchor);
        linked.links.doubt = linked.links.doubt.or(astray);
        if let Form::List { .. } = links.form {
            linked.tail = take(&mut left, LAST, |t| code.leads_to(t, links.ty) && !many);
            if let Some(end) = left.iter().find(|m| m.ty == links.ty && m.says(LAST)) {
                linked.links.doubt =
                    Some(format!("the end marker `{}` is not described", end.path));
            }
        } else if let Some(nil) = take(&mut left, NIL, |t| code.points_to(t, links.ty)) {
            linked.nil = Some(Nil::Pointer(nil.path));
        } else if let Some(nil) = take(&mut left, NIL, |t| t == links.ty) {
            linked.nil = Some(Nil::Embedded(nil.path));
        }
        let is_count = |m: &Member| int(m.ty) && !m.says(&format!("{CAPACITY} ref elem key item"));
        let (mut counts, others): (Vec<_>, Vec<_>) = left.into_iter().partition(is_count);
        let count = take(&mut counts, &format!("{LENGTH} nodes depth"), int);
        *rest = others;
        let count = count.or_else(|| take_any(rest, |m| int(m.ty) && m.says("nitems nelem num n")));
        Some(Linked { buckets, count: count.map(|member| member.path), ..linked })
    }

    fn new(code: &Code, links: &Links, mut element: Element, anchor: Anchor) -> Linked {
        let (evidence, next) = (code.everywhere(), links.leading());
        let has_head = matches!(anchor, Anchor::Head(_));
        let circular = match &links.form {
            // A link to the pointer that leads here spares a list the need for a ring.
            Form::List { prev: Some(prev), .. } if code.is_slot(prev.ty, links.ty) => false,
            Form::List { prev, .. } => {
                let back = prev.as_ref().filter(|prev| code.points_to(prev.ty, links.ty));
                let by_default = has_head && back.is_some() && !evidence.stores_null(next);
                let is_ring = says(&code.types[links.ty].name, "ring circular circle");
                by_default || is_ring || evidence.links_to_itself(next)
            }
            _ => false,
        };
        if circular && matches!(anchor, Anchor::Bare | Anchor::Root(_)) && element.link.is_some() {
            element = Element::new(code, links.ty, links.rest.clone());
        }
        let mut globals = code.globals.iter().filter(|(name, _)| is_plain(name));
        let nil = globals.find(|(name, ty)| *ty == links.ty && says(name, NIL));
        let nil = nil.filter(|_| matches!(links.form, Form::Binary(_)));
        let (links, nil) = (links.clone(), nil.map(|(name, _)| Nil::Global(name.clone())));
        let (buckets, tail, end, count) = Default::default();
        Linked { links, element, anchor, buckets, circular, tail, end, count, nil }
    }

    /// A list whose nodes are nothing but two links is a ring, and one of them is its head.
    fn without_header(code: &Code, links: &Links) -> Linked {
        let element = || Element::with_links(code, links, links.ty);
        let ring = Linked::new(code, links, element(), Anchor::Head(String::new()));
        let is_ring = ring.circular && links.rest.is_empty();
        if is_ring { ring } else { Linked::new(code, links, element(), Anchor::Bare) }
    }

    /// Whether a node can be linked or unlinked without the header.
    pub fn is_edited_in_place(&self, code: &Code) -> bool {
        let Form::List { prev: Some(prev), .. } = &self.links.form else { return false };
        (self.circular || code.is_slot(prev.ty, self.links.ty))
            && self.anchor != Anchor::Bare
            && self.count.is_none()
            && self.tail.is_none()
    }
}

/// How a member of a header leads to the nodes, and whether it is an array of such ways.
fn anchor(code: &Code, header: TypeId, member: &Member, links: &Links) -> Option<(Anchor, bool)> {
    let (path, is_list) = (format!(".{}", member.path), matches!(links.form, Form::List { .. }));
    if code.points_to(member.ty, links.ty) && !member.says("bucket") {
        let creates = code.functions().filter(|f| Role::of(&f.name, "") == Role::Create);
        let mut creates = creates.map(|function| code.reached_from(function));
        let dummy = member.says(NIL) || creates.any(|body| body.stores_allocation(member.name()));
        return Some((
            if dummy && is_list { Anchor::Dummy(path) } else { Anchor::Root(path) },
            false,
        ));
    }
    if member.ty == links.ty {
        return (is_list && is_head(code, header, member)).then_some((Anchor::Head(path), false));
    }
    let fixed = code.array(member.ty).filter(|&(_, length)| length > 0);
    let bucket = fixed.map(|(element, _)| element).or(code.types.pointee(member.ty))?;
    let anchor = match &code.members(bucket)[..] {
        _ if !is_list || member.says(LAST) => return None,
        _ if code.points_to(bucket, links.ty) => Anchor::Root(String::new()),
        _ if bucket == links.ty => Anchor::Head(String::new()),
        [only]
            if code.points_to(only.ty, links.ty) && (fixed.is_some() || member.says("bucket")) =>
        {
            Anchor::Root(format!(".{}", only.path))
        }
        _ => return None,
    };
    Some((anchor, true))
}

/// How likely a member is to be the main way in.
fn merit(member: &Member, links: &Links, many: bool) -> (bool, bool, bool, usize) {
    let extras = "free spare pool cache cur leftmost rightmost";
    let aside = says(&member.path, &format!("{LAST} {NIL} {extras}"));
    // Macros that declare a head and its links give their members a common prefix.
    let shared = member.name().bytes().zip(links.leading().bytes()).take_while(|(a, b)| a == b);
    (!aside, many, member.says(FIRST), shared.count())
}
