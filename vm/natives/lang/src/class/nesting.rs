//! `Class`: the classes that it encloses, is enclosed by, shares a nest with or permits as subclasses.

use basalt_classfile::attribute::{ENCLOSING_METHOD, INNER_CLASSES, InnerClass, NEST_MEMBERS, PERMITTED_SUBCLASSES};
use basalt_core::{ClassRef, Error, Local, Natives, Result, Thread, exception};

use crate::fields::class_array;

pub(super) fn register(natives: &mut Natives) {
    natives
        .class("java/lang/Class")
        .method("getDeclaringClass0", declaring_class)
        .method("getDeclaredClasses0", declared_classes)
        .method("getEnclosingMethod0", enclosing_method)
        .method("getSimpleBinaryName0", |thread: &mut Thread, this: ClassRef| {
            let row = own_row(this).filter(|row| row.name != 0);
            row.map(|row| thread.intern_mutf8(this.pool().utf8(row.name)?)).transpose()
        })
        .method("getNestHost0", |thread: &mut Thread, this: ClassRef| thread.nest_host(this))
        .method("getNestMembers0", nest_members)
        .method("getPermittedSubclasses0", |thread: &mut Thread, this: ClassRef| {
            let Some(permitted) = loadable_classes(thread, this, PERMITTED_SUBCLASSES)? else { return Ok(None) };
            class_array(thread, permitted).map(Some)
        });
}

/// No other class can name a hidden one, so it is a member of none.
fn own_row(class: ClassRef) -> Option<InnerClass> {
    class.inner_class_row().filter(|_| !class.is_hidden())
}

fn rows(class: ClassRef) -> impl Iterator<Item = InnerClass> {
    class.attribute(INNER_CLASSES).and_then(|table| table.inner_classes().ok()).into_iter().flatten()
}

fn is_named_by(class: ClassRef, holder: ClassRef, index: u16) -> bool {
    holder.pool().class_name(index) == Ok(class.name())
}

/// Both classes must record the relation (JVMS 4.7.6).
fn check_member(outer: ClassRef, inner: ClassRef) -> Result<ClassRef> {
    if rows(outer).any(|row| is_named_by(outer, outer, row.outer) && is_named_by(inner, outer, row.inner)) {
        return Ok(outer);
    }
    let message = format!("{outer} and {inner} disagree on InnerClasses attribute");
    Err(Error::new(exception::INCOMPATIBLE_CLASS_CHANGE, message))
}

fn declaring_class(thread: &mut Thread, class: ClassRef) -> Result<Option<ClassRef>> {
    let row = own_row(class).filter(|row| row.outer != 0);
    row.map(|row| check_member(thread.resolve_class(class, row.outer)?, class)).transpose()
}

fn declared_classes(thread: &mut Thread, class: ClassRef) -> Result<Local> {
    let members = rows(class).filter(|row| is_named_by(class, class, row.outer));
    let members: Vec<_> = members.map(|row| thread.resolve_class(class, row.inner)).collect::<Result<_>>()?;
    class_array(thread, members)
}

/// The enclosing class, and the name and descriptor of the method if there is one.
fn enclosing_method(thread: &mut Thread, class: ClassRef) -> Result<Option<Local>> {
    let Some(attribute) = class.attribute(ENCLOSING_METHOD) else { return Ok(None) };
    let enclosing = attribute.enclosing_method()?;
    let holder = thread.resolve_class(class, enclosing.class)?;
    let mut parts = [Some(thread.mirror_of(holder)), None, None];
    if enclosing.name_and_type != 0 {
        let (name, descriptor) = class.pool().name_and_type(enclosing.name_and_type)?;
        (parts[1], parts[2]) = (Some(thread.intern_mutf8(name)?), Some(thread.intern_mutf8(descriptor)?));
    }
    thread.new_object_array(thread.known().object, &parts).map(Some)
}

fn nest_members(thread: &mut Thread, class: ClassRef) -> Result<Local> {
    let host = thread.nest_host(class)?;
    let mut members = vec![host];
    for claimed in loadable_classes(thread, host, NEST_MEMBERS)?.unwrap_or_default() {
        if thread.nest_host(claimed)? == host {
            members.push(claimed);
        }
    }
    class_array(thread, members)
}

/// The classes that an attribute lists, less those that cannot be linked to.
fn loadable_classes(thread: &mut Thread, class: ClassRef, attribute: &[u8]) -> Result<Option<Vec<ClassRef>>> {
    let Some(attribute) = class.attribute(attribute) else { return Ok(None) };
    let mut classes = Vec::new();
    for index in attribute.indices()? {
        match thread.resolve_class(class, index) {
            Ok(listed) => classes.extend(listed.file().map(|_| listed)),
            Err(error) => drop(thread.catch_instance_of(error, exception::LINKAGE)?),
        }
    }
    Ok(Some(classes))
}
