//! Identity hash codes differ from run to run, so no result may depend on one. A hash table of the
//! JDK may use them to look keys up. Anything else that sees one is not modelled, and nor is a walk
//! through a table whose order they decide.

use heapwright_machine::ir::{Arith, Aspect, Exit, Instr, Operand};

use super::Lowering;
use super::frame::Frame;
use crate::Result;
use crate::insn::Letter::{I, L};
use crate::insn::Member;
use crate::linker::Word;
use crate::natives::Native;
use crate::resolve::Found;

/// The bits of [`Word::Hashed`]: one has been taken at all, and during the call that is watched.
const EVER: i64 = 1;
const LATELY: i64 = 2;

const TABLES: [&str; 5] = [
    "java/util/HashMap",
    "java/util/Hashtable",
    "java/util/IdentityHashMap",
    "java/util/ImmutableCollections",
    "java/util/concurrent/ConcurrentHashMap",
];

/// The methods whose result is a hash code.
const HASHES: [&str; 4] = ["hashCode", "identityHashCode", "hash", "deepHashCode"];

/// The methods of a table that walk through it. Those of its inner classes do too.
const WALKS: [&str; 8] = [
    "elements",
    "forEach",
    "keys",
    "keysToArray",
    "replaceAll",
    "toString",
    "valuesToArray",
    "writeObject",
];

fn is_table(class: &str) -> bool {
    TABLES.contains(&class.split('$').next().unwrap_or(class))
}

impl Lowering<'_> {
    pub(super) fn identity(&mut self, frame: &mut Frame) -> Result<()> {
        let object = frame.value(L)?;
        self.poke(self.linker.address(&Word::Hashed)?, I, Operand::Const(EVER | LATELY));
        frame.push(I, self.describe(object, Aspect::Identity));
        Ok(())
    }

    /// Comes before a call. If it is true, [`refuse_identity`](Self::refuse_identity) must follow.
    pub(super) fn watch_identity(&mut self, frame: &Frame, callee: &Found) -> Result<bool> {
        let name = &*callee.method().name;
        let gives_hash =
            name == "hashCode" || HASHES.contains(&name) && callee.class.module.is_some();
        // One hash code may be made of others, and then it is watched in its turn.
        let is_trusted = match &frame.body.method {
            Some((class, name)) => {
                is_table(&class.name)
                    || name == "hashCode"
                    || HASHES.contains(&&**name) && class.module.is_some()
            }
            None => !matches!(self.chain.last(), Some(crate::linker::Routine::Entry(_))),
        };
        if gives_hash && !is_trusted {
            let (word, kept) = (self.linker.address(&Word::Hashed)?, self.bit(EVER)?);
            self.poke(word, I, kept);
        }
        Ok(gives_hash && !is_trusted)
    }

    pub(super) fn refuse_identity(&mut self) -> Result<()> {
        let lately = self.bit(LATELY)?;
        self.refuse(lately, "a use of an identity hash code, which differs from run to run")
    }

    /// Comes after a read of a field.
    pub(super) fn watch_order(
        &mut self,
        frame: &Frame,
        field: &Member,
        table: Operand,
    ) -> Result<()> {
        let walks = frame.body.method.as_ref().is_some_and(|(class, name)| {
            let is_inner = class.name.contains('$') && !class.name.ends_with("$TreeNode");
            is_table(&class.name) && (is_inner || WALKS.contains(&&**name))
        });
        if !walks || field.name != "table" {
            return Ok(());
        }
        let (ever, is_open) = (self.bit(EVER)?, self.code.registers(1));
        self.code.assign(is_open, Operand::Const(0));
        let native = Native::HasOpenOrder.number();
        self.code
            .when(ever, |code| code.push(Instr::Native { to: is_open, native, args: vec![table] }));
        self.refuse(
            Operand::Reg(is_open),
            "an order that identity hash codes decide, which differs from run to run",
        )
    }

    fn bit(&mut self, bit: i64) -> Result<Operand> {
        let word = self.peek(self.linker.address(&Word::Hashed)?, I);
        Ok(self.code.arith(Arith::And, 32, word, Operand::Const(bit)))
    }

    fn refuse(&mut self, condition: Operand, what: &str) -> Result<()> {
        self.aside(condition, |this| {
            this.code.exit(Exit::NotModelled(what.into()));
            Ok(())
        })
    }
}
