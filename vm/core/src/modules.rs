//! Which module holds each package, and which modules may link against it (JVMS 5.3.6 and 5.4.4).
//!
//! `java.lang.Module` validates each change and then repeats it here. Packages have their internal names, with
//! slashes. A class loader is known by its index, which is zero for the boot loader.

use std::collections::HashSet;

use basalt_layout::ObjectId;
use hashbrown::HashMap;
use parking_lot::RwLock;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

const UNNAMED_BIT: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId(pub u32);

impl ModuleId {
    /// Has this id from the start, long before the class library defines it.
    pub const JAVA_BASE: ModuleId = ModuleId(0);

    /// As the other end of a read or an export, stands for the unnamed modules of all loaders.
    pub const ALL_UNNAMED: ModuleId = ModuleId(u32::MAX);

    pub const fn unnamed(loader: u32) -> ModuleId {
        ModuleId(UNNAMED_BIT | loader)
    }

    pub const fn is_named(self) -> bool {
        self.0 & UNNAMED_BIT == 0
    }

    fn is_among(self, modules: &[ModuleId]) -> bool {
        modules.contains(&self) || !self.is_named() && modules.contains(&ModuleId::ALL_UNNAMED)
    }
}

pub struct Definition {
    pub name: String,
    pub loader: u32,
    /// An open module exports every package to everyone.
    pub is_open: bool,
    pub version: Option<String>,
    pub location: Option<String>,
    /// The `java.lang.Module`.
    pub object: ObjectId,
}

/// Why a class cannot use a public class of another module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denied {
    NotRead,
    NotExported,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModuleError {
    #[error("Package {package} for module {module} is already in another module, {owner}, defined to the class loader")]
    PackageTaken { package: String, module: String, owner: String },
    #[error("Package {package} is not in module {module}")]
    NoSuchPackage { package: String, module: String },
}

struct Module {
    definition: Definition,
    reads: Vec<ModuleId>,
}

struct Package {
    module: ModuleId,
    is_public: bool,
    exported_to: SmallVec<[ModuleId; 2]>,
}

type Packages = HashMap<Box<[u8]>, Package, FxBuildHasher>;

#[derive(Default)]
struct Tables {
    /// Empty until `java.base` is defined, which comes first.
    modules: HashMap<ModuleId, Module, FxBuildHasher>,
    /// No id is used twice.
    next_id: u32,
    packages_by_loader: HashMap<u32, Packages, FxBuildHasher>,
    boot_unnamed: Option<ObjectId>,
}

#[derive(Default)]
pub struct ModuleTable(RwLock<Tables>);

impl ModuleTable {
    pub fn define(&self, definition: Definition, packages: Vec<Box<[u8]>>) -> Result<ModuleId, ModuleError> {
        let Tables { modules, next_id, packages_by_loader, .. } = &mut *self.0.write();
        let known = packages_by_loader.entry(definition.loader).or_default();
        if let Some((package, taken)) = packages.iter().find_map(|package| known.get_key_value(package)) {
            let owner = modules[&taken.module].definition.name.clone();
            return Err(ModuleError::PackageTaken { package: dotted(package), module: definition.name, owner });
        }
        let (module, is_public) = (ModuleId(*next_id), definition.is_open);
        *next_id += 1;
        known.extend(
            packages.into_iter().map(|name| (name, Package { module, is_public, exported_to: SmallVec::new() })),
        );
        modules.insert(module, Module { definition, reads: Vec::new() });
        Ok(module)
    }

    pub fn add_reads(&self, from: ModuleId, to: ModuleId) {
        if let Some(module) = self.0.write().modules.get_mut(&from)
            && !module.reads.contains(&to)
        {
            module.reads.push(to);
        }
    }

    /// Exports a package to one module, or with `None` to all.
    pub fn add_exports(&self, from: ModuleId, package: &[u8], to: Option<ModuleId>) -> Result<(), ModuleError> {
        let Tables { modules, packages_by_loader, .. } = &mut *self.0.write();
        let Some(Module { definition, .. }) = modules.get(&from) else { return Ok(()) };
        let entry = packages_by_loader.get_mut(&definition.loader).and_then(|packages| packages.get_mut(package));
        let Some(entry) = entry.filter(|entry| entry.module == from) else {
            return Err(ModuleError::NoSuchPackage { package: dotted(package), module: definition.name.clone() });
        };
        match to {
            None => entry.is_public = true,
            Some(to) if !entry.exported_to.contains(&to) => entry.exported_to.push(to),
            Some(_) => {}
        }
        Ok(())
    }

    /// The module of a class that `loader` defines in `package`.
    pub fn module_of(&self, loader: u32, package: &[u8]) -> ModuleId {
        let tables = self.0.read();
        match tables.package(loader, package) {
            Some(package) => package.module,
            None if tables.modules.is_empty() => ModuleId::JAVA_BASE,
            None => ModuleId::unnamed(loader),
        }
    }

    /// Whether code in `from` may use the public classes of `package`, which is in `to`.
    pub fn check_access(&self, from: ModuleId, to: ModuleId, package: &[u8]) -> Result<(), Denied> {
        if from == to {
            return Ok(());
        }
        let tables = self.0.read();
        if let Some(reader) = tables.modules.get(&from)
            && to != ModuleId::JAVA_BASE
            && !to.is_among(&reader.reads)
        {
            return Err(Denied::NotRead);
        }
        let Some(owner) = tables.modules.get(&to) else { return Ok(()) };
        match tables.package(owner.definition.loader, package) {
            Some(package) if package.is_public || from.is_among(&package.exported_to) => Ok(()),
            _ => Err(Denied::NotExported),
        }
    }

