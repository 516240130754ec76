//! A family of classes whose objects hold each other, as the nodes of a syntax tree do.

use heapwright_heap::TypeId;

use super::guess::{Described, Guesser};
use crate::code::Member;
use crate::predicate::{Predicate, stem};

impl Guesser<'_> {
    /// Whether a reference to it leaves a choice, and is no link of a list or a tree of one class.
    pub fn is_family(&self, ty: TypeId) -> bool {
        let types = self.types();
        let is_abstract = types.class(ty).is_some_and(|class| class.is_abstract);
        let kinds = types.choices(ty);
        self.evidence.named.contains(&ty)
            && !kinds.is_empty()
            && (is_abstract || kinds.len() > 1 && !self.code.is_link(ty))
    }

    pub fn family(&mut self, root: TypeId) -> Described {
        let (types, class) = (self.types(), self.name(root));
        let name = self.names.fresh(&format!("valid_{}", stem(&class)));
        let mut kinds = types.choices(root);
        // A test for a class is true of its subclasses too.
        kinds.sort_by_key(|&ty| std::cmp::Reverse(types.class(ty).map(|of| of.supertypes.len())));
        let (mut lines, mut lacking) = (vec!["own s;".to_string()], Vec::new());
        for kind in kinds {
            let mut inner = Vec::new();
            for member in self.code.members(kind) {
                match self.child(root, &name, kind, &member) {
                    Some(line) => inner.extend(line),
                    None => lacking.push(self.evidence.field(kind, &member.path)),
                }
            }
            let (kind, before) = (self.name(kind), if lines.len() > 1 { "} else " } else { "" });
            lines.push(format!("{before}if s is {kind} {{"));
            if !inner.is_empty() {
                inner.insert(0, format!("let n = s as *{kind};"));
            }
            lines.extend(inner.iter().map(|line| format!("    {line}")));
        }
        lines.push("}".into());
        let predicate = Predicate::with_body(name, "a tree of several classes", &class, &lines);
        Described { lacking, ..Described::new(root, predicate) }
    }

    /// The statements for one field of the node `n`, unless it cannot be described.
    fn child(
        &mut self,
        root: TypeId,
        name: &str,
        kind: TypeId,
        member: &Member,
    ) -> Option<Vec<String>> {
        let (types, place) = (self.types(), format!("n.{}", member.path));
        let is_kin = |ty| types.pointee(ty).is_some_and(|class| types.extends(class, root));
        let may_be_null =
            self.evidence.everywhere().tests(&self.evidence.field(kind, &member.path));
        Some(match self.code.java_array(member.ty) {
            _ if self.evidence.is_bookkeeping(kind, &member.path) => Vec::new(),
            _ if is_kin(member.ty) && member.says("parent") => return None,
            _ if is_kin(member.ty) && may_be_null => {
                vec![format!("if {place} != null {{ {name}({place}); }}")]
            }
            _ if is_kin(member.ty) => vec![format!("{name}({place});")],
            Some(item) if is_kin(item) => vec![
                format!("own {place};"),
                format!("for i in 0..{place}.length {{ {name}({place}[i]); }}"),
            ],
            _ if types.pointee(member.ty).is_some() && !self.code.is_box(member.ty) => return None,
            _ => vec![format!("assume {place} as int >= 0; // so that it varies")],
        })
    }
}
