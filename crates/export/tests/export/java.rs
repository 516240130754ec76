//! What the reader of VeriFast's annotations knows of Java. As VeriFast does, it wants every
//! argument to fit its parameter, unless `^` narrows it.

use heapwright_heap::{Boxed, TypeId, address};

use crate::annotation::Tree;
use crate::memory::Value;
use crate::verifast::{Annotations, Bindings, Typed, list, word};

impl Annotations<'_> {
    pub fn class(&self, spelling: &str) -> Option<TypeId> {
        let (types, name) = (&self.schema.types, spelling.replace(' ', ""));
        let is_it = |&ty: &TypeId| types[ty].name.rsplit('.').next() == Some(&name);
        let classes = types.ids().filter(|&ty| types.class(ty).is_some()).filter(is_it);
        // `Map.Entry` is also an `Entry`.
        classes.min_by_key(|&ty| types.class(ty).map(|class| (!class.is_named, class.is_interface)))
    }

    pub fn static_field(&self, tree: &Tree, bindings: &Bindings) -> Option<(i128, TypeId)> {
        let Tree::Form(_, args) = tree else { return None };
        let (name, symbols) =
            (format!("{}.{}", word(&args[0]), word(&args[1])), &self.schema.symbols);
        let symbol = symbols.iter().position(|symbol| symbol.title(&self.schema.types) == name)?;
        (!bindings.contains_key(word(&args[0])))
            .then(|| (address::of(symbol).into(), symbols[symbol].ty))
    }

    pub fn argument(&self, tree: &Tree, wanted: Option<TypeId>, bindings: &Bindings) -> Value {
        let (tree, is_narrowed) = match tree {
            Tree::Form(head, args) if head == "^" => (&args[0], true),
            _ => (tree, false),
        };
        let ((value, given), types) = (self.value(tree, bindings), &self.schema.types);
        if let Some((given, wanted)) = given.zip(wanted).filter(|_| types.is_java()) {
            let (sub, sup) = if is_narrowed { (wanted, given) } else { (given, wanted) };
            assert!(types.extends(sub, sup), "{tree:?} is no {}", types[wanted].name);
        }
        value
    }

    pub fn java_value(&self, head: &str, args: &[Tree], bindings: &Bindings) -> Option<Typed> {
        let types = Some(&self.schema.types).filter(|types| types.is_java())?;
        let reference =
            |class| self.argument(&args[0], self.class(class), bindings).number() as u64;
        let object = || {
            let (word, heap) = (reference("Object"), self.heap.borrow());
            heap.locate(word).map(|(object, _)| heap.objects[object])
        };
        let number = |class| Boxed::number_of(reference(class)).map_or(0, |(_, number)| number);
        let value = match head {
            "instanceof" => {
                let exact = object().map(|of| of.ty).or(types.class_of_box(reference("Object")));
                // VeriFast says nothing of null.
                types.extends(exact.unwrap(), self.class(word(&args[1])).unwrap()).into()
            }
            "." if word(&args[1]) == "length" => Value::Number(object().map_or(0, |array| {
                (u64::from(array.size) / types[types.element(array.ty).unwrap()].size).into()
            })),
            "charsOfString" => match Boxed::of(reference("String")) {
                Some(Boxed::Text(units)) => {
                    list(units.iter().map(|&unit| Value::Number(unit.into())))
                }
                _ => list([]),
            },
            "Integer_intValue" => Value::Number(number("Integer")),
            "Boolean_booleanValue" => Value::Number(number("Boolean")),
            _ if head.ends_with("_value") || head.ends_with("_ordinal") => {
                Value::Number(number("Object"))
            }
            _ => return None,
        };
        Some((value, None))
    }
}
