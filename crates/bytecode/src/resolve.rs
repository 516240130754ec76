//! Which field or method a name means, by the rules of the JVM's specification (5.4.3 and 5.4.6).

use std::sync::Arc;

use heapwright_jvm::flags::{ABSTRACT, FINAL, INTERFACE, PRIVATE, PROTECTED, PUBLIC, STATIC};
use heapwright_jvm::{Class, Classes, Field, Method};

use crate::Result;
use crate::insn::Member;
use crate::linker::{Question, Routine};
use crate::loader::{Loader, unloadable};

/// A field or a method, in the class that declares it.
#[derive(Clone)]
pub struct Found {
    pub class: Arc<Class>,
    pub index: usize,
}

impl Found {
    pub fn method(&self) -> &Method {
        &self.class.methods[self.index]
    }

    pub fn field(&self) -> &Field {
        &self.class.fields[self.index]
    }

    pub fn routine(&self) -> Routine {
        Routine::Method(self.class.name.clone(), self.index)
    }

    /// Whether no class can override the method.
    pub fn is_fixed(&self) -> bool {
        self.method().is(PRIVATE | FINAL) || self.class.is(FINAL)
    }

    /// What a receiver's class is asked, in a virtual call of the method.
    pub fn question(&self) -> Question {
        let Method { name, descriptor, .. } = self.method().clone();
        let is_open = self.method().is(PUBLIC | PROTECTED);
        Question::Method {
            name,
            descriptor,
            package: (!is_open).then(|| self.class.package().into()),
        }
    }
}

fn declared(class: &Arc<Class>, name: &str, descriptor: &str) -> Option<Found> {
    let is_it = |method: &Method| method.name == name && method.descriptor == descriptor;
    class.methods.iter().position(is_it).map(|index| Found { class: class.clone(), index })
}

fn absent(Member { class, name, descriptor }: &Member) -> String {
    unloadable(format!("`{}` has no member `{name}` of type {descriptor}", class.replace('/', ".")))
}

impl Loader {
    pub fn field(&self, field: &Member) -> Result<Found> {
        let is_it =
            |it: &Field| it.member.name == field.name && it.member.descriptor == field.descriptor;
        let within =
            |class: Arc<Class>| Some(Found { index: class.fields.iter().position(is_it)?, class });
        self.above(&field.class)?.into_iter().find_map(within).ok_or_else(|| absent(field))
    }

    /// Where a field that is not static lies in its object, in bytes.
    pub fn offset(&self, field: &Found) -> Result<i64> {
        let lineage = self.lineage(&field.class.name).map_err(unloadable)?;
        let inherited: usize = lineage[1..].iter().map(|it| it.instance_fields().count()).sum();
        let earlier = field.class.fields[..field.index].iter().filter(|it| !it.member.is(STATIC));
        Ok((inherited + earlier.count()) as i64 * 8)
    }

    pub fn method(&self, method: &Member) -> Result<Found> {
        let Member { class, name, descriptor } = method;
        let above = self.above(class)?;
        let mut classes = above.iter().enumerate().filter(|&(at, it)| at == 0 || !it.is(INTERFACE));
        let found = classes.find_map(|(_, class)| declared(class, name, descriptor));
        found.or_else(|| self.inherited(&above, name, descriptor)).ok_or_else(|| absent(method))
    }

    /// What a virtual call runs on an object whose class has this ancestry. A method that is private
    /// to a `package` is overridden only from there, or below a method there that opens it up.
    pub fn select(
        &self,
        above: &[Arc<Class>],
        (name, descriptor): (&str, &str),
        mut package: Option<&str>,
    ) -> Option<Found> {
        let classes = above.iter().rev().filter(|class| !class.is(INTERFACE));
        let mut selected = None;
        for found in classes.filter_map(|class| declared(class, name, descriptor)) {
            let is_visible = package.is_none_or(|package| package == found.class.package());
            if is_visible && !found.method().is(PRIVATE | STATIC) {
                package = package.filter(|_| !found.method().is(PUBLIC | PROTECTED));
                selected = Some(found);
            }
        }
        selected.or_else(|| self.inherited(above, name, descriptor))
    }

    /// The most specific among the methods of interfaces, and one with a body if there is one.
    fn inherited(&self, above: &[Arc<Class>], name: &str, descriptor: &str) -> Option<Found> {
        let interfaces = above.iter().filter(|class| class.is(INTERFACE));
        let all = interfaces.filter_map(|class| declared(class, name, descriptor));
        let all = Vec::from_iter(all.filter(|found| !found.method().is(PRIVATE | STATIC)));
        let hidden = all
            .iter()
            .flat_map(|it| self.above(&it.class.name).ok())
            .flat_map(|it| it.into_iter().skip(1));
        let hidden = Vec::from_iter(hidden);
        let specific =
            all.iter().filter(|found| hidden.iter().all(|it| it.name != found.class.name));
        specific.min_by_key(|found| found.method().is(ABSTRACT)).cloned()
    }

    /// Whether a value of one type is also of another. Both are descriptors.
    pub fn fits(&self, sub: &str, sup: &str) -> bool {
        const ABOVE_ARRAYS: [&str; 3] =
            ["Ljava/lang/Object;", "Ljava/lang/Cloneable;", "Ljava/io/Serializable;"];
        let name = heapwright_jvm::descriptor::class_name;
        match (sub.strip_prefix('['), sup.strip_prefix('[')) {
            _ if sub == sup => true,
            (Some(sub), Some(sup)) => self.fits(sub, sup),
            (Some(_), None) => ABOVE_ARRAYS.contains(&sup),
            _ => name(sub).zip(name(sup)).is_some_and(|(sub, sup)| {
                self.above(sub).is_ok_and(|above| above.iter().any(|class| class.name == sup))
            }),
        }
    }
}