    /// Looks at a named module. Gives `None` for an unnamed one, and for `java.base` until it is defined.
    pub fn inspect<R>(&self, module: ModuleId, look: impl FnOnce(&Definition) -> R) -> Option<R> {
        self.0.read().modules.get(&module).map(|module| look(&module.definition))
    }

    /// The `java.lang.Module`, once it exists. Any loader but the boot loader holds its own unnamed module.
    pub fn object(&self, module: ModuleId) -> Option<ObjectId> {
        if module == ModuleId::unnamed(0) {
            return self.0.read().boot_unnamed;
        }
        self.inspect(module, |definition| definition.object)
    }

    /// Removes every trace of the modules of loaders that have been unloaded.
    pub fn forget_loaders(&self, loaders: &HashSet<u32>) {
        let Tables { modules, packages_by_loader, .. } = &mut *self.0.write();
        let named = modules.extract_if(|_, module| loaders.contains(&module.definition.loader)).map(|(id, _)| id);
        let dead: HashSet<_> = named.chain(loaders.iter().copied().map(ModuleId::unnamed)).collect();
        packages_by_loader.retain(|loader, _| !loaders.contains(loader));
        modules.values_mut().for_each(|module| module.reads.retain(|other| !dead.contains(other)));
        for package in packages_by_loader.values_mut().flat_map(Packages::values_mut) {
            package.exported_to.retain(|other| !dead.contains(other));
        }
    }

    pub fn set_boot_unnamed(&self, object: ObjectId) {
        self.0.write().boot_unnamed = Some(object);
    }
}

impl Tables {
    fn package(&self, loader: u32, name: &[u8]) -> Option<&Package> {
        self.packages_by_loader.get(&loader)?.get(name)
    }
}

fn dotted(package: &[u8]) -> String {
    String::from_utf8_lossy(package).replace('/', ".")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn define(table: &ModuleTable, name: &str, loader: u32, packages: &[&str]) -> Result<ModuleId, ModuleError> {
        let (is_open, object) = (name == "open", ObjectId(8));
        let definition = Definition { name: name.into(), loader, is_open, version: None, location: None, object };
        table.define(definition, packages.iter().map(|package| package.as_bytes().into()).collect())
    }

    fn booted() -> ModuleTable {
        let table = ModuleTable::default();
        assert_eq!(table.module_of(0, b"java/lang"), ModuleId::JAVA_BASE);
        assert_eq!(define(&table, "java.base", 0, &["java/lang"]), Ok(ModuleId::JAVA_BASE));
        table
    }

    #[test]
    fn a_package_is_in_one_module_per_loader() {
        let table = booted();
        let first = define(&table, "first", 1, &["a/b"]).unwrap();
        assert!(matches!(define(&table, "second", 1, &["c", "a/b"]), Err(ModuleError::PackageTaken { .. })));
        let second = define(&table, "second", 2, &["a/b"]).unwrap();
        assert_eq!([table.module_of(1, b"a/b"), table.module_of(2, b"a/b")], [first, second]);
        assert_eq!(table.module_of(1, b"c"), ModuleId::unnamed(1));
        assert!(table.add_exports(first, b"java/lang", None).is_err());
    }

    #[test]
    fn modules_go_with_their_loader() {
        let table = booted();
        let gone = define(&table, "gone", 1, &["a"]).unwrap();
        table.add_exports(ModuleId::JAVA_BASE, b"java/lang", Some(gone)).unwrap();
        table.forget_loaders(&[1].into());
        assert_eq!((table.object(gone), table.module_of(1, b"a")), (None, ModuleId::unnamed(1)));
        assert_eq!(table.check_access(gone, ModuleId::JAVA_BASE, b"java/lang"), Err(Denied::NotExported));
        assert_ne!(define(&table, "later", 2, &["a"]), Ok(gone));
    }

    #[test]
    fn access_needs_a_read_and_an_export() {
        let table = booted();
        let [library, user, open] = ["library", "user", "open"].map(|name| define(&table, name, 1, &[name]).unwrap());
        let unnamed = ModuleId::unnamed(1);
        assert_eq!(table.check_access(user, library, b"library"), Err(Denied::NotRead));
        table.add_reads(user, library);
        assert_eq!(table.check_access(user, library, b"library"), Err(Denied::NotExported));
        table.add_exports(library, b"library", Some(user)).unwrap();
        assert_eq!(table.check_access(user, library, b"library"), Ok(()));
        assert_eq!(table.check_access(unnamed, library, b"library"), Err(Denied::NotExported));
        table.add_exports(library, b"library", Some(ModuleId::ALL_UNNAMED)).unwrap();
        assert_eq!(table.check_access(unnamed, library, b"library"), Ok(()));
        assert_eq!(table.check_access(unnamed, open, b"open"), Ok(()));
        assert_eq!(table.check_access(user, unnamed, b""), Err(Denied::NotRead));
        table.add_reads(user, ModuleId::ALL_UNNAMED);
        assert_eq!(table.check_access(user, unnamed, b""), Ok(()));
    }
}
