//! Decides whether a class file is safe to run (JVMS 4.8 to 4.10).
//!
//! The VM calls [`check_version`] and [`check_format`] when it defines a class, and [`verify`] when it links one.
//! No input makes them panic, and a budget bounds the time and memory spent on each method. Where the
//! specification leaves the class of an error open, it is HotSpot's.
#![forbid(unsafe_code)]

mod body;
mod budget;
mod error;
mod format;
mod frame;
mod hierarchy;
mod inference;
mod members;
mod rules;
mod stack_map;
mod type_checking;
mod types;
mod version;

use basalt_classfile::{ClassFile, Member, mutf8};

use crate::body::Body;
use crate::error::Fault;
pub use crate::error::Rejection;
pub use crate::format::{check_format, check_version};
pub use crate::hierarchy::{ClassHandle, Hierarchy, Unloadable};
use crate::rules::Rules;
use crate::types::Types;
use crate::version::JAVA_6;

/// Verifies the code of every method of a class that has passed [`check_format`].
pub fn verify(class: &ClassFile, hierarchy: &mut dyn Hierarchy) -> Result<(), Rejection> {
    let mut types = Types::new(class, hierarchy).map_err(|error| Rejection::Format(error.to_string()))?;
    let mut verify_methods =
        |analysis: Analysis| class.methods().try_for_each(|method| verify_method(class, method, &mut types, analysis));
    if class.major_version < JAVA_6 {
        return verify_methods(inference::run);
    }
    // Stack maps are optional in the version that introduced them.
    match verify_methods(type_checking::run) {
        Err(Rejection::Verify(_) | Rejection::Format(_)) if class.major_version == JAVA_6 => {
            verify_methods(inference::run)
        }
        result => result,
    }
}

type Analysis = fn(&mut Rules) -> error::Result<()>;

fn verify_method<'a>(
    class: &ClassFile<'a>,
    method: Member<'a>,
    types: &mut Types<'a, '_>,
    analysis: Analysis,
) -> Result<(), Rejection> {
    let mut bci = 0;
    let mut analyze = || {
        let Some(code) = method.code(&class.pool)? else { return Ok(()) };
        let body = Body::decode(class, code, &mut bci)?;
        let mut rules = Rules::new(class, method, &body, types)?;
        analysis(&mut rules).inspect_err(|_| bci = rules.bci)
    };
    analyze().map_err(|fault: Fault| {
        let text = |index| mutf8::to_str(class.pool.utf8(index).unwrap_or_default());
        let owner = mutf8::to_str(class.name().unwrap_or_default());
        fault.at(&format!("{owner}.{}{}", text(method.name), text(method.descriptor)), bci)
    })
}
