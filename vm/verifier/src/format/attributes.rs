//! The predefined attributes (JVMS 4.7). One that is out of place, or newer than its class file, is ignored.
//! The contents of annotations are for reflection to check, and those of stack maps for the verifier.

use basalt_classfile::attribute::*;
use basalt_classfile::{Code, Constant, FieldType, LineNumber, LocalVariable, Member, mutf8};
use basalt_layout::Kind;
use rustc_hash::FxHashSet;

use super::names::Spelling;
use super::{Checker, flags};
use crate::error::{Result, require_format};
use crate::version::JAVA_5;

const CLASS: u8 = 1;
const FIELD: u8 = 2;
const METHOD: u8 = 4;
const IN_CODE: u8 = 8;
const COMPONENT: u8 = 16;
const DECLARATION: u8 = CLASS | FIELD | METHOD | COMPONENT;

const SYNTHETIC: &[u8] = b"Synthetic";
const DEPRECATED: &[u8] = b"Deprecated";

/// An attribute's name, the places where it is recognized, its first version, and whether it may be repeated.
const PREDEFINED: &[(&[u8], u8, u16, bool)] = &[
    (CODE, METHOD, 45, false),
    (LINE_NUMBER_TABLE, IN_CODE, 45, true),
    (LOCAL_VARIABLE_TABLE, IN_CODE, 45, true),
    (LOCAL_VARIABLE_TYPE_TABLE, IN_CODE, 49, true),
    (STACK_MAP_TABLE, IN_CODE, 50, false),
    (CONSTANT_VALUE, FIELD, 45, false),
    (EXCEPTIONS, METHOD, 45, true),
    (SOURCE_FILE, CLASS, 45, false),
    (b"SourceDebugExtension", CLASS, 45, false),
    (INNER_CLASSES, CLASS, 45, false),
    (SYNTHETIC, CLASS | FIELD | METHOD, 45, true),
    (DEPRECATED, CLASS | FIELD | METHOD, 45, true),
    (METHOD_PARAMETERS, METHOD, 45, false),
    (ENCLOSING_METHOD, CLASS, 49, false),
    (SIGNATURE, DECLARATION, 49, false),
    (RUNTIME_VISIBLE_ANNOTATIONS, DECLARATION, 49, false),
    (b"RuntimeInvisibleAnnotations", DECLARATION, 49, false),
    (RUNTIME_VISIBLE_TYPE_ANNOTATIONS, DECLARATION, 49, false),
    (b"RuntimeInvisibleTypeAnnotations", DECLARATION, 49, false),
    (RUNTIME_VISIBLE_PARAMETER_ANNOTATIONS, METHOD, 49, false),
    (b"RuntimeInvisibleParameterAnnotations", METHOD, 49, false),
    (ANNOTATION_DEFAULT, METHOD, 49, false),
    (BOOTSTRAP_METHODS, CLASS, 51, false),
    (NEST_HOST, CLASS, 55, false),
    (NEST_MEMBERS, CLASS, 55, false),
    (RECORD, CLASS, 60, false),
    (PERMITTED_SUBCLASSES, CLASS, 61, false),
];

type Named<'a> = (&'static [u8], Attribute<'a>);

