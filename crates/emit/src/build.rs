//! Statements that build an instance.

use heapwright_heap::{Heap, Instance, JUNK, Kind, Leaf, Repr, Root, TypeId, address};

use crate::scope::{Names, Scope};
use crate::text::{Lines, declare};

/// Writes one instance. It calls `hw_new(size, alignment)`, which gives zeroed memory.
pub struct Builder<'a> {
    scope: Scope<'a>,
    heap: &'a Heap,
    /// A pointer to each object, and whether it has the object's own type.
    objects: Vec<(String, bool)>,
    /// Where they can, objects come from `malloc` and `calloc`, as they would in a client's code.
    as_client: bool,
}

impl<'a> Builder<'a> {
    /// Allocates and fills the objects, and gives the arguments.
    pub fn write(
        scope: Scope<'a>,
        instance: &'a Instance,
        roots: &[Root],
        mut names: Names,
        out: &mut Lines,
    ) -> Vec<String> {
        let mut builder =
            Builder { scope, heap: &instance.heap, objects: Vec::new(), as_client: false };
        (0..instance.heap.objects.len())
            .for_each(|object| builder.allocate(object, &mut names, out));
        (0..instance.heap.objects.len()).for_each(|object| builder.fill(object, out));
        roots.iter().zip(&instance.args).map(|(root, &arg)| builder.value(root.ty, arg)).collect()
    }

    /// For adding to a heap. `known` names the objects after the symbols, or gives them no text.
    pub fn for_client(
        scope: Scope<'a>,
        heap: &'a Heap,
        known: impl Iterator<Item = (String, bool)>,
    ) -> Self {
        let mut builder = Builder { scope, heap, objects: Vec::new(), as_client: true };
        for symbol in 0..scope.spec.schema.symbols.len() {
            builder.allocate(symbol, &mut scope.names(), &mut Lines::default());
        }
        builder.objects.extend(known);
        builder
    }

    pub fn name(&self, object: usize) -> &(String, bool) {
        &self.objects[object]
    }

    pub fn knows(&self, object: usize) -> bool {
        !self.objects[object].0.is_empty()
    }

    pub fn learn(&mut self, object: usize, name: (String, bool)) {
        self.objects[object] = name;
    }

    fn has_junk(&self, index: usize) -> bool {
        let words = &self.heap.words[self.heap.objects[index].words()];
        words.iter().any(|word| word.to_le_bytes().contains(&(JUNK as u8)))
    }

    fn is_from_libc(&self, index: usize) -> bool {
        let align = self.scope.types()[self.heap.objects[index].ty].align;
        self.as_client && self.scope.spec.allocator.is_none() && align <= 16
    }

    fn allocate(&mut self, index: usize, names: &mut Names, out: &mut Lines) {
        let (object, symbols) = (self.heap.objects[index], &self.scope.spec.schema.symbols);
        if let Some(symbol) = symbols.get(index) {
            let named = self.scope.is_in(symbol.unit);
            let pointer = if named {
                format!("&{}", symbol.name)
            } else {
                self.scope.address_of(&symbol.name, symbol.unit)
            };
            return self.objects.push((pointer, named));
        }
        let ty = &self.scope.types()[object.ty];
        let stem = ty.name.trim_start_matches('*').rsplit(' ').next().unwrap_or_default();
        let name = names.fresh(&format!("{stem}{}", index - symbols.len() + 1));
        self.make(index, &name, out);
    }

