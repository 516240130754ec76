//! What is wrong with a heap, in words.

use heapwright_recognise::{Flaw, FlawKind, Form, LinkId};
use rustc_hash::FxHashSet;

use crate::survey::Survey;

/// Further faults are only counted.
const MAX_FAULTS: usize = 1000;

#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// A word, or the name of a check.
    pub kind: String,
    pub message: String,
    pub(crate) object: u32,
    /// The field that is blamed.
    pub(crate) bit: Option<u32>,
    pub(crate) target: Option<u32>,
}

impl Survey {
    /// The first faults when structures are held to `form`, and the number of the others.
    pub(crate) fn faults_under(&self, form: Option<Form>) -> (Vec<Fault>, usize) {
        let told: FxHashSet<_> =
            self.faults.iter().map(|fault| (fault.object, fault.bit)).collect();
        let is_news = |flaw: &&Flaw| {
            !self.regions.judges(flaw.object) && !told.contains(&(flaw.object, Some(flaw.bit)))
        };
        let breaks: Vec<&Flaw> = self.found.breaks(form).filter(is_news).collect();
        let all = self.faults.iter().cloned().chain(breaks.iter().map(|flaw| self.tell(flaw)));
        let first: Vec<Fault> = all.take(MAX_FAULTS).collect();
        let untold = self.faults.len() + breaks.len() - first.len();
        (first, untold)
    }

    fn tell(&self, &Flaw { kind, object, bit, target, .. }: &Flaw) -> Fault {
        let to = target.map(|target| self.title(target)).unwrap_or_default();
        let place = |link: LinkId| self.place(self.links()[link].from, self.links()[link].bit);
        let (kind, story) = match kind {
            FlawKind::Cycle if target == Some(object) => {
                ("cycle", "points to its own object".into())
            }
            FlawKind::Cycle => ("cycle", format!("leads back to {to}")),
            FlawKind::Shared(Some(other)) => {
                ("shared", format!("points to {to}, and so does {}", place(other)))
            }
            FlawKind::Shared(None) => {
                ("shared", format!("points to {to}, which has another holder"))
            }
            FlawKind::Astray(forward) => (
                "back link",
                format!("points to {to}, but it is {} that leads here", place(forward)),
            ),
            FlawKind::Unanswered => {
                ("back link", format!("points to {to}, which does not point back"))
            }
            FlawKind::Dangling => ("dangling", format!("points to {to}, which is freed")),
            FlawKind::Wild => {
                let word = self.heap().bits(object as usize, bit.into(), 64);
                ("wild", format!("is {word:#x}, where no object is"))
            }
        };
        let message = format!("{} {story}", self.place(object, bit));
        Fault { kind: kind.into(), message, object, bit: Some(bit), target }
    }
}
