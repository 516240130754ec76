//! Static members that reach the real code's classes, fields and methods, private or not. Handles
//! are constants, so the JVM compiles each use to a plain access.

use heapwright_heap::{TypeId, Types};
use heapwright_shape::ir::{Method, MethodKind};

use crate::source::Source;
use crate::text::{call, string, upper_camel, upper_snake};

impl Source<'_> {
    /// The constant that holds a class.
    pub fn class(&mut self, ty: TypeId) -> String {
        let (name, binary) = (&self.types()[ty].name, self.binary_name(ty));
        self.class_named(binary, &name.replace("[]", "Array"))
    }

    fn class_named(&mut self, binary: &str, title: &str) -> String {
        self.once(format!("class {binary}"), &upper_snake(title), |source, name| {
            let value = call("Access.type", [string(binary)]);
            source.constants.line(format!("private static final Class<?> {name} = {value};"));
        })
    }

    /// The static method that reads a field of an object, whoever owns it.
    pub fn getter(&mut self, record: TypeId, index: usize) -> String {
        let types = self.types();
        let owner = types.declarer(record, index);
        let field = &types.fields(owner)[index];
        let simple = types[owner].name.rsplit('.').next().unwrap_or_default();
        let wanted = format!("get{}{}", upper_camel(simple), upper_camel(&field.name));
        self.once(format!("field {} {index}", owner.index()), &wanted, |source, name| {
            source.open(source.binary_name(owner));
            let handle = call("Access.getter", [source.class(owner), string(&field.name)]);
            source.accessor(name, &handle, &["Object"], source.erased(field.ty));
        })
    }

    /// The static method that calls a method or a constructor, and throws whatever that does. It
    /// takes a receiver first, and its types are [erased](Self::erased).
    pub fn invoker(&mut self, method: &Method) -> String {
        let (types, is_new) = (self.types(), method.kind == MethodKind::Constructor);
        let wanted = match is_new {
            true => format!("new{}", upper_camel(&types[method.owner].name)),
            false => format!("call{}", upper_camel(&method.name)),
        };
        self.once(method.symbol(types), &wanted, |source, name| {
            if !method.is_public || source.spell(method.owner).is_none() {
                source.open(source.binary_name(method.owner));
            }
            let own = string(if is_new { "new" } else { &method.name });
            let is_static = (method.kind != MethodKind::Instance).to_string();
            let parts = [source.class(method.owner), is_static, own, string(&method.descriptor)];
            let params = Vec::from_iter(method.params.iter().map(|&ty| source.erased(ty)));
            let result = source.erased(method.result);
            source.accessor(name, &call("Access.method", parts), &params, result);
        })
    }

    fn accessor(&mut self, name: &str, value: &str, params: &[&str], result: &str) {
        let handle = self.names.fresh(&upper_snake(name));
        self.constants.line(format!("private static final MethodHandle {handle} =\n    {value};"));
        let names = || (0..params.len()).map(|index| format!("a{index}"));
        let declared = params.iter().zip(names()).map(|(ty, name)| format!("{ty} {name}"));
        let invoked = call(&format!("{handle}.invokeExact"), names());
        let out = &mut self.accessors;
        out.gap();
        out.open(format!("private static {result} {}", call(name, declared)));
        out.open("try");
        out.line(match result {
            "void" => format!("{invoked};"),
            "Object" => format!("return {invoked};"),
            _ => format!("return ({result}) {invoked};"),
        });
        out.reopen("catch (Throwable thrown)");
        out.line("throw Access.rethrow(thrown);");
        out.close();
        out.close();
    }

    /// The constant that holds the `Field` of a symbol.
    pub(crate) fn static_field(&mut self, symbol: usize) -> String {
        let of = &self.spec.schema.symbols[symbol];
        let (class, field) = of.name.rsplit_once('.').unwrap_or(("", &of.name));
        let wanted = upper_snake(of.title(self.types()));
        self.once(format!("symbol {symbol}"), &wanted, |source, name| {
            source.open(class);
            let owner = source.class_named(class, class.rsplit('.').next().unwrap_or(class));
            let value = call("Access.opened", [owner, string(field)]);
            source.constants.line(format!("private static final Object {name} = {value};"));
        })
    }

    /// What a symbol's address is: the object that it refers to, or else its `Field`.
    pub(crate) fn symbol(&mut self, symbol: usize) -> String {
        let field = self.static_field(symbol);
        match self.types().class(self.spec.schema.symbols[symbol].ty) {
            Some(_) => call("Access.valueOf", [field]),
            None => field,
        }
    }

    /// The class of the box that holds a primitive.
    pub(crate) fn wrapper(&self, ty: TypeId) -> String {
        match self.erased(ty) {
            _ if ty == Types::INT => "Integer".into(),
            "char" => "Character".into(),
            name => upper_camel(name),
        }
    }
}
