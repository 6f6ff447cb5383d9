//! Puts the classes from outside the image through the verifier (JVMS 4.8 to 4.10).

use basalt_classfile::{ClassFile, FormatError, MemberRef, mutf8};
use basalt_layout::ClassId;
use basalt_verifier::{ClassHandle, Hierarchy, Rejection, Unloadable};

use crate::{Class, ClassRef, Error, Result, Thread, exception};

struct View<'t> {
    thread: &'t mut Thread,
    current: ClassRef,
    /// Why a class could not be loaded.
    failure: Option<Error>,
}

fn handle_of(class: ClassRef) -> ClassHandle {
    ClassHandle(class.id().0 as usize)
}

fn class_of(handle: ClassHandle) -> ClassRef {
    Class::of(ClassId(handle.0 as u32))
}

impl Hierarchy for View<'_> {
    fn current(&self) -> ClassHandle {
        handle_of(self.current)
    }

    fn load(&mut self, name: &[u8]) -> std::result::Result<ClassHandle, Unloadable> {
        if self.name(self.current()) == name {
            return Ok(self.current());
        }
        self.thread.resolve_name(self.current.loader(), name).map(handle_of).map_err(|error| {
            self.failure = Some(error);
            Unloadable
        })
    }

    fn name(&self, class: ClassHandle) -> &[u8] {
        class_of(class).file().and_then(|file| file.name().ok()).unwrap_or_default()
    }

    fn superclass(&self, class: ClassHandle) -> Option<ClassHandle> {
        class_of(class).parent().map(handle_of)
    }

    fn is_interface(&self, class: ClassHandle) -> bool {
        class_of(class).is_interface()
    }

    fn is_protected_in_other_package(&self, class: ClassHandle, member: &MemberRef) -> bool {
        class_of(class)
            .declaration_of(member)
            .is_some_and(|(access, holder)| access.is_protected() && !holder.is_in_same_package(self.current))
    }
}

impl From<Rejection> for Error {
    fn from(rejection: Rejection) -> Error {
        let class = match rejection {
            Rejection::Version(_) => exception::UNSUPPORTED_CLASS_VERSION,
            Rejection::Format(_) => exception::CLASS_FORMAT,
            Rejection::NotAClass(_) | Rejection::Unloadable => exception::NO_CLASS_DEF_FOUND,
            Rejection::Verify(_) => exception::VERIFY,
        };
        Error::new(class, rejection.to_string())
    }
}

impl Thread {
    pub(super) fn check_format(
        &self,
        bytes: &'static [u8],
        name: Option<&[u8]>,
        is_trusted: bool,
    ) -> Result<ClassFile<'static>> {
        let name = mutf8::to_str(name.unwrap_or(b"<Unknown>"));
        let malformed = |error| match error {
            FormatError::Truncated => Error::from(error),
            _ => Error::new(exception::CLASS_FORMAT, format!("{error} in class file {name}")),
        };
        let (major, minor) = ClassFile::version(bytes).map_err(malformed)?;
        basalt_verifier::check_version(&name, major, minor, self.vm().options.enable_preview)?;
        let file = ClassFile::parse(bytes).map_err(malformed)?;
        if !is_trusted {
            basalt_verifier::check_format(&file)?;
        }
        Ok(file)
    }

    pub(crate) fn verify(&mut self, class: ClassRef) -> Result<()> {
        let Some(file) =
            class.file().filter(|_| self.vm().options.verify && !class.is_from_image() && !class.is_boot())
        else {
            return Ok(());
        };
        let mut view = View { thread: self, current: class, failure: None };
        let verdict = basalt_verifier::verify(file, &mut view);
        verdict.map_err(|rejection| view.failure.unwrap_or_else(|| rejection.into()))
    }
}
