//! Defines classes that the host holds in memory, in the system class loader.

use basalt_classfile::ClassFile;
use basalt_core::{Result, Thread, Value};

/// Supertypes go first, since a loader cannot find a class that is not on its path before it is defined.
pub fn define_all(thread: &mut Thread, classes: &[Vec<u8>]) -> Result<()> {
    let files = classes.iter().map(|bytes| Ok(Some((ClassFile::parse(bytes)?, &bytes[..]))));
    let mut waiting = files.collect::<Result<Vec<_>>>()?;
    (0..waiting.len()).try_for_each(|index| define(thread, &mut waiting, index))
}

fn define(thread: &mut Thread, waiting: &mut [Option<(ClassFile, &[u8])>], index: usize) -> Result<()> {
    let Some((file, bytes)) = waiting[index].take() else { return Ok(()) };
    for name in file.interfaces().chain([file.super_class]).map(|supertype| file.pool.class_name(supertype)) {
        if let Some(supertype) =
            waiting.iter().position(|other| other.as_ref().is_some_and(|(other, _)| other.name() == name))
        {
            define(thread, waiting, supertype)?;
        }
    }
    thread.scope(|thread| {
        let class_loader = thread.known().class_loader;
        let loader = thread.call(class_loader.method("getSystemClassLoader", "()Ljava/lang/ClassLoader;")?, &[])?;
        let arguments =
            [loader, Value::NULL, thread.new_byte_array(bytes)?.into(), 0.into(), (bytes.len() as i32).into()];
        thread
            .call(class_loader.method("defineClass", "(Ljava/lang/String;[BII)Ljava/lang/Class;")?, &arguments)
            .map(drop)
    })
}
