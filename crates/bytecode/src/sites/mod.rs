//! `invokedynamic`. What the JVM would spin at run time is written here as a class of its own.

mod lambdas;
mod records;
mod switches;
mod text;

use heapwright_jvm::{Class, Classes, Member as Declared, flags};

use crate::Result;
use crate::insn::{Body, Letter, Member, Site};
use crate::library::var_handle;
use crate::linker::Linker;

/// The static method that does what a site does.
const ENTRY: &str = "site";

/// A class that is being made up.
struct Made {
    class: Class,
    bodies: Vec<Body>,
}

impl Made {
    fn add(&mut self, name: &str, descriptor: &str, flags: u16, body: Body) {
        self.class.methods.push(Declared {
            name: name.into(),
            descriptor: descriptor.into(),
            signature: None,
            flags,
        });
        self.bodies.push(body);
    }
}

impl Linker {
    /// A static method to call in place of the site.
    pub fn link(&self, site: &Site) -> Result<Member> {
        let Member { class, name, descriptor } = &site.member;
        self.made(
            &format!("{class}$$Lambda${}${name}{descriptor}", site.number),
            descriptor,
            |made| {
                let body = Body::taking(Letter::all(descriptor, false).0);
                match (site.bootstrap.class.rsplit('/').next(), &*site.bootstrap.name) {
                    (Some("LambdaMetafactory"), _) => lambdas::write(made, body, site),
                    (Some("StringConcatFactory"), _) => Ok(text::concatenation(made, body, site)),
                    (Some("ObjectMethods"), _) => records::write(self, body, site),
                    (Some("SwitchBootstraps"), _) => switches::write(body, site),
                    (_, bootstrap) => Err(format!("an `invokedynamic` that `{bootstrap}` links")),
                }
            },
        )
    }

    /// A static method to call in place of one of a `VarHandle`.
    pub fn link_handle(&self, call: &Member) -> Result<Member> {
        let descriptor =
            format!("(L{};{}", call.class, call.descriptor.get(1..).unwrap_or_default());
        self.made(&format!("{}$${}{descriptor}", call.class, call.name), &descriptor, |_| {
            var_handle(call)
        })
    }

    fn made(
        &self,
        key: &str,
        descriptor: &str,
        write: impl FnOnce(&mut Made) -> Result<Body>,
    ) -> Result<Member> {
        // The name must be fit for a descriptor.
        let (package, last) = key.split_at(key.find("$$").unwrap_or(0));
        let name = format!("{package}{}", last.replace(['/', ';', '(', ')', '['], "_"));
        if !matches!(self.loader.find(&name), Ok(Some(_))) {
            let superclass = Some("java/lang/Object".into());
            let class =
                Class { name: name.clone(), flags: flags::FINAL, superclass, ..Class::default() };
            let mut made = Made { class, bodies: Vec::new() };
            let body = write(&mut made)?;
            made.add(ENTRY, descriptor, flags::STATIC, body);
            self.loader.define(made.class, made.bodies);
        }
        Ok(Member::new(&name, ENTRY, descriptor))
    }
}

fn malformed(site: &Site) -> String {
    format!("an `invokedynamic` of an unknown form, for `{}`", site.bootstrap.name)
}
