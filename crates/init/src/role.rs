//! What a function is for, going by the verb in its name.

use crate::names::{among, says, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Create,
    Destroy,
    Clear,
    Insert,
    Remove,
    /// Looks at one end, so it may need a structure that is not empty.
    Peek,
    Query,
    Length,
    Rearrange,
    Copy,
    Unknown,
}

const VERBS: [(Role, &str); 8] = [
    (Role::Destroy, "destroy free dispose deinit uninit fini release cleanup finalize dealloc"),
    (Role::Create, "create new init initialize initialise make alloc setup construct"),
    (Role::Clear, "clear reset purge flush"),
    (
        Role::Remove,
        "remove delete del erase pop unlink detach dequeue extract take cancel drop poll",
    ),
    (Role::Insert, "insert add push append prepend put enqueue attach unshift offer"),
    (Role::Copy, "copy dup clone duplicate"),
    (
        Role::Rearrange,
        "reverse sort rotate move swap shuffle touch reserve resize grow shrink rehash",
    ),
    (Role::Query, "find search lookup contains has is exists member print dump check validate"),
];

/// These are as often nouns, so they count only where there is no other verb.
const WEAK_VERBS: [(Role, &str); 5] = [
    (Role::Insert, "link"),
    (Role::Length, "length len size count"),
    (Role::Peek, "peek top front back first last head tail min max minimum maximum minmax middle"),
    (Role::Query, "get at nth index next prev successor predecessor height depth empty sum equal"),
    (Role::Insert, "set"),
];

impl Role {
    /// `subject` names the structure. Its words are no verbs: `free_list_push` frees nothing.
    pub fn of(function: &str, subject: &str) -> Role {
        let mut own = words(function);
        for word in words(subject) {
            own.iter().position(|other| *other == word).map(|index| own.remove(index));
        }
        let find = |verbs: &[(Role, &str)], has: fn(&str, &str) -> bool| {
            let role = |word: &String| verbs.iter().find(|(_, list)| has(word, list));
            own.iter().find_map(role).map(|(role, _)| *role)
        };
        let weak = || WEAK_VERBS.iter().find(|(_, list)| own.iter().any(|w| among(w, list)));
        find(&VERBS, among)
            .or_else(|| weak().map(|(role, _)| *role))
            .or_else(|| find(&VERBS, says))
            .unwrap_or(Role::Unknown)
    }

    pub fn only_reads(self) -> bool {
        matches!(self, Role::Peek | Role::Query | Role::Length | Role::Copy)
    }
}
