//! Where the JDK's own code is not run: its natives, what the JVM sets up as it starts, and the
//! doors to what is not modelled.

mod atomics;
mod reflection;

use heapwright_jvm::{Class, flags};

pub use atomics::var_handle;
pub use reflection::{Reflection, simple_name};

use crate::Result;
use crate::insn::Letter::{self, I, J, L, V};
use crate::insn::{Body, Dispatch, Insn, Member};
use crate::kinds::MIRROR;
use crate::linker::{Constant, Linker, Question};
use crate::natives::{Native, REAL_FUNCTIONS};
use crate::resolve::Found;

const PRINTER: &str = "java/io/PrintStream";
const THREADS: &str = "threads";
const IO: &str = "input or output";
const REFLECTION: &str = "reflection";
const OUTSIDE: &str = "the settings of the JVM or its surroundings";

/// By the start of a class's name.
const NOT_MODELLED: [(&str, &str); 20] = [
    (PRINTER, IO),
    ("java/lang/Thread", THREADS),
    ("java/lang/VirtualThread", THREADS),
    ("java/util/concurrent/locks/LockSupport", THREADS),
    ("java/util/concurrent/ForkJoin", THREADS),
    ("java/util/concurrent/Executors", THREADS),
    ("java/util/concurrent/ThreadLocalRandom", THREADS),
    ("java/io/File", IO),
    ("java/io/RandomAccessFile", IO),
    ("java/nio/file/", IO),
    ("java/nio/channels/", IO),
    ("java/net/", IO),
    ("java/lang/Process", IO),
    ("java/util/logging/", IO),
    ("java/lang/reflect/", REFLECTION),
    ("java/lang/invoke/", REFLECTION),
    ("java/lang/ClassLoader", REFLECTION),
    ("java/lang/Module", REFLECTION),
    ("jdk/internal/reflect/", REFLECTION),
    ("java/lang/ref/", "weak, soft and phantom references"),
];

/// Their initialisers only read settings, whose defaults are all zero, or set up the JVM itself.
const QUIET: [&str; 7] = [
    "java/lang/Class",
    "java/lang/System",
    "java/util/Arrays$LegacyMergeSort",
    "java/util/Tripwire",
    "java/util/stream/Tripwire",
    "jdk/internal/misc/CDS",
    "jdk/internal/misc/VM",
];

fn not_modelled(class: &Class) -> Option<&'static str> {
    let found = NOT_MODELLED.iter().find(|(start, _)| class.name.starts_with(start));
    let is_exception = class.name.ends_with("Exception") || class.name.ends_with("Error");
    found.map(|&(_, what)| what).filter(|_| class.module.is_some() && !is_exception)
}

/// Whether a class's initialiser is left out.
pub fn is_quiet(class: &Class) -> bool {
    QUIET.contains(&&*class.name) || not_modelled(class).is_some()
}

/// What reading a static field amounts to, if that is not modelled.
pub fn closed_field(class: &Class, name: &str) -> Option<String> {
    match (&*class.name, name) {
        ("java/lang/System", "in") => Some(format!("{IO} (`System.in`)")),
        ("java/util/ImmutableCollections", "SALT32L" | "REVERSE") => {
            Some("the order of a `Set.of` or a `Map.of`, which differs from run to run".into())
        }
        _ => not_modelled(class).map(|what| format!("{what} (`{}.{name}`)", class.binary_name())),
    }
}

/// The object in a static field that the JVM itself sets. What is printed to it goes nowhere.
pub fn standard_stream(class: &Class, name: &str) -> Option<Constant> {
    (class.name == "java/lang/System" && matches!(name, "out" | "err"))
        .then(|| Constant::Instance(PRINTER.into()))
}

/// The body that takes the place of a method's own, if one does.
pub fn substitute(linker: &Linker, found: &Found) -> Result<Option<Body>> {
    let (class, method) = (&found.class, found.method());
    if class.module.is_none() {
        return Ok(None);
    }
    let has_receiver = !method.is(flags::STATIC);
    let (params, result) = Letter::all(&method.descriptor, has_receiver);
    let mut body = Body { has_receiver, ..Body::taking(params) };
    let is_written = match &*class.name {
        "java/lang/Class" | "java/lang/reflect/Array" => {
            reflection::write(&mut body, class, method)
        }
        "jdk/internal/misc/Unsafe"
        | "java/lang/invoke/MethodHandles"
        | "java/lang/invoke/MethodHandles$Lookup" => atomics::write(&mut body, method),
        _ => write(linker, &mut body, found, result)?,
    };
    let closed = match &*class.name {
        _ if is_written => return Ok(Some(body.with([Insn::Return(result)]))),
        "java/lang/Class" if !reflection::RUNS_AS_IT_IS.contains(&&*method.name) => {
            Some(REFLECTION)
        }
        "java/lang/reflect/Array" if method.name == "newInstance" => None,
        "java/lang/Object" if method.name == "wait" => Some(THREADS),
        "java/lang/System" if matches!(&*method.name, "nanoTime" | "currentTimeMillis") => {
            Some("the clock")
        }
        "java/lang/System" | "java/lang/Runtime"
            if method.name.starts_with("getProp")
                || method.name == "getenv"
                || method.name.starts_with("load") =>
        {
            Some(OUTSIDE)
        }
        _ => not_modelled(class),
    };
    let name = class.binary_name();
    Ok(closed
        .map(|what| body.with([Insn::NotModelled(format!("{what} (`{name}.{}`)", method.name))])))
}

