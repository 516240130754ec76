//! What a class declares, whether a class file or a heap dump says so. Names are internal ones:
//! `java/util/Map$Entry`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cafebabe::ClassFile;
use cafebabe::attributes::{AttributeData, AttributeInfo};
use cafebabe::constant_pool::{ConstantPoolItem, LiteralConstant};

use crate::file::parse;

/// Access flags, as class files have them.
pub mod flags {
    pub const PUBLIC: u16 = 0x1;
    pub const PRIVATE: u16 = 0x2;
    pub const PROTECTED: u16 = 0x4;
    pub const STATIC: u16 = 0x8;
    pub const FINAL: u16 = 0x10;
    pub const NATIVE: u16 = 0x100;
    pub const INTERFACE: u16 = 0x200;
    pub const ABSTRACT: u16 = 0x400;
    pub const SYNTHETIC: u16 = 0x1000;
    pub const ENUM: u16 = 0x4000;
}

/// No real class has more above it, and a damaged one could be its own superclass.
const MAX_DEPTH: usize = 256;

#[derive(Clone, Debug, Default)]
pub struct Class {
    pub name: String,
    pub flags: u16,
    pub superclass: Option<String>,
    pub interfaces: Vec<String>,
    pub fields: Vec<Field>,
    pub methods: Vec<Method>,
    /// Every member class that it declares or mentions, and itself if it is one.
    pub nested: Vec<Nested>,
    /// The subclasses that a sealed class permits.
    pub permitted: Vec<String>,
    /// Every class that it mentions, which is all that is left of its imports.
    pub mentions: Vec<String>,
    pub source_file: Option<String>,
    /// Its type parameters and its supertypes with their arguments, as a class file spells them.
    pub signature: Option<String>,
    /// The module of the JDK that holds it.
    pub module: Option<String>,
    /// The class file, if there is one.
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, Default)]
pub struct Member {
    pub name: String,
    pub descriptor: String,
    /// A method's types with their arguments, as a class file spells them.
    pub signature: Option<String>,
    pub flags: u16,
}

#[derive(Clone, Debug, Default)]
pub struct Field {
    pub member: Member,
    pub constant: Option<Constant>,
}

pub type Method = Member;

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Integer(i64),
    Real(f64),
    Text(String),
}

#[derive(Clone, Debug)]
pub struct Nested {
    pub name: String,
    pub outer: String,
    pub simple_name: String,
    pub flags: u16,
}

/// Somewhere to look classes up.
pub trait Classes: Send + Sync {
    /// The error is a sentence that says why a class that is there cannot be read.
    fn find(&self, name: &str) -> Result<Option<Arc<Class>>, String>;

    /// The names of the classes that may have been meant, where one is misspelt.
    fn names(&self) -> Vec<String>;

    fn require(&self, name: &str) -> Result<Arc<Class>, String> {
        let missing = || format!("the class `{}` is not on the class path", name.replace('/', "."));
        self.find(name)?.ok_or_else(missing)
    }

    /// A class and those that it extends, from itself up to `Object`.
    fn lineage(&self, name: &str) -> Result<Vec<Arc<Class>>, String> {
        let mut lineage = vec![self.require(name)?];
        while let Some(above) = lineage.last().and_then(|class| class.superclass.clone()) {
            if lineage.len() == MAX_DEPTH {
                return Err(format!(
                    "`{}` has over {MAX_DEPTH} superclasses",
                    name.replace('/', ".")
                ));
            }
            lineage.push(self.require(&above).map_err(|why| needed_by(&why, name))?);
        }
        Ok(lineage)
    }

    /// The lineage, and then every interface, nearest first.
    fn ancestry(&self, name: &str) -> Result<Vec<Arc<Class>>, String> {
        let (mut all, mut done) = (self.lineage(name)?, 0);
        while let Some(class) = all.get(done).cloned() {
            for interface in &class.interfaces {
                if all.iter().all(|known| known.name != *interface) {
                    all.push(self.require(interface).map_err(|why| needed_by(&why, name))?);
                }
            }
            done += 1;
        }
        Ok(all)
    }
}

fn needed_by(why: &str, name: &str) -> String {
    format!("{why}, and `{}` needs it", name.replace('/', "."))
}

impl Member {
    pub fn is(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }
}

impl Class {
    pub fn is(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }

    pub fn binary_name(&self) -> String {
        self.name.replace('/', ".")
    }

    /// With slashes, and empty for the unnamed package.
    pub fn package(&self) -> &str {
        self.name.rsplit_once('/').map_or("", |(package, _)| package)
    }

