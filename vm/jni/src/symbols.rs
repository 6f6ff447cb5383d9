//! Finds JNI functions by name in the running program. There is no dynamic linker on Hexagon to ask, so this reads the
//! program's own symbol table, which must not have been stripped.

use std::fmt::Write;
use std::sync::LazyLock;

use basalt_classfile::mutf8;
use basalt_core::MethodRef;
use object::{Object, ObjectSymbol};
use rustc_hash::FxHashMap;

static SYMBOLS: LazyLock<FxHashMap<String, usize>> = LazyLock::new(|| read_symbols().unwrap_or_default());

fn read_symbols() -> Option<FxHashMap<String, usize>> {
    let program = basalt_runtime::os::file::read("/proc/self/exe").ok()?;
    let program = object::File::parse(&*program).ok()?;
    let is_wanted = |name: &&str| name.starts_with("Java_") || name.starts_with("JNI_");
    let defined = program.symbols().filter(ObjectSymbol::is_definition);
    let named = defined
        .filter_map(|symbol| Some((symbol.name().ok().filter(is_wanted)?.to_owned(), symbol.address() as usize)));
    let mut symbols: FxHashMap<_, _> = named.collect();
    // The program may have been loaded at any address, which a function of our own reveals.
    let own = (crate::invocation::JNI_CreateJavaVM as *const ()).expose_provenance();
    let shift = own.wrapping_sub(*symbols.get("JNI_CreateJavaVM")?);
    symbols.values_mut().for_each(|address| *address = address.wrapping_add(shift));
    Some(symbols)
}

pub fn find(name: &str) -> Option<usize> {
    SYMBOLS.get(name).copied()
}

/// By its short name, or else the one that includes the parameters.
pub fn find_native(method: MethodRef) -> Option<usize> {
    let short = format!("Java_{}_{}", mangle(method.class().name()), mangle(method.name()));
    let parameters: Vec<u8> =
        method.signature().parameters().flat_map(|parameter| parameter.descriptor()).copied().collect();
    find(&short).or_else(|| find(&format!("{short}__{}", mangle(&parameters))))
}

/// "Resolving Native Method Names" in chapter 2 of the JNI specification.
fn mangle(name: &[u8]) -> String {
    let mut mangled = String::new();
    for unit in mutf8::decode(name) {
        match u8::try_from(unit) {
            Ok(b'/') => mangled.push('_'),
            Ok(b'_') => mangled.push_str("_1"),
            Ok(b';') => mangled.push_str("_2"),
            Ok(b'[') => mangled.push_str("_3"),
            Ok(letter) if letter.is_ascii_alphanumeric() => mangled.push(letter.into()),
            _ => _ = write!(mangled, "_0{unit:04x}"),
        }
    }
    mangled
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_mangled() {
        assert_eq!(super::mangle("[La/b_c$é;".as_bytes()), "_3La_b_1c_00024_000e9_2");
    }
}