    /// Allocates the next object.
    pub fn make(&mut self, index: usize, name: &str, out: &mut Lines) {
        let object = self.heap.objects[index];
        let ty = &self.scope.types()[object.ty];
        let (typed, bytes) =
            (self.scope.can_spell(object.ty) && ty.size > 0, u64::from(object.size));
        let size =
            match bytes.checked_div(ty.size).filter(|&count| typed && count * ty.size == bytes) {
                Some(1) => format!("sizeof *{name}"),
                Some(count) if !self.scope.types().is_flexible(object.ty) => {
                    format!("{count} * sizeof *{name}")
                }
                _ => bytes.to_string(),
            };
        let pointer = declare(if typed { &ty.spelling } else { "void" }, "*");
        let made = match (self.is_from_libc(index), self.has_junk(index)) {
            (true, true) => format!("malloc({size})"),
            (true, false) => format!("calloc(1, {size})"),
            (false, _) => format!("hw_new({size}, {})", ty.align.max(1)),
        };
        out.line(format!("{} = {made};", declare(&pointer, name)));
        self.objects.push((name.into(), typed));
    }

    /// The C for a member of an object, given the way to it.
    pub fn member(&self, object: usize, path: &str) -> String {
        let pointer = &self.objects[object].0;
        match (pointer.strip_prefix('&'), path.chars().next()) {
            (Some(global), None | Some('[')) => format!("{global}{path}"),
            (Some(global), _) => format!("{global}.{path}"),
            (None, None) => format!("*{pointer}"),
            (None, Some('[')) => format!("{pointer}{path}"),
            (None, _) => format!("{pointer}->{path}"),
        }
    }

    pub fn fill(&self, index: usize, out: &mut Lines) {
        let (object, (pointer, typed)) = (self.heap.objects[index], &self.objects[index]);
        let wanted = &self.heap.words[object.words()];
        let global = index < self.scope.spec.schema.symbols.len();
        // What memory holds so far. A global starts as anything but what is wanted, where it is set.
        let mut state = Heap::default();
        state.allocate(object.ty, object.size);
        if global {
            state.words.copy_from_slice(wanted);
            let bits = self.heap.patches.iter().filter(|patch| patch.object as usize == index);
            bits.flat_map(|patch| patch.bits.clone())
                .for_each(|bit| state.words[bit as usize / 64] ^= 1 << (bit % 64));
        } else if self.has_junk(index) && self.is_from_libc(index) {
            state.words.fill(JUNK);
        } else if self.has_junk(index) {
            out.line(format!(
                "__builtin_memset({pointer}, {:#x}, {}); // as if fresh from malloc",
                JUNK as u8, object.size
            ));
            state.words.fill(JUNK);
        }
        let mut leaves = self.scope.types().declared_leaves(object.ty, object.size.into());
        // In a union, an address must be written through a member that holds all of it.
        leaves.sort_by_key(|leaf| !self.is_address(index, leaf));
        for Leaf { path, scalar } in leaves.iter().filter(|_| *typed) {
            let bits = self.heap.bits(index, scalar.bit, scalar.width);
            if let Some(value) = scalar.decode(bits).filter(|&value| scalar.encode(value) == bits)
                && bits != state.bits(0, scalar.bit, scalar.width)
            {
                out.line(format!(
                    "{} = {};",
                    self.member(index, path),
                    self.value(scalar.ty, value)
                ));
                state.set_bits(0, scalar.bit, scalar.width, bits);
            }
        }
        if !typed
            || state
                .words
                .iter()
                .zip(wanted)
                .any(|(&has, &wanted)| has != wanted && self.locate(wanted).is_some())
        {
            self.fill_bytes(index, &state, out);
        }
    }

    /// Copies in the bytes that `state` has wrong.
    fn fill_bytes(&self, index: usize, state: &Heap, out: &mut Lines) {
        let object = self.heap.objects[index];
        for (at, (&has, &wanted)) in
            (0..).step_by(8).zip(state.words.iter().zip(&self.heap.words[object.words()]))
        {
            let wrong = (has ^ wanted) & (u64::MAX >> (64 - 8 * (object.size - at).min(8)));
            let (first, end) = match self.locate(wanted) {
                _ if wrong == 0 => continue,
                Some(_) => (0, 8),
                None => (wrong.trailing_zeros() / 8, 8 - wrong.leading_zeros() / 8),
            };
            let value = self.word(wanted >> (8 * first));
            let (pointer, at, size) = (&self.objects[index].0, at + first, end - first);
            out.line(format!("__builtin_memcpy((char *){pointer} + {at}, &(unsigned long long){{{value}}}, {size});"));
        }
    }

