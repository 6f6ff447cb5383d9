//! `System.arraycopy`. A copy of references that fails a store check keeps the elements that came before it.

use basalt_core::{Class, ClassRef, Error, Local, Natives, Ref, Reference, Result, Thread, exception};

pub(crate) fn register(natives: &mut Natives) {
    natives.class("java/lang/System").method("arraycopy", arraycopy);
}

fn arraycopy(thread: &mut Thread, source: Local, from: i32, target: Local, to: i32, count: i32) -> Result<()> {
    let (source, target) = (thread.get(source), thread.get(target));
    let (source_class, target_class) = (Class::of(source.class()), Class::of(target.class()));
    let (Some(source_length), Some(target_length)) = (source.array_length(), target.array_length()) else {
        let (role, class) =
            if source_class.is_array() { ("destination", target_class) } else { ("source", source_class) };
        return Err(failure(exception::ARRAY_STORE, format!("{role} type {class} is not an array")));
    };
    if source_class.header().array_tag != target_class.header().array_tag {
        let (source, target) = (element_kind(source_class), element_kind(target_class));
        return Err(failure(exception::ARRAY_STORE, format!("type mismatch: can not copy {source}[] into {target}[]")));
    }
    let fits = |start: i32, length: u32| start.cast_unsigned() + count.cast_unsigned() <= length;
    if (from | to | count) < 0 || !fits(from, source_length) || !fits(to, target_length) {
        return Err(out_of_bounds(source_class, [(from, source_length), (to, target_length)], count));
    }
    let (from, to, count) = (from.cast_unsigned(), to.cast_unsigned(), count.cast_unsigned());
    if source_class == target_class || source_class.is_subtype_of(target_class) {
        source.copy_elements(thread, from, target, to, count);
        return Ok(());
    }
    copy_checked(thread, source, from, target, to, count)
}

/// The arrays are of different classes, and so cannot overlap.
fn copy_checked(thread: &Thread, source: Ref, from: u32, target: Ref, to: u32, count: u32) -> Result<()> {
    let open = |array: Ref<'_>| Class::of(array.class()).component().expect("the caller checked that it is an array");
    let (held, wanted) = (open(source), open(target));
    let references = source.array::<Reference>().zip(target.array::<Reference>());
    let (source, target) = references.expect("arrays of one primitive type are of one class");
    for index in 0..count {
        let element = source.get_ref(from + index);
        if element.is_some_and(|element| !Class::of(element.class()).is_subtype_of(wanted)) {
            let message = match wanted.is_subtype_of(held) {
                true => format!(
                    "element type mismatch: can not cast one of the elements of {held}[] to the type of the \
                     destination array, {wanted}"
                ),
                false => format!("type mismatch: can not copy {held}[] into {wanted}[]"),
            };
            return Err(failure(exception::ARRAY_STORE, message));
        }
        target.set_ref(thread, to + index, element);
    }
    Ok(())
}

#[cold]
fn out_of_bounds(class: ClassRef, [source, target]: [(i32, u32); 2], count: i32) -> Error {
    let end = |(start, _): (i32, u32)| i64::from(start) + i64::from(count);
    let (what, index, length) = match () {
        () if source.0 < 0 => ("source", source.0.into(), source.1),
        () if target.0 < 0 => ("destination", target.0.into(), target.1),
        () if count < 0 => return failure(exception::ARRAY_INDEX, format!("length {count} is negative")),
        () if end(source) > source.1.into() => ("last source", end(source), source.1),
        () => ("last destination", end(target), target.1),
    };
    failure(exception::ARRAY_INDEX, format!("{what} index {index} out of bounds for {}[{length}]", element_kind(class)))
}

fn element_kind(array: ClassRef) -> String {
    array.component().filter(|element| element.is_primitive()).map_or("object array".into(), Class::to_string)
}

#[cold]
fn failure(class: &'static str, message: String) -> Error {
    Error::new(class, format!("arraycopy: {message}"))
}
