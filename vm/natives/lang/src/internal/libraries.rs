//! `jdk.internal.loader` and `jdk.internal.jimage`: the native libraries and packages that are built in.
//!
//! The natives of the JDK's own libraries are part of the VM, so loading one of those has nothing to do. No other
//! library can be loaded, because the VM is linked statically.

use std::collections::BTreeSet;
use std::path::Path;

use basalt_classfile::mutf8;
use basalt_core::{ClassRef, Error, Local, Natives, Result, Thread, Value, exception};

use super::new_direct_buffer;
use crate::fields::{Fields, string_array};

const BOOT_LOADER: &str = "jdk/internal/loader/BootLoader";

pub const BUILT_IN: [&str; 11] =
    ["awt", "extnet", "java", "jimage", "management", "management_ext", "net", "nio", "prefs", "rmi", "zip"];

/// Any value but zero marks a library as loaded.
const BUILT_IN_HANDLE: i64 = 1;

pub(super) fn register(natives: &mut Natives) {
    natives
        .class("jdk/internal/loader/NativeLibraries")
        .method("findBuiltinLib", |thread: &mut Thread, file_name: Local| {
            let file_name = thread.read_string(thread.get(file_name));
            let name = file_name.strip_prefix("lib").and_then(|name| name.strip_suffix(".so"));
            name.filter(|name| BUILT_IN.contains(name)).map(|name| thread.new_string(name)).transpose()
        })
        .method("load", load)
        .method("unload", |_: &mut Thread, _name: Local, _is_built_in: bool, _handle: i64| Ok(()));
    // A built-in library has no symbols to look up.
    natives
        .class("jdk/internal/loader/NativeLibrary")
        .method("findEntry0", |_: &mut Thread, _: i64, _: Local| Ok(0i64));
    natives
        .class("jdk/internal/loader/RawNativeLibraries")
        .method("load0", |thread: &mut Thread, _: Local, path| Err::<bool, _>(cannot_load(thread, path)));
    natives
        .class(BOOT_LOADER)
        .method("getSystemPackageNames", |thread: &mut Thread| {
            let packages: BTreeSet<_> = boot_classes(thread).map(|class| mutf8::to_str(class.package())).collect();
            string_array(thread, packages)
        })
        .method("getSystemPackageLocation", package_location);
    natives.class("jdk/internal/jimage/NativeImageBuffer").method(
        "getNativeMap",
        |thread: &mut Thread, path: Local| {
            let image = &thread.vm().image;
            let is_ours = Path::new(&thread.read_string(thread.get(path))) == image.path();
            is_ours
                .then(|| new_direct_buffer(thread, image.bytes().as_ptr().expose_provenance(), image.bytes().len()))
                .transpose()
        },
    );
}

fn load(thread: &mut Thread, library: Local, path: Local, is_built_in: bool, _throw_on_failure: bool) -> Result<bool> {
    if !is_built_in {
        return Err(cannot_load(thread, path));
    }
    thread.write(library, "handle", BUILT_IN_HANDLE)?;
    Ok(true)
}

fn cannot_load(thread: &Thread, path: Local) -> Error {
    let path = thread.read_string(thread.get(path));
    Error::new(exception::UNSATISFIED_LINK, format!("{path}: Basalt cannot load native libraries at run time"))
}

fn boot_classes(thread: &Thread) -> impl Iterator<Item = ClassRef> + use<> {
    thread
        .vm()
        .classes()
        .into_iter()
        .filter(|class| class.is_boot() && class.file().is_some() && !class.package().is_empty())
}

/// Where the boot loader found a package, once it has loaded a class from there.
fn package_location(thread: &mut Thread, package: Local) -> Result<Option<Local>> {
    let package = thread.read_mutf8(thread.get(package));
    let Some(class) = boot_classes(thread).find(|class| class.package() == package) else { return Ok(None) };
    let location = match thread.vm().modules.inspect(class.module(), |module| module.location.clone()) {
        Some(location) => location,
        None => boot_path_entry(thread, class)?,
    };
    location.map(|location| thread.new_string(&location)).transpose()
}

/// The folder or jar on the boot class path that holds a class.
fn boot_path_entry(thread: &mut Thread, class: ClassRef) -> Result<Option<String>> {
    const FIND: &str = "(Ljava/lang/String;Ljava/lang/String;)Ljava/net/URL;";
    let file = format!("{}.class", mutf8::to_str(class.name()));
    let arguments = [Value::NULL, thread.new_string(&file)?.into()];
    let Some(url) = thread.call_static(BOOT_LOADER, "findResource", FIND, &arguments)?.reference() else {
        return Ok(None);
    };
    let path = thread.call_virtual(url, "getPath", "()Ljava/lang/String;", &[])?;
    let path =
        thread.call_static("sun/net/www/ParseUtil", "decode", "(Ljava/lang/String;)Ljava/lang/String;", &[path])?;
    let path = path.reference().map(|path| thread.read_string(thread.get(path))).unwrap_or_default();
    Ok(path.strip_suffix(&file).map(|entry| entry.trim_start_matches("file:").trim_end_matches("!/").to_owned()))
}
