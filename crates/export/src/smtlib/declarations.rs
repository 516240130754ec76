//! What stands above the predicates: the logic, sorts, cells, the heap, constants and functions.

use heapwright_heap::TypeId;
use heapwright_shape::ir::Ty;

use super::terms::{ListSort, Speller, cell_sort, form};
use super::{INTEGERS, LISTS};
use crate::Target;
use crate::layout::{Shape, layout, scalar};
use crate::names::identifier;
use crate::prose::{comment, fill};

impl Speller<'_> {
    /// Paragraphs for all that has been spelt.
    pub fn declarations(&self) -> Vec<String> {
        let heap = self.heap();
        let constants = self.constants();
        let mut paragraphs = vec![self.logic()];
        paragraphs.extend(heap);
        paragraphs.extend(constants);
        paragraphs
            .extend(INTEGERS.definitions(self.functions.take()).into_iter().map(String::from));
        for ListSort { name, element, functions } in self.lists.take() {
            let cons = format!("({name}.cons ({name}.head {element}) ({name}.tail {name}))");
            paragraphs.push(format!("(declare-datatypes (({name} 0))\n  ((({name}.nil) {cons})))"));
            let definitions = LISTS.definitions(functions).into_iter();
            paragraphs
                .extend(definitions.map(|text| text.replace('@', &name).replace('%', &element)));
        }
        paragraphs
    }

    fn logic(&self) -> String {
        let beyond = if !self.lists.borrow().is_empty() {
            "lists. `--no-results` drops those that no check needs"
        } else if self.is_nonlinear.get() {
            "nonlinear arithmetic"
        } else {
            return format!(
                "(set-logic QF_SHID{})",
                if self.has_integers.get() { "LIA" } else { "" }
            );
        };
        comment(";", &[format!("No division of SL-COMP has {beyond}.")]) + "(set-logic ALL)"
    }

    /// The sorts of a cell's location and of its contents.
    pub fn cell_sorts(&self, cell: TypeId) -> String {
        format!("{} {}", self.sort(&Ty::Ptr(cell)), cell_sort(&self.spec.schema.types, cell))
    }

    fn heap(&self) -> Vec<String> {
        if self.cells.is_empty() {
            return Vec::new();
        }
        let each = |spell: &dyn Fn(TypeId) -> String| {
            Vec::from_iter(self.cells.iter().map(|&cell| spell(cell)))
        };
        let locations = each(&|cell| format!("(declare-sort {} 0)", self.sort(&Ty::Ptr(cell))));
        let sorts = each(&|cell| format!("({} 0)", cell_sort(&self.spec.schema.types, cell)));
        let constructors = each(&|cell| self.constructor(cell));
        vec![
            locations.join("\n"),
            format!(
                "(declare-datatypes ({})\n  ({}))",
                sorts.join(" "),
                constructors.join("\n   ")
            ),
            form("declare-heap", each(&|cell| format!("({})", self.cell_sorts(cell)))),
        ]
    }

    fn constructor(&self, cell: TypeId) -> String {
        let types = &self.spec.schema.types;
        let sort = cell_sort(types, cell);
        let mut pieces = vec![format!("((c_{sort}")];
        for Shape { path, ty, length } in layout(types, cell, Target::SmtLib).unwrap_or_default() {
            let path: String =
                path.iter().map(|member| format!(".{}", identifier(&member.name))).collect();
            let mut selector = format!(
                "{}{}",
                sort.trim_end_matches("_t"),
                if path.is_empty() { ".value" } else { &path }
            );
            // A Java class may have a field of the same name as one that it inherits.
            while pieces.iter().any(|piece| piece.starts_with(&format!("({selector} "))) {
                selector.push('_');
            }
            let sort = self.sort(&scalar(types, ty).unwrap_or(Ty::Int));
            match length {
                None => pieces.push(format!("({selector} {sort})")),
                Some(length) => {
                    pieces.extend((0..length).map(|at| format!("({selector}.{at} {sort})")))
                }
            }
        }
        fill(pieces.iter().map(String::as_str), 8).join("\n      ") + "))"
    }

    /// The addresses of globals and functions, which differ from null and from each other.
    fn constants(&self) -> Option<String> {
        let mut symbols = self.symbols.take();
        symbols.sort_unstable();
        symbols.dedup();
        let sort = |symbol: usize| self.sort(&Ty::Ptr(self.spec.schema.symbols[symbol].ty));
        let mut lines =
            Vec::from_iter(symbols.iter().map(|&symbol| {
                format!("(declare-const {} {})", self.symbol(symbol), sort(symbol))
            }));
        let mut sorts = Vec::from_iter(symbols.iter().map(|&symbol| sort(symbol)));
        sorts.sort();
        sorts.dedup();
        for wanted in sorts {
            let null = if wanted == "Int" { "0".into() } else { format!("(as nil {wanted})") };
            let alike = symbols.iter().filter(|&&symbol| sort(symbol) == wanted);
            lines.push(form(
                "assert",
                [form("distinct", alike.map(|&symbol| self.symbol(symbol)).chain([null]))],
            ));
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}