impl<'a> Checker<'_, 'a> {
    /// The attributes that are recognized in a place, after the checks that need no more context than that.
    fn recognized(&self, attributes: Attributes<'a>, place: u8) -> Result<Vec<Named<'a>>> {
        let pool = &self.class.pool;
        let (mut found, mut seen) = (Vec::new(), 0u32);
        for attribute in attributes.iter() {
            let name = pool.utf8(attribute.name)?;
            let applies =
                |&(known, places, since, _): &_| name == known && places & place != 0 && self.version >= since;
            let Some(row) = PREDEFINED.iter().position(applies) else { continue };
            let (name, _, _, repeats) = PREDEFINED[row];
            require_format!(repeats || seen & 1 << row == 0, "Multiple {} attributes", mutf8::to_str(name));
            seen |= 1 << row;
            match name {
                SYNTHETIC | DEPRECATED => {
                    require_format!(attribute.data.is_empty(), "Wrong length of {}", mutf8::to_str(name));
                }
                SIGNATURE | SOURCE_FILE => drop(pool.utf8(attribute.index()?)?),
                NEST_HOST => drop(pool.class_name(attribute.index()?)?),
                EXCEPTIONS | NEST_MEMBERS | PERMITTED_SUBCLASSES => {
                    attribute.indices()?.try_for_each(|class| pool.class_name(class).map(drop))?;
                }
                METHOD_PARAMETERS => _ = attribute.method_parameters()?,
                _ => {}
            }
            found.push((name, attribute));
        }
        Ok(found)
    }

    pub(super) fn field_attributes(&self, field: Member<'a>, descriptor: &[u8]) -> Result<()> {
        for (name, attribute) in self.recognized(field.attributes, FIELD)? {
            if name == CONSTANT_VALUE && field.access.is_static() {
                let suits = match (self.class.pool.get(attribute.index()?)?, FieldType::parse(descriptor)?.kind()) {
                    (Constant::Int(_), Kind::Int) | (Constant::Long(_), Kind::Long) => true,
                    (Constant::Float(_), Kind::Float) | (Constant::Double(_), Kind::Double) => true,
                    (Constant::String { .. }, _) => descriptor == b"Ljava/lang/String;",
                    _ => false,
                };
                require_format!(suits, "ConstantValue does not suit a field of type {}", mutf8::to_str(descriptor));
            }
        }
        Ok(())
    }

    pub(super) fn method_attributes(&mut self, method: Member<'a>, parameter_words: usize) -> Result<()> {
        self.recognized(method.attributes, METHOD)?;
        let name = mutf8::to_str(self.class.pool.utf8(method.name)?);
        let has_body = !method.access.is_abstract() && !method.access.is_native();
        let Some(code) = method.code(&self.class.pool)? else {
            require_format!(!has_body, "Absent Code attribute of method {name}");
            return Ok(());
        };
        require_format!(has_body, "Code attribute of native or abstract method {name}");
        require_format!(parameter_words <= code.max_locals.into(), "Arguments cannot fit into the locals of {name}");
        let length = code.bytes.len() as u32;
        for handler in code.handlers() {
            let is_inside = handler.start < handler.end && handler.end <= length && handler.target < length;
            require_format!(is_inside, "Illegal exception table range of method {name}");
            if handler.catch_type != 0 {
                self.class.pool.class_name(handler.catch_type)?;
            }
        }
        self.debugging_tables(&code)
    }

    fn debugging_tables(&mut self, code: &Code<'a>) -> Result<()> {
        let length = code.bytes.len() as u32;
        let (mut variables, mut generic_variables) = (FxHashSet::default(), FxHashSet::default());
        for (name, attribute) in self.recognized(code.attributes, IN_CODE)? {
            if name == LINE_NUMBER_TABLE {
                let is_inside = attribute.table::<LineNumber>()?.all(|row| row.start < length);
                require_format!(is_inside, "Invalid offset in LineNumberTable");
            } else if name != STACK_MAP_TABLE {
                for row in attribute.table::<LocalVariable>()? {
                    self.spelled(row.name, Spelling::FieldName)?;
                    let (seen, words) = if name == LOCAL_VARIABLE_TABLE {
                        let descriptor = self.spelled(row.descriptor, Spelling::FieldDescriptor)?;
                        (&mut variables, if matches!(descriptor, b"J" | b"D") { 2 } else { 1 })
                    } else {
                        self.class.pool.utf8(row.descriptor)?;
                        (&mut generic_variables, 1)
                    };
                    let table = mutf8::to_str(name);
                    require_format!(row.start < length && row.end <= length, "Invalid range in {table}");
                    require_format!(usize::from(row.slot) + words <= code.max_locals.into(), "Invalid slot in {table}");
                    let is_new = seen.insert((row.start, row.end, row.name, row.slot));
                    require_format!(is_new || self.version < JAVA_5, "Duplicate entry in {table}");
                }
            }
        }
        let all_match = variables.is_empty() || generic_variables.is_subset(&variables);
        require_format!(all_match, "An entry of LocalVariableTypeTable has none in LocalVariableTable");
        Ok(())
    }

    pub(super) fn class_attributes(&mut self) -> Result<()> {
        let pool = &self.class.pool;
        let attributes = self.recognized(self.class.attributes, CLASS)?;
        let has = |wanted| attributes.iter().any(|&(name, _)| name == wanted);
        require_format!(!(has(NEST_HOST) && has(NEST_MEMBERS)), "Both NestHost and NestMembers attributes");
        require_format!(!(has(PERMITTED_SUBCLASSES) && self.class.access.is_final()), "A final class cannot be sealed");
        for &(name, attribute) in &attributes {
            match name {
                INNER_CLASSES => self.inner_classes(attribute)?,
                ENCLOSING_METHOD => {
                    let method = attribute.enclosing_method()?;
                    pool.class_name(method.class)?;
                    if method.name_and_type != 0 {
                        pool.name_and_type(method.name_and_type)?;
                    }
                }
                RECORD => {
                    for component in attribute.record_components()? {
                        self.spelled(component.name, Spelling::FieldName)?;
                        self.spelled(component.descriptor, Spelling::FieldDescriptor)?;
                        self.recognized(component.attributes, COMPONENT)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn inner_classes(&self, attribute: Attribute) -> Result<()> {
        let mut seen = FxHashSet::default();
        for row in attribute.inner_classes()? {
            self.class.pool.class_name(row.inner)?;
            if row.outer != 0 {
                self.plain_class(row.outer, "an outer class")?;
            }
            if row.name != 0 {
                self.class.pool.utf8(row.name)?;
            }
            require_format!(row.inner != row.outer, "A class is both outer and inner class");
            flags::check_class(row.access, self.version)?;
            let is_new = seen.insert((row.inner, row.outer, row.name, row.access));
            require_format!(is_new || self.version < JAVA_5, "Duplicate entry in InnerClasses");
        }
        Ok(())
    }
}
