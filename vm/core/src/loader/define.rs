//! Derives a class from the bytes of a class file (JVMS 5.3.5).

use std::borrow::Cow;

use basalt_classfile::attribute::PERMITTED_SUBCLASSES;
use basalt_classfile::{ClassFile, mutf8};

use super::LoaderRef;
use crate::class::Parsed;
use crate::{Class, ClassRef, Error, Local, Result, Thread, exception};

/// Older class files are not sealed, whatever attributes they carry.
const FIRST_VERSION_WITH_SEALING: u16 = 61;

#[derive(Clone, Copy, Default)]
pub struct Definition<'a> {
    /// The internal name that the class must have. A hidden class takes it instead of its own.
    pub name: Option<&'a [u8]>,
    pub protection_domain: Option<Local>,
    pub class_data: Option<Local>,
    pub hidden: Option<Hidden>,
    /// Where the bytes came from, for `-verbose:class`.
    pub origin: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub struct Hidden {
    /// The host of the nest that it joins; otherwise it is its own.
    pub nest_host: Option<ClassRef>,
    /// Whether it stays loaded for as long as its loader does.
    pub is_strong: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Image,
    BootPath,
    Program,
}

pub(super) fn package_of(name: &[u8]) -> &[u8] {
    &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}

fn dotted(name: &[u8]) -> String {
    mutf8::to_str(name).replace('/', ".")
}

impl Thread {
    /// `ClassLoader.defineClass`. The class is not yet linked.
    pub fn define_class(&mut self, loader: LoaderRef, bytes: Vec<u8>, definition: Definition) -> Result<ClassRef> {
        let class = self.scope(|thread| {
            let define = |thread: &mut Thread| thread.define_from(Source::Program, loader, bytes.into(), definition);
            match loader.object(thread).filter(|_| !loader.is_parallel).map(|object| thread.local(object)) {
                Some(object) => thread.synchronized(object, define),
                None => define(thread),
            }
        })?;
        // Nothing else refers to a hidden class yet.
        self.local(class.mirror(self));
        Ok(class)
    }

    pub(super) fn define_from(
        &mut self,
        source: Source,
        loader: LoaderRef,
        bytes: Cow<'static, [u8]>,
        definition: Definition,
    ) -> Result<ClassRef> {
        if self.stack_exhausted() {
            return Err(Error::stack_overflow());
        }
        let parsed = self.parse(source, loader, bytes, &definition)?;
        let mirror_bytes = self.vm().loaders.mirror_fields.get().map(|fields| fields.class.instance_bytes());
        let class = Class::build(parsed, mirror_bytes)?;
        self.create_mirror(class, definition.protection_domain, definition.class_data)?;
        class.direct_supertypes().try_for_each(|supertype| self.keep_loaded(class.arena(), supertype))?;
        match definition.hidden {
            Some(hidden) => {
                class.set_nest_host(hidden.nest_host.unwrap_or(class));
                hidden.nest_host.into_iter().try_for_each(|host| self.keep_loaded(class.arena(), host))?;
            }
            None => match self.record(loader, class)? {
                recorded if recorded == class => {}
                recorded if source != Source::Program => return Ok(recorded),
                _ => {
                    let message =
                        format!("loader {loader} attempted duplicate {} definition for {class}.", class.kind_word());
                    return Err(Error::new(exception::LINKAGE, message));
                }
            },
        }
        self.vm().loaders.defined.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        if self.vm().options.verbose_class {
            let origin = definition.origin.unwrap_or(if source == Source::Image { "jrt:/" } else { "unknown" });
            println!("[class,load] {class} source: {origin}");
        }
        Ok(class)
    }

