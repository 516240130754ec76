//! Explains why memory could not be owned or read.

use heapwright_heap::JUNK;
use heapwright_heap::address::MAX_OBJECT_BYTES;
use heapwright_shape::ir::Expr;
use heapwright_shape::{FailureKind, Span};

use super::Scene;
use crate::memory::{Fault, Site};
use crate::outcome::{Failure, Stop};
use crate::show;
use crate::walker::Walker;
use crate::wording::{self, Access, Flaw};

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
        let message =
            scene.describe(site, &fault, |at, flaw| at.cannot_own(flaw, &self.text(span)));
        scene.at_pointer(kind, span, message, &site.base).into()
    }

    pub fn cannot_read(&self, site: &Site, fault: Fault, span: Span) -> Stop {
        if let Some(stop) = self.terse(FailureKind::Unowned, span) {
            return stop;
        }
        let scene = self.scene();
        let message =
            scene.describe(site, &fault, |at, flaw| at.cannot_read(flaw, &self.text(span)));
        let failure = scene.at_pointer(FailureKind::Unowned, span, message, &site.base);
        match fault {
            Fault::Unowned(object, bits) => {
                Failure { object: Some(object), fields: vec![(object, bits.start)], ..failure }
                    .into()
            }
            _ => failure.into(),
        }
    }

    pub fn null_reference(&self, operand: &Expr, span: Span) -> Stop {
        if let Some(stop) = self.terse(FailureKind::Null, span) {
            return stop;
        }
        let message = wording::null_reference(&self.text(operand.span), &self.text(span));
        self.scene().in_statement(FailureKind::Null, span, message).into()
    }

    pub fn unterminated(&self, site: &Site, object: usize, span: Span) -> Stop {
        if let Some(stop) = self.terse(FailureKind::Dangling, span) {
            return stop;
        }
        let scene = self.scene();
        let message = wording::unterminated(&site.base.route.to_string(), &scene.name(object));
        scene.at_pointer(FailureKind::Dangling, span, message, &site.base).into()
    }
}

impl Scene<'_, '_> {
    fn describe(
        &self,
        site: &Site,
        fault: &Fault,
        word: impl Fn(&Access, &Flaw) -> String,
    ) -> String {
        let schema = &self.walker.spec.schema;
        let access = Access {
            base: &site.base.route.to_string(),
            place: &site.base.route.clone().into_member(site.steps.clone()).to_string(),
            target: &show::address(schema, &self.heap, site.target, site.base.address),
        };
        let say = |flaw: Flaw| word(&access, &flaw);
        match fault {
            Fault::Null => say(Flaw::Null),
            // A tag may have been masked off, or a member's offset subtracted.
            Fault::Wild if site.base.address.abs_diff(JUNK) < MAX_OBJECT_BYTES => say(Flaw::Junk),
            Fault::Miscast => say(Flaw::Miscast { class: &schema.types[site.target].name }),
            Fault::Wild if schema.types.is_java() => {
                say(Flaw::Miscast { class: &schema.types[site.target].name })
            }
            Fault::Wild => say(Flaw::Wild),
            Fault::Freed(object) => say(Flaw::Freed { object: &self.name(*object) }),
            Fault::Misaligned(align) => {
                say(Flaw::Misaligned { ty: &schema.types[site.target].name, align: *align })
            }
            Fault::Outside(object, bits) => say(Flaw::Outside {
                object: &self.name(*object),
                size: show::extent(schema, &self.heap, *object),
                bytes: bits.start >> 3..bits.end.saturating_add(7) >> 3,
            }),
            Fault::Owned(object, bits) => {
                let claim = self.walker.footprint.overlap(*object, bits.clone());
                let first = claim.map(|claim| claim.route.to_string()).unwrap_or_default();
                say(Flaw::Owned { object: &self.name(*object), first: &first })
            }
            Fault::Unowned(object, _) => {
                let in_part = self.walker.usage[*object].route.is_some();
                say(Flaw::Unowned { object: &self.name(*object), in_part })
            }
        }
    }
}
