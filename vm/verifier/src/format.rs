//! Format checking (JVMS 4.8): everything about a parsed class file that needs neither other classes nor its bytecode.

mod attributes;
mod flags;
mod names;
mod pool;

use basalt_classfile::{ClassFile, Member, MethodDescriptor, mutf8};
use rustc_hash::FxHashSet;

use self::names::Spelling;
use crate::Rejection;
use crate::body::{CONSTRUCTOR, dimensions};
use crate::error::{Result, require_format};
use crate::version::{JAVA_1_0, JAVA_7, JAVA_9, JAVA_12, JAVA_25};

const PREVIEW_MINOR: u16 = 0xFFFF;
const MAX_PARAMETER_WORDS: usize = 255;
const INITIALIZER: &[u8] = b"<clinit>";

/// Checks that this VM runs class files of a version (JVMS 4.1).
pub fn check_version(name: &str, major: u16, minor: u16, enable_preview: bool) -> std::result::Result<(), Rejection> {
    let problem = match (major, minor) {
        (..JAVA_1_0, _) => "was compiled with an invalid major version",
        (JAVA_1_0..JAVA_12, _) | (JAVA_12..=JAVA_25, 0) => return Ok(()),
        (JAVA_25, PREVIEW_MINOR) if enable_preview => return Ok(()),
        (JAVA_25, PREVIEW_MINOR) => "uses preview features, which need --enable-preview",
        (JAVA_12..JAVA_25, PREVIEW_MINOR) => "uses the preview features of an earlier release",
        (JAVA_12..=JAVA_25, _) => "was compiled with an invalid non-zero minor version",
        _ => "has been compiled by a more recent version of the Java Runtime",
    };
    let versions = format!("class file version {major}.{minor}; this runtime recognizes versions up to {JAVA_25}.0");
    Err(Rejection::Version(format!("{name} {problem} ({versions})")))
}

/// After this check, every index in the class names an entry of the right kind, and every name and descriptor is legal.
pub fn check_format(class: &ClassFile) -> std::result::Result<(), Rejection> {
    let name = || mutf8::to_str(class.name().unwrap_or(b"<unnamed>"));
    if class.access.is_module() && class.major_version >= JAVA_9 {
        return Err(Rejection::NotAClass(format!("{} is not a class because access_flag ACC_MODULE is set", name())));
    }
    let mut checker = Checker { class, version: class.major_version, spelled: vec![0; class.pool.count().into()] };
    checker.check().map_err(|fault| fault.in_class(&name()))
}

struct Checker<'c, 'a> {
    class: &'c ClassFile<'a>,
    version: u16,
    /// For each `Utf8` entry, a bit for each [`Spelling`] that it has passed, so that none is scanned again.
    spelled: Vec<u8>,
}

impl<'a> Checker<'_, 'a> {
    fn check(&mut self) -> Result<()> {
        let class = self.class;
        self.constants()?;
        flags::check_class(class.access, self.version)?;
        self.supertypes()?;
        let mut declared = FxHashSet::default();
        for field in class.fields() {
            let (name, descriptor) = self.field(field)?;
            require_format!(declared.insert((name, descriptor)), "Duplicate field {}", mutf8::to_str(name));
        }
        for method in class.methods() {
            let (name, descriptor) = self.method(method)?;
            require_format!(declared.insert((name, descriptor)), "Duplicate method {}", mutf8::to_str(name));
        }
        self.class_attributes()
    }

    /// The name in a `Class` entry that must not be an array.
    fn plain_class(&self, index: u16, role: &str) -> Result<&'a [u8]> {
        let name = self.class.pool.class_name(index)?;
        require_format!(dimensions(name) == 0, "The array type {} cannot be {role}", mutf8::to_str(name));
        Ok(name)
    }

    fn supertypes(&self) -> Result<()> {
        const OBJECT: &[u8] = b"java/lang/Object";
        let name = self.plain_class(self.class.this_class, "declared")?;
        if name != OBJECT || self.class.super_class != 0 {
            let superclass = self.plain_class(self.class.super_class, "a superclass")?;
            let is_class = !self.class.access.is_interface();
            require_format!(is_class || superclass == OBJECT, "An interface must have java.lang.Object as superclass");
        }
        let mut seen = FxHashSet::default();
        for index in self.class.interfaces() {
            let interface = self.plain_class(index, "an interface")?;
            require_format!(seen.insert(interface), "Duplicate interface {}", mutf8::to_str(interface));
        }
        Ok(())
    }

    fn field(&mut self, field: Member<'a>) -> Result<(&'a [u8], &'a [u8])> {
        let name = self.spelled(field.name, Spelling::FieldName)?;
        let descriptor = self.spelled(field.descriptor, Spelling::FieldDescriptor)?;
        let is_legal = flags::is_legal_field(field.access, self.class.access, self.version);
        require_format!(is_legal, "Illegal modifiers {:#x} of field {}", field.access.0, mutf8::to_str(name));
        self.field_attributes(field, descriptor)?;
        Ok((name, descriptor))
    }

    fn method(&mut self, mut method: Member<'a>) -> Result<(&'a [u8], &'a [u8])> {
        let (name, descriptor) = self.method_signature(method.name, method.descriptor)?;
        if name == INITIALIZER {
            require_format!(self.version < JAVA_7 || method.access.is_static(), "Method <clinit> is not static");
            method.access.0 = basalt_classfile::access::STATIC; // Its other flags are ignored (JVMS 4.6).
        } else {
            let is_legal = flags::is_legal_method(method.access, name == CONSTRUCTOR, self.class.access, self.version);
            require_format!(is_legal, "Illegal modifiers {:#x} of method {}", method.access.0, mutf8::to_str(name));
        }
        let words = MethodDescriptor::parse(descriptor)?.parameter_words() + usize::from(!method.access.is_static());
        require_format!(words <= MAX_PARAMETER_WORDS, "Too many parameters of method {}", mutf8::to_str(name));
        self.method_attributes(method, words)?;
        Ok((name, descriptor))
    }

    fn method_signature(&mut self, name: u16, descriptor: u16) -> Result<(&'a [u8], &'a [u8])> {
        let name = self.spelled(name, Spelling::MethodName)?;
        let descriptor = self.spelled(descriptor, Spelling::MethodDescriptor)?;
        let suits = match name {
            INITIALIZER if self.version >= JAVA_7 => descriptor == b"()V",
            INITIALIZER | CONSTRUCTOR => descriptor.ends_with(b")V"),
            _ => true,
        };
        require_format!(suits, "Illegal descriptor {} of {}", mutf8::to_str(descriptor), mutf8::to_str(name));
        Ok((name, descriptor))
    }

    /// The text of a `Utf8` entry that must have a spelling.
    fn spelled(&mut self, index: u16, spelling: Spelling) -> Result<&'a [u8]> {
        let text = self.class.pool.utf8(index)?;
        let (passed, bit) = (&mut self.spelled[usize::from(index)], 1 << spelling as u8);
        require_format!(*passed & bit != 0 || spelling.allows(text), "Illegal {spelling} \"{}\"", mutf8::to_str(text));
        *passed |= bit;
        Ok(text)
    }
}
