//! Which class a name means.

use std::sync::Arc;

use heapwright_heap::TypeId;
use heapwright_shape::Diagnostic;

use super::Catalogue;
use crate::class::{Class, flags};
use crate::descriptor::{PRIMITIVES, of_class};

/// The JVM's own limit.
const MAX_DIMENSIONS: usize = 255;

impl Catalogue {
    /// Names a class, as `class "a.b.C";` does.
    pub fn name(&mut self, written: &str) -> Result<Arc<Class>, Diagnostic> {
        let dotted = written.trim_end_matches(".class").replace('/', ".");
        let Some(class) = self.qualified(&dotted).map_err(Diagnostic::unplaced)? else {
            let known = self.classes.names().into_iter().map(|name| name.replace(['/', '$'], "."));
            let (known, suffix) = (Vec::from_iter(known), format!(".{dotted}"));
            let error = Diagnostic::unplaced(format!("the class `{written}` was not found"));
            return Err(match known.iter().find(|name| name.ends_with(&suffix)) {
                Some(whole) => error.help(format!("did you mean `{whole}`?")),
                None => error
                    .help("name its folder or jar with `classpath \"…\";` or --classpath")
                    .suggest(&dotted, known),
            });
        };
        self.add_named(&class).map_err(Diagnostic::unplaced)?;
        Ok(class)
    }

    /// Names a class that a source declares, unless it is local or anonymous.
    pub(crate) fn name_declared(&mut self, name: &str) -> Result<(), String> {
        let class = self.classes.require(name)?;
        let is_local = class.name.contains('$') && class.nesting().is_none();
        if is_local || class.is(flags::SYNTHETIC) { Ok(()) } else { self.add_named(&class) }
    }

    /// A sealed class names its subclasses, too. Its member classes get types, so that the objects
    /// that its code makes have them.
    fn add_named(&mut self, class: &Arc<Class>) -> Result<(), String> {
        let mut pending = vec![class.clone()];
        while let Some(class) = pending.pop() {
            if self.named.iter().any(|known| known.name == class.name) {
                continue;
            }
            for above in self.classes.ancestry(&class.name)? {
                let members = above.nested.iter().filter(|nested| nested.outer == above.name);
                members.for_each(|member| _ = self.type_of(&of_class(&member.name)));
            }
            let ty = self.type_of(&of_class(&class.name));
            self.types.class_mut(ty).is_named = true;
            self.add_implementations(&class, ty);
            for name in class.permitted.iter().rev() {
                pending.push(self.classes.require(name)?);
            }
            self.named.push(class);
        }
        Ok(())
    }

    /// Gives types to the classes that a class may keep in its fields of wider types: the `HashMap`
    /// in a `Map`. They are not named, so none is generated.
    fn add_implementations(&mut self, class: &Class, ty: TypeId) {
        let types = &self.types;
        let declared = types.fields(ty).iter().filter_map(|field| types.pointee(field.ty));
        let wide = declared
            .filter_map(|ty| types.class(ty))
            .filter(|of| of.is_abstract && of.boxes.is_none());
        let wide = Vec::from_iter(wide.map(|of| of.binary_name.replace('.', "/")));
        for name in
            class.mentions.iter().filter(|name| class.module.is_none() && !name.starts_with('['))
        {
            if self
                .classes
                .ancestry(name)
                .is_ok_and(|all| all.iter().any(|above| wide.contains(&above.name)))
            {
                self.type_of(&of_class(name));
            }
        }
    }

    /// The named classes, each followed by those that it is a member of.
    pub(super) fn scopes(&self) -> Vec<Arc<Class>> {
        let outer = |class: &Arc<Class>| {
            let nesting = class.nesting().filter(|nested| nested.outer.len() < class.name.len())?;
            self.classes.find(&nesting.outer).ok()?
        };
        self.named
            .iter()
            .flat_map(|class| std::iter::successors(Some(class.clone()), outer))
            .collect()
    }

    pub(super) fn descriptor_named(&self, name: &str) -> Result<Option<String>, String> {
        let element = name.trim_end_matches("[]");
        let dimensions = (name.len() - element.len()) / 2;
        if dimensions > MAX_DIMENSIONS {
            return Err(format!("an array has at most {MAX_DIMENSIONS} dimensions"));
        }
        let element = if element == "bool" { "boolean" } else { element };
        let descriptor = match PRIMITIVES.into_iter().find(|&(_, known, _)| known == element) {
            Some((letter, ..)) => Some(letter.into()),
            None => self.class_named(element)?.map(|class| of_class(&class.name)),
        };
        Ok(descriptor.map(|descriptor| "[".repeat(dimensions) + &descriptor))
    }

    fn class_named(&self, name: &str) -> Result<Option<Arc<Class>>, String> {
        let words: Vec<&str> = name.split('.').collect();
        let found = match self.in_scope(words[0])? {
            Some(class) => self.descend(class, &words[1..])?,
            None => self.qualified(name)?,
        };
        found.iter().try_for_each(|class| self.classes.ancestry(&class.name).map(drop))?;
        Ok(found)
    }

    /// A name that starts with its package.
    fn qualified(&self, name: &str) -> Result<Option<Arc<Class>>, String> {
        let words: Vec<&str> = name.split('.').collect();
        for end in 1..=words.len() {
            if let Some(class) = self.classes.find(&words[..end].join("/"))? {
                return self.descend(class, &words[end..]);
            }
        }
        Ok(None)
    }

    fn descend(
        &self,
        mut class: Arc<Class>,
        members: &[&str],
    ) -> Result<Option<Arc<Class>>, String> {
        for name in members {
            let Some(member) = self.member_class(&class, name)? else { return Ok(None) };
            class = member;
        }
        Ok(Some(class))
    }

    fn member_class(&self, class: &Class, name: &str) -> Result<Option<Arc<Class>>, String> {
        let ancestry = self.classes.ancestry(&class.name)?;
        let mut found =
            ancestry.iter().map(|above| self.classes.find(&format!("{}${name}", above.name)));
        found.find_map(Result::transpose).transpose()
    }

    /// Members and named classes come first, then packages, and then what the code itself uses.
    fn in_scope(&self, name: &str) -> Result<Option<Arc<Class>>, String> {
        let scopes = self.scopes();
        let is_called = |whole: &str| {
            whole
                .strip_suffix(name)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with(['/', '$']))
        };
        for scope in &scopes {
            let found = if is_called(&scope.name) {
                Some(scope.clone())
            } else {
                self.member_class(scope, name)?
            };
            if found.is_some() {
                return Ok(found);
            }
        }
        let packages = scopes.iter().map(|scope| scope.package()).chain(["java/lang"]);
        let beside =
            packages.map(|package| format!("{package}/{name}").trim_start_matches('/').to_owned());
        let mentioned = scopes.iter().flat_map(|scope| &scope.mentions).cloned();
        let typed = self
            .types
            .ids()
            .filter_map(|ty| self.types.class(ty))
            .map(|class| class.binary_name.replace('.', "/"));
        let used = mentioned.chain(typed).filter(|whole| is_called(whole));
        let candidates = beside.chain(used).chain([format!("java/util/{name}")]);
        candidates.map(|whole| self.classes.find(&whole)).find_map(Result::transpose).transpose()
    }
}
