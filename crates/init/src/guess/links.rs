//! How the nodes of one type point to each other.

use heapwright_heap::{Kind, TypeId, Types};

use crate::code::{Code, Member, take, take_any};
use crate::names::{is_plain, says, words};

const NEXT: &str = "next nxt flink forward fwd succ sibling link rest cdr";
const PREVIOUS: &str = "prev prv blink back pred prior";
pub const LENGTH: &str =
    "count len length used num nb nr cnt nelts nitems nelem entries size n top";
pub const CAPACITY: &str = "capacity cap alloc max limit reserved room slots";

#[derive(Clone)]
pub struct Links {
    pub ty: TypeId,
    pub form: Form,
    pub parent: Option<String>,
    /// The node's members that are no part of this.
    pub rest: Vec<Member>,
    pub doubt: Option<String>,
}

/// Each string is a member's path.
#[derive(Clone)]
pub enum Form {
    /// `prev` may point to the node before, or to the pointer that leads here.
    List {
        next: String,
        prev: Option<Member>,
    },
    Binary(Binary),
    Siblings {
        child: String,
        next: String,
        prev: Option<String>,
        last: Option<String>,
    },
    /// An array member, or a Java array, in which any child may be null.
    Fixed {
        children: String,
        length: u64,
    },
    /// An array that is allocated by itself.
    Growing {
        children: String,
        count: String,
        capacity: Option<String>,
    },
}

#[derive(Clone)]
pub struct Binary {
    pub left: String,
    pub right: String,
    pub balance: Option<Balance>,
    /// A member that may count the subtree's nodes.
    pub size: Option<String>,
}

#[derive(Clone)]
pub enum Balance {
    /// `packed` is the member that holds both the parent and the colour.
    Color {
        member: String,
        red: String,
        black: String,
        packed: Option<String>,
    },
    Height {
        member: String,
        leaf: u8,
    },
    Factor(String),
}

impl Links {
    /// One for each embedded group of links, since a node can be in several structures.
    pub fn of(code: &Code, ty: TypeId) -> Vec<Links> {
        let members = code.members(ty);
        let links = members.iter().filter(|member| code.leads_to(member.ty, ty));
        let mut holders: Vec<&str> = links.map(Member::holder).collect();
        holders.dedup();
        holders.into_iter().map(|holder| Links::in_group(code, ty, &members, holder)).collect()
    }

    fn in_group(code: &Code, ty: TypeId, members: &[Member], holder: &str) -> Links {
        let (mut own, mut rest): (Vec<_>, Vec<_>) = members
            .iter()
            .cloned()
            .partition(|member| code.leads_to(member.ty, ty) && member.holder() == holder);
        let first = own[0].clone();
        let parent = take(&mut own, "parent father up par p", |t| code.points_to(t, ty));
        let mut parent = parent.map(|member| member.path);
        let mut doubt = None;
        let form = form(code, ty, &mut own, &mut rest).unwrap_or_else(|| {
            doubt = Some(format!("the part that `{}` plays is not recognised", first.path));
            parent = None;
            let depth = if code.points_to(first.ty, ty) { "" } else { "[0]" };
            Form::List { next: format!("{}{depth}", first.path), prev: None }
        });
        if let Form::Binary(Binary { balance: Some(Balance::Color { packed, .. }), .. }) = &form {
            parent = parent.or(packed.as_ref().map(|_| "parent".into()));
        }
        if let Some(extra) = own.first() {
            doubt.get_or_insert(format!("`{}` is a link that is not described", extra.path));
        }
        let is_tree = !matches!(form, Form::List { .. });
        let keys = |m: &&Member| code.array(m.ty).is_some() && m.says("keys") && is_tree;
        if let Some(keys) = rest.iter().find(keys) {
            doubt.get_or_insert(format!(
                "the order and number of `{}` are not described",
                keys.path
            ));
        }
        let marks = |m: &&Member| {
            (code.is_int(m.ty) || code.types.is_java() && m.ty == Types::BOOL)
                && m.says("left right thread ltag rtag")
        };
        if let Some(mark) = rest.iter().find(marks).filter(|_| matches!(form, Form::Binary(_))) {
            doubt.get_or_insert(format!("`{}` may tell a child from a thread", mark.path));
        }
        if code.types.is_flexible(ty) {
            doubt.get_or_insert("the array at the end of each node is not described".into());
        }
        Links { ty, form, parent, rest, doubt }
    }

    /// Whether they are one pointer whose name does not speak of a successor, such as `owner`.
    pub fn is_incidental(&self) -> bool {
        matches!(self.form, Form::List { prev: None, .. }) && !says(self.leading(), NEXT)
    }

