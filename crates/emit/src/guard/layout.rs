//! Assertions that stop `guard.c` from compiling once the program is no longer what it was made for.

use heapwright_heap::{Kind, TypeId};

use crate::contract::Mentions;
use crate::scope::Scope;
use crate::text::Lines;

const MACROS: &str = "
#define HW_EXPECT(fact) _Static_assert(fact, \"guard.c is out of date: run `heapwright wrap` again\")
#define HW_MEMBER(type, member, offset, size) \\
    HW_EXPECT(offsetof(type, member) == (offset) && sizeof(((type *)0)->member) == (size))
";

pub fn assertions(scope: Scope, mentions: &Mentions) -> String {
    let mut out = Lines::default();
    out.text += MACROS;
    out.line("\nHW_EXPECT(sizeof(void *) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);");
    for (name, value) in &mentions.constants {
        out.line(format!("HW_EXPECT(({name}) == {value});"));
    }
    for &ty in mentions.types.iter().filter(|&&ty| scope.can_spell(ty)) {
        record(scope, ty, &mut out);
    }
    out.text
}

fn record(scope: Scope, ty: TypeId, out: &mut Lines) {
    let (types, record) = (scope.types(), &scope.types()[ty]);
    let (Kind::Record { fields, .. }, name) = (&record.kind, &record.spelling) else { return };
    out.line("");
    out.line(format!(
        "HW_EXPECT(sizeof({name}) == {} && _Alignof({name}) == {});",
        record.size, record.align
    ));
    // C cannot tell where a bit-field lies, nor the size of a flexible array.
    for field in fields.iter().filter(|field| field.width.is_none()) {
        let (member, offset) = (&field.name, field.bit / 8);
        out.line(match types[field.ty].size {
            0 => format!("HW_EXPECT(offsetof({name}, {member}) == {offset});"),
            size => format!("HW_MEMBER({name}, {member}, {offset}, {size});"),
        });
    }
}
