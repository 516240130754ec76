//! Explains why memory could not be owned or read.

use heapwright_heap::JUNK;
use heapwright_heap::address::MAX_OBJECT_BYTES;
use heapwright_shape::{FailureKind, Span};

use super::Scene;
use crate::memory::{Fault, Site};
use crate::outcome::{Failure, Stop};
use crate::show;
use crate::walker::Walker;

impl Walker<'_, '_> {
    pub fn cannot_own(&self, site: &Site, fault: Fault, span: Span) -> Stop {
        let kind = match fault {
            Fault::Null => FailureKind::Null,
            Fault::Owned(..) => FailureKind::Aliased,
            _ => FailureKind::Dangling,
        };
        if let Some(stop) = self.terse(kind, span) {
            return stop;
        }
        let scene = self.scene();
        let mut message = scene.describe(site, &fault);
        if let Fault::Null = fault {
            message += &format!(", but `{}` needs an object there", self.statement(span));
        }
        scene.at_pointer(kind, span, message, &site.base).into()
    }

    pub fn cannot_read(&self, site: &Site, fault: Fault, span: Span) -> Stop {
        if let Some(stop) = self.terse(FailureKind::Unowned, span) {
            return stop;
        }
        let scene = self.scene();
        let message =
            format!("`{}` cannot be read: {}", self.text(span), scene.describe(site, &fault));
        let failure = scene.at_pointer(FailureKind::Unowned, span, message, &site.base);
        match fault {
            Fault::Unowned(object, bits) => {
                Failure { object: Some(object), fields: vec![(object, bits.start)], ..failure }
                    .into()
            }
            _ => failure.into(),
        }
    }

    pub fn unterminated(&self, site: &Site, object: usize, span: Span) -> Stop {
        if let Some(stop) = self.terse(FailureKind::Dangling, span) {
            return stop;
        }
        let scene = self.scene();
        let (path, name) = (&site.base.route, scene.name(object));
        let message = format!("the string at `{path}` has no NUL before the end of {name}");
        scene.at_pointer(FailureKind::Dangling, span, message, &site.base).into()
    }

    fn statement(&self, span: Span) -> String {
        self.text(span).trim_end_matches(';').into()
    }
}

impl Scene<'_, '_> {
    fn describe(&self, site: &Site, fault: &Fault) -> String {
        let schema = &self.walker.spec.schema;
        let base = &site.base.route;
        let place = base.clone().into_member(site.steps.clone()).to_string();
        let member = if site.steps.is_empty() { &place } else { place.trim_start_matches('&') };
        let target = show::address(schema, &self.heap, site.target, site.base.address);
        match fault {
            Fault::Null => format!("`{base}` is null"),
            // A tag may have been masked off, or a member's offset subtracted.
            Fault::Wild if site.base.address.abs_diff(JUNK) < MAX_OBJECT_BYTES => {
                format!("`{base}` is junk, as if it was never initialised")
            }
            Fault::Wild => format!("`{base}` is {target}, which is not the address of any object"),
            Fault::Freed(object) => {
                format!("`{base}` points to {}, which has been freed", self.name(*object))
            }
            Fault::Misaligned(align) => {
                let ty = &schema.types[site.target].name;
                format!("`{base}` is {target}, but `{ty}` must be aligned to {align} bytes")
            }
            Fault::Outside(object, bits) => {
                let (from, to) = (bits.start >> 3, bits.end.saturating_add(7) >> 3);
                let (name, size) = (self.name(*object), show::extent(schema, &self.heap, *object));
                format!("`{member}` needs bytes {from}..{to} of {name}, whose size is {size}")
            }
            Fault::Owned(object, bits) => {
                let name = self.name(*object);
                let claim = self.walker.footprint.overlap(*object, bits.clone());
                let first = claim.map(|claim| claim.route.to_string()).unwrap_or_default();
                if first == place {
                    format!("`{member}`, in {name}, is owned twice by the same path")
                } else {
                    format!("`{place}` leads to {name}, which is already owned through `{first}`")
                }
            }
            Fault::Unowned(object, _) => {
                let some = self.walker.usage[*object].route.is_some();
                let part = if some { "that part of " } else { "" };
                format!("nothing has owned {part}{} (`{base}`) yet", self.name(*object))
            }
        }
    }
}