    /// The name of the link that is followed first.
    pub fn leading(&self) -> &str {
        let path = match &self.form {
            Form::List { next: path, .. }
            | Form::Binary(Binary { left: path, .. })
            | Form::Siblings { child: path, .. }
            | Form::Fixed { children: path, .. }
            | Form::Growing { children: path, .. } => path,
        };
        path.rsplit('.').next().unwrap_or_default()
    }
}

/// Takes the links that it explains out of `own`, and the members that go with them out of `rest`.
fn form(code: &Code, ty: TypeId, own: &mut Vec<Member>, rest: &mut Vec<Member>) -> Option<Form> {
    let single = |t| code.points_to(t, ty);
    let path = |member: Member| member.path;
    let has = |own: &[Member], words| own.iter().any(|m| single(m.ty) && m.says(words));
    let (left, right) = ("left l lchild llink lc less", "right r rchild rlink rc greater");
    if has(own, left) && has(own, right) {
        let (left, right) = (take(own, left, single)?.path, take(own, right, single)?.path);
        return Some(binary(code, left, right, rest));
    }
    if let Some(many) = take_any(own, |m| !single(m.ty) && !m.says(PREVIOUS)) {
        let levels = rest.iter().any(|member| member.says("level"));
        if many.says("forward skip") || many.says(NEXT) && levels {
            return None;
        }
        let children = many.path;
        return Some(match code.array(many.ty) {
            Some((_, 0)) => return None,
            Some((_, 2)) => binary(code, format!("{children}[0]"), format!("{children}[1]"), rest),
            Some((_, length)) => Form::Fixed { children, length },
            None => {
                let capacity = take(rest, CAPACITY, |t| code.is_int(t)).map(path);
                match take(rest, &format!("child kids degree {LENGTH}"), |t| code.is_int(t)) {
                    Some(count) => Form::Growing { children, count: count.path, capacity },
                    // The length of a Java array is not in its type.
                    None if code.types.is_java() => Form::Fixed { children, length: 0 },
                    None => return None,
                }
            }
        });
    }
    let prev = take(own, PREVIOUS, |_| true);
    let last = has(own, "child kids").then(|| take(own, "last", single)).flatten();
    let next = take(own, NEXT, single);
    match (take(own, "child kids down first", single), next) {
        (Some(child), Some(next)) => {
            let (prev, last) = (prev.filter(|prev| single(prev.ty)).map(path), last.map(path));
            Some(Form::Siblings { child: child.path, next: next.path, prev, last })
        }
        (Some(next), None) | (None, Some(next)) => Some(Form::List { next: next.path, prev }),
        (None, None) => match (own.len(), prev) {
            (1, prev) => Some(Form::List { next: own.pop()?.path, prev }),
            (0, Some(only)) if single(only.ty) => Some(Form::List { next: only.path, prev: None }),
            (2, None) => Some(binary(code, own.remove(0).path, own.remove(0).path, rest)),
            _ => None,
        },
    }
}

fn binary(code: &Code, left: String, right: String, rest: &mut Vec<Member>) -> Form {
    let int = |ty| code.is_number(ty);
    let color = take(rest, "color colour red black", |ty| {
        int(ty) || ty == Types::BOOL || code.is_java_enum(ty)
    });
    let balance = if let Some(member) = color {
        let (red, black) = colors(code, &member);
        let packed = member.says("parent").then(|| member.path.clone());
        let member = if packed.is_some() { "color".into() } else { member.path };
        Some(Balance::Color { member, red, black, packed })
    } else if let Some(member) = take(rest, "height ht", int) {
        let stores = |number| code.everywhere().stores(member.name(), number);
        let leaf = u8::from(stores("1") || !stores("0"));
        Some(Balance::Height { member: member.path, leaf })
    } else {
        take(rest, "balance bal bf", int).map(|member| Balance::Factor(member.path))
    };
    let size = take(rest, "size weight", |ty| code.is_int(ty)).map(|member| member.path);
    Form::Binary(Binary { left, right, balance, size })
}

/// The values of a colour member that mean red and black.
fn colors(code: &Code, member: &Member) -> (String, String) {
    let names: Vec<&String> = match &code.types[member.ty].kind {
        Kind::Enum { variants, .. } => variants.iter().map(|(name, _)| name).collect(),
        _ => code.constants.iter().collect(),
    };
    let named = |color: &str| {
        let mut names = names.iter().filter(|name| is_plain(name));
        names.find(|name| words(name).last().is_some_and(|last| last == color))
    };
    let (set, clear) = if member.ty == Types::BOOL { ("true", "false") } else { ("1", "0") };
    match named("red").zip(named("black")) {
        Some((red, black)) if member.ty != Types::BOOL => (red.to_string(), black.to_string()),
        Some((red, black)) => (format!("({red} != 0)"), format!("({black} != 0)")),
        None if says(member.name(), "black parent") => (clear.into(), set.into()),
        None => (set.into(), clear.into()),
    }
}
