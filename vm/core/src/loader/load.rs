//! Finds a class by its internal name: in the image, or by asking a loader (JVMS 5.3.1 to 5.3.3).

use std::borrow::Cow;

use basalt_classfile::{FieldType, mutf8};

use super::define::Source;
use super::{Definition, LoaderRef};
use crate::{Class, ClassRef, Error, Local, Result, Thread, exception};

impl Thread {
    /// Throws `ClassNotFoundException` if there is no such class.
    pub fn load_class(&mut self, loader: LoaderRef, name: &[u8]) -> Result<ClassRef> {
        let class = self.try_load_class(loader, name)?;
        class.ok_or_else(|| Error::new(exception::CLASS_NOT_FOUND, mutf8::to_str(name)))
    }

    /// Throws `NoClassDefFoundError` instead, as resolution does.
    pub fn resolve_name(&mut self, loader: LoaderRef, name: &[u8]) -> Result<ClassRef> {
        let missing = || Error::new(exception::NO_CLASS_DEF_FOUND, mutf8::to_str(name));
        match self.try_load_class(loader, name) {
            Ok(class) => class.ok_or_else(missing),
            Err(error) => {
                let cause = self.catch_instance_of(error, exception::CLASS_NOT_FOUND)?;
                Err(self.throw_caused(missing(), cause))
            }
        }
    }

    /// Gives `None` where no loader has thrown, and yet there is no such class.
    pub fn try_load_class(&mut self, loader: LoaderRef, name: &[u8]) -> Result<Option<ClassRef>> {
        if let Some(class) = loader.find(name) {
            return Ok(Some(class));
        }
        if name.starts_with(b"[") {
            let Some(component) = FieldType::parse(name).ok().and_then(FieldType::component) else { return Ok(None) };
            let component = match component.class_name() {
                Some(name) => self.try_load_class(loader, name)?,
                None => Some(self.known().primitive(component.storage())),
            };
            return component.map(|component| self.array_class(component)).transpose();
        }
        if self.defining.iter().any(|&(definer, defined)| definer == loader && defined == name) {
            return Err(Error::new(exception::CLASS_CIRCULARITY, mutf8::to_str(name)));
        }
        self.scope(|thread| match loader.object(thread).map(|object| thread.local(object)) {
            None => thread.load_boot_class(name),
            Some(object) if loader.is_parallel => thread.ask_loader(loader, object, name),
            Some(object) => thread.synchronized(object, |thread| match loader.find(name) {
                None => thread.ask_loader(loader, object, name),
                found => Ok(found),
            }),
        })
    }

    fn ask_loader(&mut self, loader: LoaderRef, object: Local, name: &[u8]) -> Result<Option<ClassRef>> {
        let dotted: Vec<u8> = name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        let dotted = self.new_string_from_mutf8(&dotted)?;
        let mirror =
            self.call_virtual(object, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;", &[dotted.into()])?;
        let class = mirror.reference().map(|mirror| Class::of_mirror(self.get(mirror)));
        let is_wanted = |class: &ClassRef| class.name() == name && !class.is_primitive() && !class.is_hidden();
        class.filter(is_wanted).map(|class| self.record(loader, class)).transpose()
    }

    fn load_boot_class(&mut self, name: &[u8]) -> Result<Option<ClassRef>> {
        let (vm, loader) = (self.vm(), self.vm().boot_loader());
        let module = vm.modules.module_of(loader.index, super::define::package_of(name));
        let module = module.is_named().then(|| vm.modules.inspect(module, |module| module.name.clone()));
        let (bytes, source) = match module.as_ref().map(|module| module.as_deref().unwrap_or("java.base")) {
            Some(module) if !vm.options.patched_modules.iter().any(|patched| patched == module) => {
                (vm.image.class_in(module.as_bytes(), name)?, Source::Image)
            }
            None if !vm.options.has_boot_class_path => return Ok(None),
            module => (self.read_boot_class(module, name)?.map(Cow::Owned), Source::BootPath),
        };
        let definition = Definition { name: Some(name), ..Definition::default() };
        bytes.map(|bytes| self.define_from(source, loader, bytes, definition)).transpose()
    }

    /// Asks the class library, which knows how to read folders and jars, for a class in a patched module or else on
    /// the boot class path. Its readers are all in `java.base`, which never gets here.
    fn read_boot_class(&mut self, module: Option<&str>, name: &[u8]) -> Result<Option<Vec<u8>>> {
        const FIND: &str = "(Ljava/lang/String;Ljava/lang/String;)Ljava/io/InputStream;";
        let module = module.map(|module| self.new_string(module)).transpose()?;
        let arguments = [module.into(), self.new_string_from_mutf8(&[name, b".class"].concat())?.into()];
        let found = self.call_static("jdk/internal/loader/BootLoader", "findResourceAsStream", FIND, &arguments)?;
        let Some(stream) = found.reference() else { return Ok(None) };
        let bytes = self.call_virtual(stream, "readAllBytes", "()[B", &[])?.reference();
        self.call_virtual(stream, "close", "()V", &[])?;
        Ok(bytes.and_then(|bytes| self.get(bytes).array::<i8>()).map(|bytes| bytes.to_bytes()))
    }

    /// Records `loader` as an initiating loader, and gives the class that it then has under that name.
    pub(super) fn record(&mut self, loader: LoaderRef, class: ClassRef) -> Result<ClassRef> {
        let mut constraints = self.vm().loaders.constraints.lock();
        if let Some(earlier) = loader.find(class.name()) {
            return Ok(earlier);
        }
        constraints.admit(loader, class)?;
        self.keep_loaded(&loader.arena, class)?;
        loader.dictionary.write().insert(class.name(), class);
        Ok(class)
    }
}
