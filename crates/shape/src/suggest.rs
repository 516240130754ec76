//! "Did you mean", for a name that is not known.

use crate::source::Diagnostic;

/// Longer names are not typed by hand, and comparing them is quadratic.
const MAX_LENGTH: usize = 80;

impl Diagnostic {
    /// Offers the candidate nearest to `written` in place of any other help, if one is near.
    pub fn suggest<S: AsRef<str>>(
        self,
        written: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Self {
        if written.len() > MAX_LENGTH {
            return self;
        }
        let lower = written.to_lowercase();
        let allowed = (written.len() + 1) / 3;
        let near = candidates.into_iter().filter_map(|candidate| {
            let candidate = candidate.as_ref();
            if candidate == written || candidate.len().abs_diff(written.len()) > allowed {
                return None;
            }
            let distance = strsim::osa_distance(&lower, &candidate.to_lowercase());
            (distance <= allowed).then(|| (distance, candidate.to_owned()))
        });
        match near.min() {
            Some((_, nearest)) => self.help(format!("did you mean `{nearest}`?")),
            None => self,
        }
    }
}
