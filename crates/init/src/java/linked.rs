//! Lists, trees and chained tables: which field leads to the nodes, and what the constructor
//! leaves there.

use heapwright_heap::{TypeId, Types};
use heapwright_jvm::Constant;
use heapwright_jvm::sketch::Step;

use super::guess::Guesser;
use crate::code::{Member, take, take_any};
use crate::guess::{
    Anchor, Balance, Buckets, CAPACITY, FIRST, Form, LAST, LENGTH, Linked, Links, NIL, Nil,
};
use crate::names::words;

impl Guesser<'_> {
    /// Takes the fields that it explains out of `rest`.
    pub fn linked(&self, ty: TypeId, rest: &mut Vec<Member>) -> Option<Linked> {
        let code = self.code;
        let node_of = |member: &Member| {
            let item = code.java_array(member.ty);
            let class = self.types().pointee(item.unwrap_or(member.ty))?;
            let links = self.links(class).filter(|_| class != ty && !self.is_family(class))?;
            let is_list = matches!(links.form, Form::List { .. });
            (item.is_none() || is_list).then_some((member.clone(), links, item.is_some()))
        };
        let merit = |(member, _, many): &(Member, Links, bool)| {
            (
                !member.says(&format!("{LAST} {NIL} free spare pool cache")),
                *many,
                member.says(FIRST),
            )
        };
        let Some((start, links, many)) = rest.iter().filter_map(node_of).rev().max_by_key(merit)
        else {
            let links = self.links(ty).filter(|links| !links.is_incidental())?;
            rest.clear();
            return Some(self.anchored(links, Anchor::Bare));
        };
        rest.retain(|member| *member != start);
        let (node, field) = (links.ty, self.evidence.field(ty, &start.path));
        let (built, is_list) =
            (self.evidence.construction(ty), matches!(links.form, Form::List { .. }));
        let has_dummy =
            built.sets(&field) && is_list && !many && built.made().any(|of| self.is(of, node));
        let path = if many { String::new() } else { format!(".{}", start.path) };
        let mut linked =
            self.anchored(links, if has_dummy { Anchor::Dummy(path) } else { Anchor::Root(path) });
        let is_node = |ty| code.points_to(ty, node);
        if many {
            let (width, lazy) = (Err(format!("{}.length", start.path)), !built.sets(&field));
            (linked.buckets, linked.circular) =
                (Some(Buckets { path: start.path, width, lazy }), false);
        } else if is_list {
            let tail = take(rest, &format!("{LAST} trailer"), is_node);
            let is_marker = |tail: &Member| {
                self.evidence.made_for(ty, &tail.path).is_some()
                    && built.made().filter(|of| self.is(of, node)).count() > 1
            };
            match tail {
                Some(tail) if has_dummy && is_marker(&tail) => {
                    (linked.end, linked.circular) = (Some(tail.path), false);
                }
                tail => linked.tail = tail,
            }
        } else if let Some(nil) = take(rest, NIL, is_node) {
            linked.nil = Some(Nil::Pointer(nil.path));
        }
        let leads_there = |of: &Member| {
            self.types().pointee(of.ty).is_some_and(|class| {
                !code.is_box(of.ty)
                    && self.types().overlap(class, node)
                    && !self.is_interface(class)
            })
        };
        if let Some(extra) =
            rest.iter().find(|of| leads_there(of) && !of.says("free spare pool cache"))
        {
            linked.links.doubt.get_or_insert(format!("`{}` also leads to nodes", extra.path));
        }
        let is_count = |of: &Member| code.is_int(of.ty) && !of.says(&format!("{CAPACITY} cache"));
        let count =
            LENGTH.split(' ').find_map(|word| take_any(rest, |of| is_count(of) && of.says(word)));
        Some(Linked { count: count.map(|member| member.path), ..linked })
    }

    fn is(&self, internal: &str, class: TypeId) -> bool {
        self.evidence.type_named(internal).is_some_and(|ty| self.types().extends(ty, class))
    }

    fn is_interface(&self, ty: TypeId) -> bool {
        self.types().class(ty).is_some_and(|class| class.is_interface)
    }

    fn anchored(&self, links: Links, anchor: Anchor) -> Linked {
        let element = self.element(links.ty, links.rest.clone());
        let next = self.evidence.field(links.ty, links.leading());
        // A node that has left a concurrent list may be made to point to itself.
        let closes = match anchor {
            Anchor::Dummy(_) => !self.evidence.everywhere().tests(&next),
            _ => {
                !self.evidence.everywhere().tests(&next)
                    && self.evidence.everywhere().links_to_itself(&next)
            }
        };
        let circular = matches!(links.form, Form::List { .. }) && closes;
        let (buckets, tail, end, count, nil) = Default::default();
        Linked { links, element, anchor, buckets, circular, tail, end, count, nil }
    }

    /// How the objects of a class link up, if they do.
    fn links(&self, node: TypeId) -> Option<Links> {
        if self.types().is_value(node) || self.is_interface(node) {
            return None;
        }
        let mut links = Links::of(self.code, node).into_iter().next()?;
        links.rest.retain(|member| !self.evidence.is_bookkeeping(node, &member.path));
        let binary = match &mut links.form {
            Form::Binary(binary) => binary,
            Form::Growing { children, capacity, .. } => {
                *capacity = Some(format!("{children}.length"));
                return Some(links);
            }
            Form::Fixed { children, length } => {
                let (field, built) =
                    (self.evidence.field(node, children), self.evidence.construction(node));
                let mut writes = built.0.iter().flat_map(|sketch| sketch.writes(&field));
                match writes.next() {
                    Some(&[.., Step::Number(number @ 1..), Step::NewArray]) => {
                        *length = number as u64
                    }
                    _ => links.doubt = Some(format!("the length of `{children}` is not known")),
                }
                return Some(links);
            }
            _ => return Some(links),
        };
        match &mut binary.balance {
            Some(Balance::Color { member, red, black, .. }) => {
                if let Some(named) = self.colors(node, member) {
                    (*red, *black) = named;
                }
            }
            Some(Balance::Height { member, leaf }) => {
                let field = self.evidence.field(node, member);
                let made = self.evidence.construction(node).stored(&field);
                let all = self.evidence.everywhere();
                // A missing child counts as -1 where a leaf is 0.
                let gives_minus_one = all.0.iter().any(|sketch| {
                    sketch.reads(&field).next().is_some()
                        && sketch.steps.windows(2).any(|pair| {
                            matches!(pair, [Step::Number(-1), Step::Return | Step::Jump])
                        })
                });
                *leaf = u8::from(made.contains(&Step::Number(1)) || !gives_minus_one);
            }
            _ => {}
        }
        Some(links)
    }

    /// The constants that mean red and black.
    fn colors(&self, node: TypeId, member: &str) -> Option<(String, String)> {
        let types = self.types();
        let field = types.fields(node).iter().find(|field| field.name == member)?;
        let constants = match types.pointee(field.ty) {
            Some(kind) => self.evidence.constants(kind),
            None => self.evidence.constants(node),
        };
        let named = |color: &str| {
            let mut all = constants.iter().filter(|(.., value)| {
                matches!(value, Some(Constant::Integer(_))) != types.pointee(field.ty).is_some()
            });
            let (owner, name, _) =
                all.find(|(_, name, _)| words(name).last().is_some_and(|of| of == color))?;
            Some(format!("{owner}.{name}"))
        };
        let is_flag =
            field.ty == Types::BOOL && words(member).iter().any(|of| of == "red" || of == "black");
        named("red").zip(named("black")).filter(|_| !is_flag)
    }
}
