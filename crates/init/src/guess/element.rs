//! What a structure holds: which struct, its key, and what else belongs to each.

use heapwright_c::{Function, Origin};
use heapwright_heap::{TypeId, Types};

use super::links::Links;
use crate::code::{Code, Member, take, take_any};
use crate::evidence::Evidence;

pub const KEY: &str = "key priority prio value val data item elem id";

pub struct Element {
    pub ty: TypeId,
    pub name: String,
    /// The member that holds the links, if they have a type of their own.
    pub link: Option<String>,
    /// The member that inputs vary. If it is a pointer, it is the first of `payloads`.
    pub key: Option<Member>,
    pub payloads: Vec<(Member, Payload)>,
    pub undescribed: Vec<Member>,
}

/// What a `char *` or a `void *` is taken to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload {
    /// Nothing follows it, so a small integer will do.
    Word,
    Text,
    /// It points to this C integer type.
    Boxed(&'static str),
}

impl Payload {
    /// The way in which the source's comparator, if it has one, reads a `void *`.
    pub fn of_keys(code: &Code) -> Payload {
        let compares = |f: &&Function| {
            let takes_two =
                f.params.iter().map(|p| code.points_to(p.ty, Types::VOID)).eq([true; 2]);
            takes_two && f.body.is_some() && (code.is_int(f.result) || f.result == Types::BOOL)
        };
        let Some(body) = code.functions().find(compares).map(Evidence::of) else {
            return Payload::Word;
        };
        let read = ["int", "long", "unsigned"].into_iter().find(|ty| body.has(&format!("{ty} *")));
        match read {
            _ if body.calls_any("strcmp strcasecmp") => Payload::Text,
            Some(ty) => Payload::Boxed(ty),
            None => Payload::Word,
        }
    }

    /// The statement that owns what `pointer` leads to.
    pub fn claim(self, pointer: &str) -> Option<String> {
        match self {
            Payload::Word => None,
            Payload::Text => Some(format!("string({pointer});")),
            Payload::Boxed(_) => Some(format!("own {pointer};")),
        }
    }

    /// `pointer`, whose C type is `ty`, as the type that it really has.
    pub fn typed(self, code: &Code, pointer: &str, ty: TypeId) -> String {
        match self {
            Payload::Text if !code.is_text(ty) => format!("{pointer} as *char"),
            Payload::Boxed(target) => format!("{pointer} as *{target}"),
            _ => pointer.into(),
        }
    }
}

impl Element {
    /// The struct that embeds the links, if there is a clear one, or else the node itself.
    pub fn with_links(code: &Code, links: &Links, header: TypeId) -> Element {
        let has_data = links.rest.iter().any(|member| member.says(KEY));
        let embedders = code.structs().filter(|record| record.ty != header && !has_data);
        let embedders = embedders.filter_map(|record| {
            let mut rest = code.members(record.ty);
            let link = take_any(&mut rest, |m| m.ty == links.ty && !is_head(code, record.ty, m))?;
            Some((record, link, rest))
        });
        let uses = |ty| {
            let own = code.functions().filter(|function| function.origin == Origin::Source);
            let signatures = own.flat_map(|f| f.params.iter().map(|p| p.ty).chain([f.result]));
            signatures.filter(|&mentioned| code.points_to(mentioned, ty)).count()
        };
        let mut embedders: Vec<_> = embedders.collect();
        embedders.retain(|(record, ..)| record.origin == Origin::Source || uses(record.ty) > 0);
        embedders.sort_by_key(|(record, ..)| std::cmp::Reverse(uses(record.ty)));
        match embedders.into_iter().next() {
            Some((record, link, rest)) => {
                Element { link: Some(link.path), ..Element::new(code, record.ty, rest) }
            }
            None => Element::new(code, links.ty, links.rest.clone()),
        }
    }

    /// `rest` are its members that play no part in the structure.
    pub fn new(code: &Code, ty: TypeId, mut rest: Vec<Member>) -> Element {
        let is_payload = |ty| code.is_text(ty) || code.points_to(ty, Types::VOID);
        let key = take(&mut rest, KEY, |ty| code.is_number(ty) || is_payload(ty));
        let is_data =
            |m: &Member| code.is_int(m.ty) && !m.says("flag ref hash len size level type");
        let key = key.or_else(|| take_any(&mut rest, is_data));
        let key = key.or_else(|| take_any(&mut rest, |member| is_payload(member.ty)));
        let mut payloads = Vec::new();
        for member in key.iter().chain(&rest).filter(|member| is_payload(member.ty)) {
            let payload = match member {
                _ if code.is_text(member.ty) => Payload::Text,
                _ if Some(member) == key.as_ref() => Payload::of_keys(code),
                _ => Payload::Word,
            };
            payloads.push((member.clone(), payload));
        }
        rest.retain(|member| code.types.pointee(member.ty).is_some() && !is_payload(member.ty));
        let name = code.name(ty).unwrap_or_default();
        Element { ty, name, link: None, key, payloads, undescribed: rest }
    }

    /// What the key points to, if it is a pointer.
    pub fn key_payload(&self) -> Option<Payload> {
        let first = self.payloads.first().filter(|(member, _)| Some(member) == self.key.as_ref());
        first.map(|(_, payload)| *payload)
    }

    /// The key of the element `n`, as an integer.
    pub fn key_of(&self, n: &str) -> Option<String> {
        let key = format!("{n}.{}", self.key.as_ref()?.path);
        match self.key_payload() {
            None => Some(key),
            Some(Payload::Word) => Some(format!("({key} as int)")),
            Some(Payload::Boxed(ty)) => Some(format!("*({key} as *{ty})")),
            Some(Payload::Text) => None,
        }
    }

    /// The statements that own what the element `n` points to.
    pub fn claims(&self, code: &Code, n: &str) -> Vec<String> {
        let claim = |(member, payload): &(Member, Payload)| {
            payload.claim(&payload.typed(code, &format!("{n}.{}", member.path), member.ty))
        };
        self.payloads.iter().filter_map(claim).collect()
    }

    /// A pointer to the links of the element `n`.
    pub fn link_of(&self, n: &str) -> String {
        self.link.as_ref().map_or(n.into(), |link| format!("&{n}.{link}"))
    }

    /// The place of one of the links of the element `n`.
    pub fn follow(&self, n: &str, member: &str) -> String {
        self.link.as_ref().map_or(format!("{n}.{member}"), |link| format!("{n}.{link}.{member}"))
    }

    /// The element that has the links at `pointer`.
    pub fn around(&self, pointer: &str) -> String {
        let outer = |link| format!("container_of({pointer}, {}, {link})", self.name);
        self.link.as_ref().map_or(pointer.into(), outer)
    }
}

/// Whether an embedded link starts a structure, rather than being part of one.
pub fn is_head(code: &Code, holder: TypeId, link: &Member) -> bool {
    let embeds = |ty| code.members(ty).iter().any(|member| member.ty == link.ty);
    let takes_elements = |f: &Function| {
        let mut targets = f.params.iter().filter_map(|param| code.types.pointee(param.ty));
        targets.next() == Some(holder) && targets.any(|ty| ty != holder && embeds(ty))
    };
    link.says("head sentinel dummy nil root anchor") || code.functions().any(takes_elements)
}