    fn locate(&self, word: u64) -> Option<(usize, i64)> {
        self.heap.locate(word & address::MASK)
    }

    fn is_address(&self, object: usize, Leaf { scalar, .. }: &Leaf) -> bool {
        scalar.width == 64
            && scalar.repr != Repr::Float
            && self.locate(self.heap.bits(object, scalar.bit, 64)).is_some()
    }

    /// A word as an unsigned integer, which may hold an address.
    pub fn word(&self, word: u64) -> String {
        let Some((object, offset)) = self.locate(word) else { return format!("{word:#x}u") };
        let extra = (word & !address::MASK).wrapping_add_signed(offset) as i64;
        let base = format!("(unsigned long){}", self.objects[object].0);
        match extra {
            0 => base,
            ..0 => format!("{base} - {}u", extra.unsigned_abs()),
            _ => format!("{base} + {extra}"),
        }
    }

    pub fn value(&self, ty: TypeId, value: i128) -> String {
        let types = self.scope.types();
        let target = u64::try_from(value).ok().and_then(|word| self.locate(word));
        match (&types[ty].kind, target) {
            (Kind::Pointer(_), None) if value == 0 => "NULL".into(),
            (&Kind::Pointer(wanted), _) => {
                let exact = target
                    .filter(|_| value as u64 <= address::MASK)
                    .and_then(|at| self.pointer(at, wanted));
                exact.unwrap_or_else(|| format!("(void *)({})", self.word(value as u64)))
            }
            (Kind::Int { .. }, Some(_)) => self.word(value as u64),
            (Kind::Enum { variants, .. }, _) if self.scope.can_spell(ty) => variants
                .iter()
                .find(|(_, known)| *known == value)
                .map_or(value.to_string(), |(name, _)| name.clone()),
            (Kind::Float, _) if value.abs() == heapwright_heap::INF => {
                format!("{} * __builtin_inf()", value.signum())
            }
            (Kind::Int { .. }, _) if types[ty].size == 1 && (97..123).contains(&value) => {
                format!("'{}'", value as u8 as char)
            }
            _ if value == i64::MIN.into() => format!("{} - 1", i64::MIN + 1),
            _ if value > i64::MAX.into() => format!("{value}u"),
            _ => value.to_string(),
        }
    }

    /// The `ty` at an address.
    pub fn lvalue(&self, ty: TypeId, address: i128) -> String {
        let exact = self.locate(address as u64).and_then(|at| self.pointer(at, ty));
        match exact.filter(|pointer| !pointer.starts_with('(')) {
            Some(pointer) => {
                pointer.strip_prefix('&').map_or(format!("(*{pointer})"), String::from)
            }
            None => {
                let pointer = declare(&self.scope.types()[ty].spelling, "*");
                format!("(*({pointer})({}))", self.word(address as u64))
            }
        }
    }

    /// A pointer to an object or a member, by name.
    fn pointer(&self, (index, offset): (usize, i64), wanted: TypeId) -> Option<String> {
        let (types, (pointer, typed), object) =
            (self.scope.types(), &self.objects[index], self.heap.objects[index]);
        let size = u64::from(object.size).max(types[object.ty].size);
        if offset == 0
            && (!typed || object.ty == wanted && self.scope.pointer_to(wanted) != "void *")
        {
            return Some(pointer.clone());
        }
        let offset = u64::try_from(offset).ok().filter(|_| *typed)?;
        let path = if size == 0 && offset == 0 {
            String::new()
        } else {
            types.path_to(object.ty, size, offset, wanted)?
        };
        let exact = types.holds(object.ty, offset, wanted)
            && !matches!(types[wanted].kind, Kind::Function(_));
        let address = if path.is_empty() {
            pointer.clone()
        } else {
            format!("&{}", self.member(index, &path))
        };
        Some(if exact { address } else { format!("(void *){address}") })
    }
}
