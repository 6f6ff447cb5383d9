//! `Module`, which repeats each change to the module graph in the VM's table.

use basalt_core::modules::{Definition, ModuleError, ModuleId};
use basalt_core::{Error, Local, Natives, Result, Thread, exception};

use crate::fields::{Fields, elements, internal_name};

/// The VM's field in a named `Module`. It holds one more than the id, so that zero can mean unnamed.
const NUMBER: &str = "vmindex";

pub(crate) fn register(natives: &mut Natives) {
    natives
        .class("java/lang/Module")
        .method("defineModule0", define)
        .method("addReads0", |thread: &mut Thread, from: Local, to: Option<Local>| {
            let to = to.map_or(Ok(ModuleId::ALL_UNNAMED), |to| id_of(thread, to))?;
            thread.vm().modules.add_reads(id_of(thread, from)?, to);
            Ok(())
        })
        .method("addExports0", |thread: &mut Thread, from, package, to: Local| {
            let to = id_of(thread, to)?;
            export(thread, from, package, Some(to))
        })
        .method("addExportsToAll0", |thread: &mut Thread, from, package| export(thread, from, package, None))
        .method("addExportsToAllUnnamed0", |thread: &mut Thread, from, package| {
            export(thread, from, package, Some(ModuleId::ALL_UNNAMED))
        });
    natives.class("jdk/internal/loader/BootLoader").method(
        "setBootLoaderUnnamedModule0",
        |thread: &mut Thread, module| {
            let root = thread.runtime().metadata().new_root(thread, Some(thread.get(module)))?;
            thread.vm().modules.set_boot_unnamed(root.id());
            Ok(())
        },
    );
}

fn id_of(thread: &mut Thread, module: Local) -> Result<ModuleId> {
    match thread.read::<i32>(module, NUMBER)? {
        0 => Ok(ModuleId::unnamed(thread.loader(thread.read_object(module, "loader")?)?.index())),
        number => Ok(ModuleId(number.cast_unsigned() - 1)),
    }
}

fn define(
    thread: &mut Thread,
    module: Local,
    is_open: bool,
    version: Option<Local>,
    location: Option<Local>,
    packages: Option<Local>,
) -> Result<()> {
    let loader = thread.loader(thread.read_object(module, "loader")?)?;
    let text = |string: Local| thread.read_string(thread.get(string));
    let definition = Definition {
        name: text(thread.read_object(module, "name")?.ok_or_else(Error::null_pointer)?),
        loader: loader.index(),
        is_open,
        version: version.map(text),
        location: location.map(text),
        object: loader.arena().new_root(thread, Some(thread.get(module)))?.id(),
    };
    let packages = packages.map_or(Ok(Vec::new()), |packages| elements(thread, packages))?;
    let packages = packages.into_iter().flatten().map(|package| internal_name(thread, package).into()).collect();
    let id = thread.vm().modules.define(definition, packages).map_err(refused)?;
    if id == ModuleId::JAVA_BASE {
        adopt_early_classes(thread, module);
    }
    thread.write(module, NUMBER, id.0.cast_signed() + 1)
}

/// Gives `java.base` to the mirrors that were made before it. With the world stopped, a class that another thread is
/// loading either has its mirror, or will find the module when it gets one.
fn adopt_early_classes(thread: &mut Thread, module: Local) {
    let (vm, field) = (thread.vm(), thread.known().class_module);
    let stopped = thread.stop_the_world();
    let thread = stopped.thread();
    for mirror in vm.classes().into_iter().filter_map(|class| class.mirror_root().get(thread)) {
        mirror.set_ref(thread, field, Some(thread.get(module)));
    }
}

fn export(thread: &mut Thread, from: Local, package: Local, to: Option<ModuleId>) -> Result<()> {
    let from = id_of(thread, from)?;
    thread.vm().modules.add_exports(from, &internal_name(thread, package), to).map_err(refused)
}

fn refused(error: ModuleError) -> Error {
    let class = match error {
        ModuleError::PackageTaken { .. } => exception::ILLEGAL_STATE,
        ModuleError::NoSuchPackage { .. } => exception::ILLEGAL_ARGUMENT,
    };
    Error::new(class, error.to_string())
}
