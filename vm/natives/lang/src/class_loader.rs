//! `ClassLoader`: defining classes, hidden ones included, and finding those that are already there.

use basalt_core::{ClassRef, Definition, Error, Hidden, Local, Natives, Result, Thread, exception};

use crate::fields::{internal_name, not_an_array};

/// The flags of `Lookup.defineClass` and `Lookup.defineHiddenClass`.
const NESTMATE_CLASS: i32 = 0x1;
const HIDDEN_CLASS: i32 = 0x2;
const STRONG_LOADER_LINK: i32 = 0x4;

pub(crate) fn register(natives: &mut Natives) {
    natives
        .class("java/lang/ClassLoader")
        .no_op("registerNatives")
        .method(
            "defineClass0",
            |thread: &mut Thread, loader, lookup, name, array, start, length, domain, initialize: bool, flags, data| {
                let definition =
                    Definition { class_data: data, hidden: hidden(thread, lookup, flags)?, ..with_domain(domain) };
                let bytes = array_range(thread, array, start, length)?;
                let class = define(thread, loader, name, bytes, None, definition)?;
                if initialize { thread.initialize(class) } else { thread.link(class) }.map(|()| class)
            },
        )
        .method("defineClass1", |thread: &mut Thread, loader, name, array, start, length, domain, origin| {
            let bytes = array_range(thread, array, start, length)?;
            define(thread, loader, name, bytes, origin, with_domain(domain))
        })
        .method("defineClass2", |thread: &mut Thread, loader, name, buffer, start, length, domain, origin| {
            let bytes = buffer_range(thread, buffer, start, length)?;
            define(thread, loader, name, bytes, origin, with_domain(domain))
        })
        .method("findBootstrapClass", |thread: &mut Thread, name: Option<Local>| {
            let name = name.map(|name| internal_name(thread, name));
            name.map_or(Ok(None), |name| thread.try_load_class(thread.vm().boot_loader(), &name))
        })
        .method("findLoadedClass0", |thread: &mut Thread, this: Local, name: Option<Local>| {
            let loader = thread.loader(Some(this))?;
            Ok(name.and_then(|name| loader.find(&internal_name(thread, name))))
        });
    natives.class("jdk/internal/misc/Unsafe").method(
        "defineClass0",
        |thread: &mut Thread, _: Local, name, array, start, length, loader, domain| {
            let bytes = array_range(thread, array, start, length)?;
            define(thread, loader, name, bytes, None, with_domain(domain))
        },
    );
}

fn with_domain(protection_domain: Option<Local>) -> Definition<'static> {
    Definition { protection_domain, ..Definition::default() }
}

fn hidden(thread: &mut Thread, lookup: ClassRef, flags: i32) -> Result<Option<Hidden>> {
    let nest_host = (flags & NESTMATE_CLASS != 0).then(|| thread.nest_host(lookup)).transpose()?;
    Ok((flags & HIDDEN_CLASS != 0).then_some(Hidden { nest_host, is_strong: flags & STRONG_LOADER_LINK != 0 }))
}

fn define(
    thread: &mut Thread,
    loader: Option<Local>,
    name: Option<Local>,
    bytes: Vec<u8>,
    origin: Option<Local>,
    definition: Definition,
) -> Result<ClassRef> {
    let name = name.map(|name| internal_name(thread, name));
    let origin = origin.map(|origin| thread.read_string(thread.get(origin)));
    let definition = Definition { name: name.as_deref(), origin: origin.as_deref(), ..definition };
    thread.define_class(thread.loader(loader)?, bytes, definition)
}

fn array_range(thread: &Thread, array: Local, start: i32, length: i32) -> Result<Vec<u8>> {
    let array = thread.get(array).array::<i8>().ok_or_else(not_an_array)?;
    if (start | length) < 0 || start.cast_unsigned() + length.cast_unsigned() > array.len() {
        let end = i64::from(start) + i64::from(length);
        let message = format!("Array region {start}..{end} out of bounds for length {}", array.len());
        return Err(Error::new(exception::ARRAY_INDEX, message));
    }
    let mut bytes = vec![0; length as usize];
    array.read_bytes(start.cast_unsigned(), &mut bytes);
    Ok(bytes)
}

fn buffer_range(thread: &mut Thread, buffer: Local, start: i32, length: i32) -> Result<Vec<u8>> {
    let address = thread.boot_class("java/nio/Buffer")?.offset_of::<i64>("address")?;
    let start = thread.get(buffer).get(address) as usize + start as usize;
    // SAFETY: the class library passes the position and the remaining length of a direct buffer that it keeps open.
    Ok(unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(start), length as usize) }.to_vec())
}
