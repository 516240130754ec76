//! A C file with one function for each instance, for tests that users write themselves.

use heapwright_heap::{Instance, Root, Types};

use crate::build::Builder;
use crate::scope::Scope;
use crate::text::{Lines, declare, identifier};
use crate::thunk;

/// The file comes in pieces, so that it can be streamed.
pub struct Inputs<'a> {
    pub scope: Scope<'a>,
    pub name: &'a str,
    pub roots: &'a [Root],
}

impl Inputs<'_> {
    /// What comes first. `includes` are the lines that bring in the scope's unit.
    pub fn header(&self, includes: &str) -> String {
        let (scope, name, mut out) = (self.scope, identifier(self.name), Lines::default());
        out.comment(&format!(
            "Instances of {}. Each function of {name}_builders allocates one.",
            self.name
        ));
        out.text += includes;
        out.line("#include <stdlib.h>\n");
        for (symbol, unit) in
            thunk::addresses(scope.spec).into_iter().filter(|&(_, unit)| !scope.is_in(unit))
        {
            out.line(format!("extern char hw_extern_{symbol}[] __asm__(\"{symbol}\");"));
            out.line(format!(
                "#define {} ((void *)hw_extern_{symbol})",
                scope.address_of(symbol, unit)
            ));
        }
        out.open(format!("struct {name}_arguments"));
        for (root, field) in self.roots.iter().zip(self.fields()) {
            let ty = scope.types().pointee(root.ty).map(|target| scope.pointer_to(target));
            out.line(declare(&ty.unwrap_or(scope.types()[root.ty].spelling.clone()), &field) + ";");
        }
        if self.roots.is_empty() {
            out.line(declare(&scope.types()[Types::INT].spelling, "none;"));
        }
        out.close();
        out.text.insert(out.text.len() - 1, ';');
        out.line("");
        out.open("__attribute__((__unused__)) static void *hw_new(size_t size, size_t align)");
        out.line(
            match scope
                .spec
                .allocator
                .as_ref()
                .filter(|allocator| scope.is_in(allocator.allocate.unit))
            {
                Some(allocator) => format!("void *start = {}(size);", allocator.allocate.name),
                None => {
                    "void *start = align > 16 ? aligned_alloc(align, size) : malloc(size);".into()
                }
            },
        );
        out.line("if (!start || (size_t)start % align)\n        abort();");
        out.line("return __builtin_memset(start, 0, size);");
        out.close();
        out.text
    }

    fn fields(&self) -> Vec<String> {
        let mut names = self.scope.names();
        self.roots.iter().map(|root| names.fresh(&root.name)).collect()
    }

    /// The function for instance number `number`, counting from 0.
    pub fn function(&self, number: u64, instance: &Instance) -> String {
        let (name, mut out) = (identifier(self.name), Lines::default());
        out.line("");
        out.open(format!("static struct {name}_arguments {name}_build_{number}(void)"));
        let args = Builder::write(self.scope, instance, self.roots, self.scope.names(), &mut out);
        out.line(format!(
            "return (struct {name}_arguments){{{}}};",
            if args.is_empty() { "0".into() } else { args.join(", ") }
        ));
        out.close();
        out.text
    }

    pub fn footer(&self, count: u64) -> String {
        let (name, mut out) = (identifier(self.name), Lines::default());
        out.line(format!("\nconst size_t {name}_builder_count = {count};"));
        out.line(format!("struct {name}_arguments (*const {name}_builders[])(void) = {{"));
        (0..count).for_each(|number| out.line(format!("    {name}_build_{number},")));
        out.line("    NULL,\n};");
        out.text
    }
}
