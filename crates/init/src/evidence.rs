//! Hints from the tokens of function bodies, for what types cannot tell: who frees a node, or
//! whether a list is a ring. They only steer guesses.

use heapwright_c::Function;

use crate::code::Code;
use crate::names::{among, says};

/// The bodies of some functions.
pub struct Evidence<'a>(Vec<&'a [String]>);

impl<'a> Code<'a> {
    pub fn everywhere(&self) -> Evidence<'a> {
        Evidence(self.functions().filter_map(|function| function.body.as_deref()).collect())
    }

    /// A function and all those that it calls.
    pub fn reached_from(&self, function: &'a Function) -> Evidence<'a> {
        let (mut reached, mut next) = (vec![function], 0);
        while let Some(caller) = reached.get(next) {
            for (name, _) in Evidence::of(caller).calls() {
                let is_new = reached.iter().all(|known| known.name != name);
                reached.extend(self.functions().find(|callee| is_new && callee.name == name));
            }
            next += 1;
        }
        Evidence(reached.iter().filter_map(|function| function.body.as_deref()).collect())
    }
}

fn is_releaser(name: &str) -> bool {
    says(name, "free dealloc")
}

fn is_allocator(name: &str) -> bool {
    says(name, "alloc strdup strndup new") && !is_releaser(name)
}

fn until<'t>(tokens: &'t [String], marks: &str) -> &'t [String] {
    &tokens[..tokens.iter().position(|token| among(token, marks)).unwrap_or(tokens.len())]
}

impl<'a> Evidence<'a> {
    pub fn of(function: &'a Function) -> Self {
        Evidence(function.body.as_deref().into_iter().collect())
    }

    /// Each token, with all that follow it.
    fn tails(&self) -> impl Iterator<Item = &'a [String]> + use<'a> {
        self.0.clone().into_iter().flat_map(|body| (0..body.len()).map(move |at| &body[at..]))
    }

    /// What follows each mention of a member.
    fn after(&self, member: &str) -> impl Iterator<Item = &'a [String]> {
        self.tails().filter_map(move |tail| match tail {
            [arrow, name, rest @ ..] if among(arrow, "-> .") && name == member => Some(rest),
            _ => None,
        })
    }

    /// Each name that is called directly, and the rest of its statement.
    pub fn calls(&self) -> impl Iterator<Item = (&'a str, &'a [String])> + use<'a> {
        let direct = |body: &'a [String], at: usize| match &body[at..] {
            [name, open, rest @ ..]
                if open == "(" && (at == 0 || !among(&body[at - 1], "-> .")) =>
            {
                Some((name.as_str(), until(rest, ";")))
            }
            _ => None,
        };
        let bodies = self.0.clone().into_iter();
        bodies.flat_map(move |body| (0..body.len()).filter_map(move |at| direct(body, at)))
    }

    /// Whether these space-separated tokens occur in a row.
    pub fn has(&self, phrase: &str) -> bool {
        let phrase: Vec<&str> = phrase.split(' ').collect();
        self.tails().any(|tail| tail.get(..phrase.len()).is_some_and(|start| start == phrase))
    }

    pub fn calls_any(&self, words: &str) -> bool {
        self.calls().any(|(name, _)| says(name, words))
    }

    pub fn allocates(&self) -> bool {
        self.calls().any(|(name, _)| is_allocator(name))
    }

    pub fn frees(&self) -> bool {
        self.calls().any(|(name, _)| is_releaser(name))
    }

    /// Whether the variable itself is freed.
    pub fn frees_variable(&self, variable: &str) -> bool {
        self.last_freed().any(|(before, name)| name == variable && !among(before, "-> . *"))
    }

    pub fn frees_member(&self, member: &str) -> bool {
        self.last_freed().any(|(before, name)| name == member && among(before, "-> ."))
    }

    /// The last two tokens in the arguments of each call that frees.
    fn last_freed(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.calls().filter(|(name, _)| is_releaser(name)).filter_map(|(_, args)| {
            let mut tokens = args.iter().rev().skip_while(|token| *token == ")");
            let name = tokens.next()?;
            Some((tokens.next().map_or("", String::as_str), name.as_str()))
        })
    }

    /// The right-hand sides of the assignments to a member.
    fn stored(&self, member: &str) -> impl Iterator<Item = &'a [String]> {
        let assigned = self.after(member).filter(|rest| rest.first().is_some_and(|t| t == "="));
        assigned.map(|rest| until(rest, ";").rsplit(|token| token == "=").next().unwrap_or(rest))
    }

    /// Whether a member is set to this number.
    pub fn stores(&self, member: &str, number: &str) -> bool {
        self.stored(member).any(|value| value.concat() == number)
    }

    pub fn stores_allocation(&self, member: &str) -> bool {
        self.stored(member).flatten().any(|token| is_allocator(token))
    }

    pub fn stores_null(&self, member: &str) -> bool {
        self.stored(member).any(is_null)
    }

    pub fn stores_other_than_null(&self, member: &str) -> bool {
        self.stored(member).any(|value| !is_null(value))
    }

    /// Whether `x->member = x` or `x.member = &x` occurs, which closes a ring.
    pub fn links_to_itself(&self, member: &str) -> bool {
        let bare = |tokens: &[String]| tokens.concat().replace(['(', ')', '&'], "");
        let statements = self.0.iter().flat_map(|body| body.split(|token| among(token, "; { }")));
        statements.into_iter().any(|statement| {
            let mut sides = statement.rsplit(|token| token == "=").map(bare);
            let value = sides.next().unwrap_or_default();
            let ends = [format!("{value}->{member}"), format!("{value}.{member}")];
            sides.any(|side| ends.iter().any(|end| end == side.trim_start_matches("else")))
        })
    }

    /// Whether a pointer member is followed or called, and never tested first.
    pub fn relies_on(&self, member: &str) -> bool {
        let (mut followed, mut tested) = (false, false);
        for rest in self.after(member) {
            match rest {
                [close, next, ..] if close == ")" && among(next, "( ->") => followed = true,
                [next, ..] if among(next, "( [ ->") => followed = true,
                [close, next, ..] if close == ")" && next == ";" => {}
                [next, ..] if among(next, ") && || ? == !=") => tested = true,
                _ => {}
            }
        }
        followed && !tested
    }
}

fn is_null(value: &[String]) -> bool {
    value.iter().all(|token| among(token, "( ) void * 0 nullptr"))
}