/// Leaves the result on the stack. False if the method is none of these.
fn write(linker: &Linker, body: &mut Body, found: &Found, result: Letter) -> Result<bool> {
    let (class, method) = (&*found.class.name, found.method());
    let (first, all) = (body.param(0), body.all_params());
    let native = |native, descriptor: &str| Insn::Native(native, descriptor.into());
    let zero = if result == V { Insn::NOTHING } else { Insn::Number(result, 0) };
    let real = REAL_FUNCTIONS.iter().position(|&(name, _)| name == method.name);
    match (class.strip_prefix("java/lang/").unwrap_or(class), &*method.name) {
        ("Object", "getClass") => {
            body.add([first, Insn::Ask(Question::Mirror, format!("({MIRROR}){MIRROR}"))])
        }
        ("Integer" | "Long" | "Short" | "Byte" | "Character", "valueOf")
            if linker.is_symbolic && method.descriptor.find(')') == Some(2) =>
        {
            let init = Member::new(class, "<init>", &format!("{}V", &method.descriptor[..3]));
            body.add([
                Insn::New(class.into()),
                Insn::DUP,
                first,
                Insn::Call(Dispatch::Special, init),
            ])
        }
        ("Object" | "Enum", "hashCode") => body.add([first, Insn::Identity]),
        ("System", "identityHashCode") => {
            body.add([first.clone()]);
            body.if_zero([Insn::int(0), Insn::Return(I)]);
            body.add([first, Insn::Identity]);
        }
        ("Object", "clone") => {
            body.add([first.clone(), Insn::Is("Ljava/lang/Cloneable;".into())]);
            body.if_zero([Insn::Raise("java.lang.CloneNotSupportedException")]);
            body.add([first, native(Native::Clone, "(L;)L;")]);
        }
        ("System", "arraycopy") => {
            body.add(all.into_iter().chain([native(Native::ArrayCopy, &method.descriptor)]))
        }
        ("System" | "Runtime", "exit" | "halt") => {
            body.add([Insn::Abort("it ends the JVM".into())])
        }
        (PRINTER, "print" | "println" | "printf" | "format" | "flush") => {
            if method.descriptor == "(Ljava/lang/Object;)V" {
                let spell = Member::new(
                    "java/lang/String",
                    "valueOf",
                    "(Ljava/lang/Object;)Ljava/lang/String;",
                );
                body.add([
                    body.param(1),
                    Insn::Call(Dispatch::Static, spell),
                    Insn::Shuffle(1, &[]),
                ]);
            }
            body.add(linker.is_symbolic.then(|| native(Native::Spelt, "()V")));
            body.add((result != V).then_some(first));
        }
        ("System", "lineSeparator") => body.add([Insn::text("\n")]),
        ("Runtime", "availableProcessors") => body.add([Insn::int(1)]),
        // A register holds the bits of a float as it does an integer.
        ("Float", "floatToRawIntBits" | "intBitsToFloat")
        | ("Double", "doubleToRawLongBits" | "longBitsToDouble")
        | ("Throwable" | "NullPointerException", "fillInStackTrace") => body.add([first]),
        ("StrictMath", _) if let Some(index) = real.filter(|_| method.is(flags::NATIVE)) => {
            body.add([first, native(Native::Real(index as u8), "(D)D")]);
        }
        // Formatting needs locales, and most of what is formatted is a message that nothing reads.
        ("String", "format" | "formatted") => body.add([Insn::Unknown(L)]),
        (_, "registerNatives")
        | ("Object", "notify" | "notifyAll")
        | ("System", "gc" | "getSecurityManager")
        | ("NullPointerException", "getExtendedNPEMessage")
        | ("StringUTF16", "isBigEndian")
        | ("ref/Reference", "reachabilityFence")
        | ("java/util/concurrent/atomic/AtomicLong", "VMSupportsCS8")
        | ("jdk/internal/util/Preconditions", "outOfBoundsMessage")
        | ("jdk/internal/misc/VM", "getSavedProperty") => body.add([zero]),
        ("jdk/internal/misc/CDS", "getRandomSeedForDumping") => body.add([Insn::Number(J, 1)]),
        ("jdk/internal/misc/CDS", _) => body.add([zero]),
        ("jdk/internal/misc/VM", "isBooted") => body.add([Insn::int(1)]),
        // It looks for `implements Comparable<C>` by reflection.
        ("java/util/HashMap" | "java/util/concurrent/ConcurrentHashMap", "comparableClassFor") => {
            body.add([first, Insn::Ask(Question::Mirror, format!("({MIRROR}){MIRROR}"))]);
            body.add([Insn::Ask(
                Question::Reflection(Reflection::IfComparable),
                format!("({MIRROR}){MIRROR}"),
            )]);
        }
        ("jdk/internal/access/SharedSecrets", "getJavaLangAccess") => {
            body.add([lang_access(linker)?])
        }
        ("jdk/internal/access/SharedSecrets", "getJavaUtilCollectionAccess") => {
            let descriptor = "Ljdk/internal/access/JavaUtilCollectionAccess;";
            let field = Member::new(class, "javaUtilCollectionAccess", descriptor);
            body.add([
                Insn::Initialise("java/util/ImmutableCollections$Access".into()),
                Insn::GetStatic(field),
            ]);
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// The object through which the JDK's packages reach into `java.lang`.
fn lang_access(linker: &Linker) -> Result<Insn> {
    let system = linker.loader.class("java/lang/System")?;
    let mut inner = system.mentions.iter().filter(|name| name.starts_with("java/lang/System$"));
    let is_it = |name: &&String| {
        linker.loader.fits(&format!("L{name};"), "Ljdk/internal/access/JavaLangAccess;")
    };
    let found = inner.find(is_it).ok_or("this JDK's way into `java.lang`")?;
    Ok(Insn::Constant(Constant::Instance(found.clone())))
}
