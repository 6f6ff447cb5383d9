//! Legal combinations of access flags (JVMS 4.1, 4.5 and 4.6). A flag means nothing before the version that added it.

use basalt_classfile::AccessFlags;
use basalt_classfile::access::*;

use crate::error::{Result, require_format};
use crate::version::{JAVA_5, JAVA_6, JAVA_8, JAVA_17};

const VISIBILITY: u16 = PUBLIC | PRIVATE | PROTECTED;

fn only_if(condition: bool, flags: u16) -> u16 {
    if condition { flags } else { 0 }
}

fn has(access: AccessFlags, required: u16, forbidden: u16) -> bool {
    access.0 & (required | forbidden) == required
}

fn has_one_visibility_at_most(access: AccessFlags) -> bool {
    (access.0 & VISIBILITY).count_ones() <= 1
}

pub(super) fn check_class(access: AccessFlags, version: u16) -> Result<()> {
    let is_legal = if access.is_interface() {
        // Early compilers left the abstract flag off interfaces.
        has(access, only_if(version >= JAVA_6, ABSTRACT), FINAL | only_if(version >= JAVA_5, SUPER | ENUM))
    } else {
        has(access, 0, only_if(access.is_abstract(), FINAL) | only_if(version >= JAVA_5, ANNOTATION))
    };
    require_format!(is_legal, "Illegal class modifiers {:#x}", access.0);
    Ok(())
}

pub(super) fn is_legal_field(access: AccessFlags, class: AccessFlags, version: u16) -> bool {
    has_one_visibility_at_most(access)
        && if class.is_interface() {
            has(access, PUBLIC | STATIC | FINAL, VOLATILE | TRANSIENT | only_if(version >= JAVA_5, ENUM))
        } else {
            !(access.is_final() && access.is_volatile())
        }
}

pub(super) fn is_legal_method(access: AccessFlags, is_constructor: bool, class: AccessFlags, version: u16) -> bool {
    let modern = only_if(version >= JAVA_5, SYNCHRONIZED | only_if(version < JAVA_17, STRICT));
    let needs_code = only_if(access.is_abstract(), FINAL | NATIVE | PRIVATE | STATIC | modern);
    let suits_role = match (class.is_interface(), is_constructor) {
        (true, true) => false,
        (true, false) if version >= JAVA_8 => {
            access.0 & VISIBILITY != 0 && has(access, 0, PROTECTED | FINAL | SYNCHRONIZED | NATIVE)
        }
        (true, false) => has(access, PUBLIC | ABSTRACT, 0),
        (false, true) => {
            has(access, 0, STATIC | FINAL | SYNCHRONIZED | NATIVE | ABSTRACT | only_if(version >= JAVA_5, BRIDGE))
        }
        (false, false) => true,
    };
    suits_role && has_one_visibility_at_most(access) && has(access, 0, needs_code)
}
