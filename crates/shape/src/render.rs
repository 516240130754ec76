//! A diagnostic as text, with the lines that it is about.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::source::{Diagnostic, Severity, Sources, Span};

impl Diagnostic {
    /// Has no newline at its end. `color` adds ANSI escapes.
    pub fn render(&self, sources: &Sources, color: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let range = |span: Span| span.start as usize..span.end as usize;
        let primary = self.span.map(|span| (span, AnnotationKind::Primary.span(range(span))));
        let related = self.related.iter().map(|(span, label)| {
            (*span, AnnotationKind::Context.span(range(*span)).label(label.as_str()))
        });
        let marks: Vec<_> = primary.into_iter().chain(related).collect();

        let mut group = Group::with_title(level.primary_title(&self.message));
        let mut shown = Vec::new();
        for (span, _) in &marks {
            let Some(file) = sources.files.get(span.file as usize) else { continue };
            if shown.contains(&span.file) {
                continue;
            }
            shown.push(span.file);
            let here = marks.iter().filter(|(other, _)| other.file == span.file);
            group = group.element(
                Snippet::source(&file.text)
                    .path(file.path.to_string_lossy())
                    .annotations(here.map(|(_, mark)| mark.clone())),
            );
        }
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        match &self.help {
            // With no lines to show, there is no margin for the help to hang from.
            Some(help) if shown.is_empty() => {
                let help = Group::with_title(Level::HELP.secondary_title(help));
                format!("{}\n{}", renderer.render(&[group]), renderer.render(&[help]))
            }
            Some(help) => renderer.render(&[group.element(Level::HELP.message(help))]),
            None => renderer.render(&[group]),
        }
    }
}