    /// The path that its source would have in a source tree.
    pub fn source_path(&self) -> PathBuf {
        match &self.source_file {
            Some(file) => Path::new(self.package()).join(file),
            None => format!("{}.class", self.name).into(),
        }
    }

    /// Its own entry, if it is a member of another class.
    pub fn nesting(&self) -> Option<&Nested> {
        self.nested.iter().find(|nested| nested.name == self.name)
    }

    /// Each takes one word of an object, in this order, after those of the superclasses.
    pub fn instance_fields(&self) -> impl Iterator<Item = &Member> {
        self.fields.iter().map(|field| &field.member).filter(|field| !field.is(flags::STATIC))
    }

    /// The constants of an enum, in the order of their ordinals.
    pub fn constants(&self) -> impl Iterator<Item = &Member> {
        self.fields.iter().map(|field| &field.member).filter(|field| field.is(flags::ENUM))
    }

    /// Reads a class file, all but its code. The error is a clause.
    pub fn read(bytes: Vec<u8>) -> Result<Class, String> {
        let class = outline(&parse(&bytes, false)?);
        Ok(Class { bytes, ..class })
    }
}

fn outline<'a>(file: &'a ClassFile<'a>) -> Class {
    let field = |field: &cafebabe::FieldInfo| {
        let (name, descriptor) = (field.name.to_string(), field.descriptor.to_string());
        let member = Member { name, descriptor, signature: None, flags: field.access_flags.bits() };
        Field { member, constant: field.attributes.iter().find_map(constant) }
    };
    let method = |method: &cafebabe::MethodInfo| {
        let (name, descriptor) = (method.name.to_string(), method.descriptor.to_string());
        let signature = method.attributes.iter().find_map(|attribute| match &attribute.data {
            AttributeData::Signature(text) => Some(text.to_string()),
            _ => None,
        });
        Member { name, descriptor, signature, flags: method.access_flags.bits() }
    };
    let mention = |item| match item {
        ConstantPoolItem::ClassInfo(name) if !name.starts_with('[') => Some(name.to_string()),
        _ => None,
    };
    let mut class = Class {
        name: file.this_class.to_string(),
        flags: file.access_flags.bits(),
        superclass: file.super_class.as_ref().map(|name| name.to_string()),
        interfaces: file.interfaces.iter().map(|name| name.to_string()).collect(),
        fields: file.fields.iter().map(field).collect(),
        methods: file.methods.iter().map(method).collect(),
        mentions: file.constantpool_iter().filter_map(mention).collect(),
        ..Class::default()
    };
    let members = class.fields.iter().map(|field| &field.member).chain(&class.methods);
    let spelt = members.flat_map(|member| member.descriptor.split_inclusive(';'));
    let names = spelt.filter_map(|part| crate::descriptor::class_name(&part[part.find('L')?..]));
    class.mentions.extend(Vec::from_iter(names.map(String::from)));
    file.attributes.iter().for_each(|attribute| add_attribute(&mut class, &attribute.data));
    class
}

fn add_attribute(class: &mut Class, attribute: &AttributeData) {
    match attribute {
        AttributeData::SourceFile(name) => class.source_file = Some(name.to_string()),
        AttributeData::Signature(text) => class.signature = Some(text.to_string()),
        AttributeData::PermittedSubclasses(names) => {
            class.permitted = names.iter().map(|name| name.to_string()).collect();
        }
        AttributeData::InnerClasses(entries) => {
            class.nested.extend(entries.iter().filter_map(|entry| {
                Some(Nested {
                    name: entry.inner_class_info.to_string(),
                    outer: entry.outer_class_info.as_ref()?.to_string(),
                    simple_name: entry.inner_name.as_ref()?.to_string(),
                    flags: entry.access_flags.bits(),
                })
            }))
        }
        _ => {}
    }
}

fn constant(attribute: &AttributeInfo) -> Option<Constant> {
    let AttributeData::ConstantValue(value) = &attribute.data else { return None };
    Some(match value {
        LiteralConstant::Integer(number) => Constant::Integer((*number).into()),
        LiteralConstant::Long(number) => Constant::Integer(*number),
        LiteralConstant::Float(real) => Constant::Real((*real).into()),
        LiteralConstant::Double(real) => Constant::Real(*real),
        LiteralConstant::String(text) => Constant::Text(text.to_string()),
        LiteralConstant::StringBytes(_) => return None,
    })
}