    fn parse(
        &mut self,
        source: Source,
        loader: LoaderRef,
        bytes: Cow<'static, [u8]>,
        wanted: &Definition,
    ) -> Result<Parsed> {
        let (contents, buffer): (&'static [u8], Option<Box<[u8]>>) = match bytes {
            Cow::Borrowed(contents) => (contents, None),
            Cow::Owned(mut buffer) => {
                // A hidden class's own name may be in any package, so the one that it takes is kept with its bytes.
                let length = buffer.len();
                buffer.extend(wanted.hidden.and(wanted.name).unwrap_or_default());
                let buffer = buffer.into_boxed_slice();
                // SAFETY: the bytes are boxed, and the class keeps the box. If there is to be none, nothing outlives it.
                (unsafe { &*std::ptr::from_ref(&buffer[..length]) }, Some(buffer))
            }
        };
        let is_from_image = source == Source::Image;
        let file = if is_from_image {
            ClassFile::parse(contents)?
        } else {
            self.check_format(contents, wanted.name, loader.is_boot() && source == Source::Program)?
        };
        let name = match (wanted.name, &buffer) {
            // SAFETY: as above.
            (Some(_), Some(buffer)) if wanted.hidden.is_some() => unsafe {
                &*std::ptr::from_ref(&buffer[contents.len()..])
            },
            _ => file.name()?,
        };
        if let Some(wanted) = wanted.name.filter(|&wanted| wanted != name) {
            let message = format!("{} (wrong name: {})", mutf8::to_str(wanted), mutf8::to_str(name));
            return Err(Error::new(exception::NO_CLASS_DEF_FOUND, message));
        }
        let package = package_of(name);
        if !loader.is_privileged && name.starts_with(b"java/") {
            return Err(Error::new(exception::SECURITY, format!("Prohibited package name: {}", dotted(package))));
        }

        let depth = self.defining.len();
        self.defining.extend(wanted.hidden.is_none().then_some((loader, name)));
        let supertypes = self.load_supertypes(loader, &file);
        self.defining.truncate(depth);
        let (parent, interfaces) = supertypes?;

        let is_weak = wanted.hidden.is_some_and(|hidden| !hidden.is_strong);
        let arena = if is_weak { self.runtime().new_collectable_metadata() } else { loader.arena.clone() };
        let (module, is_hidden) = (self.vm().modules.module_of(loader.index, package), wanted.hidden.is_some());
        let parsed =
            Parsed { file, name, package, parent, interfaces, loader, module, arena, buffer, is_hidden, is_from_image };
        if !is_from_image {
            parent.into_iter().try_for_each(|parent| check_supertype(&parsed, parent, false))?;
            parsed.interfaces.iter().try_for_each(|interface| check_supertype(&parsed, interface, true))?;
        }
        Ok(parsed)
    }

    fn load_supertypes(&mut self, loader: LoaderRef, file: &ClassFile) -> Result<(Option<ClassRef>, Box<[ClassRef]>)> {
        let interfaces = file.interfaces().map(|index| self.resolve_name(loader, file.pool.class_name(index)?));
        let interfaces = interfaces.collect::<Result<_>>()?;
        Ok((file.super_name()?.map(|name| self.resolve_name(loader, name)).transpose()?, interfaces))
    }
}

fn check_supertype(class: &Parsed, supertype: ClassRef, must_be_interface: bool) -> Result<()> {
    let name = dotted(class.name);
    let incompatible = |message| Err(Error::new(exception::INCOMPATIBLE_CLASS_CHANGE, message));
    match (must_be_interface, supertype.is_interface()) {
        (false, true) => return incompatible(format!("class {name} has interface {supertype} as super class")),
        (true, false) => {
            return incompatible(format!("class {name} can not implement {supertype}, because it is not an interface"));
        }
        _ if supertype.access().is_final() => {
            return incompatible(format!("class {name} cannot inherit from final class {supertype}"));
        }
        _ => {}
    }
    let is_same_package = class.loader == supertype.loader() && class.package == supertype.package();
    let is_sealed =
        supertype.major_version() >= FIRST_VERSION_WITH_SEALING && supertype.attribute(PERMITTED_SUBCLASSES).is_some();
    let is_permitted = || {
        class.module == supertype.module()
            && (is_same_package || class.file.access.is_public())
            && !class.is_hidden
            && supertype.lists(PERMITTED_SUBCLASSES, class.name)
    };
    if is_sealed && !is_permitted() {
        let relation = match (must_be_interface, class.file.access.is_interface()) {
            (false, _) => "inherit from sealed class",
            (true, false) => "implement sealed interface",
            (true, true) => "extend sealed interface",
        };
        return incompatible(format!("class {name} cannot {relation} {supertype}"));
    }
    let relation = if must_be_interface { "superinterface" } else { "superclass" };
    if !is_same_package && !supertype.access().is_public() {
        let modifier = if !must_be_interface && supertype.access().is_abstract() { "abstract " } else { "" };
        let message = format!("class {name} cannot access its {modifier}{relation} {supertype}");
        return Err(Error::new(exception::ILLEGAL_ACCESS, message));
    }
    let exported = class.loader.vm().check_exported(class.module, supertype);
    exported.map_err(|why| {
        Error::new(exception::ILLEGAL_ACCESS, format!("{relation} access check failed: class {name} {why}"))
    })
}
