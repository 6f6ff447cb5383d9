//! The host's access to fields and arrays, and the guest's to the host's memory. Java's access rules do not bind the
//! host, but its types do.

use std::cell::Cell;

use basalt_core::{Array, FieldRef, Local, Reference, Thread, Value};
use basalt_runtime::{Element, Primitive};

use crate::error::{Failure, Outcome};
use crate::method::check_class;
use crate::{ClassName, Env, JavaValue, Object, Result};

/// One of the Rust types that stand for Java's primitive types: see [`JavaValue`].
pub trait JavaPrimitive: Primitive {}

impl<T: Primitive> JavaPrimitive for T {}

/// A field, and the object that holds it: an instance, or a class's mirror.
struct Place(FieldRef, Local);

impl Place {
    fn of_static(thread: &mut Thread, class: impl ClassName, name: &str) -> Outcome<Place> {
        let field = class.find(thread)?.field(name)?;
        if !field.access().is_static() {
            return Err(Failure::mismatch(format!("{field} is not static")));
        }
        thread.initialize(field.class())?;
        Ok(Place(field, thread.mirror_of(field.class())))
    }

    fn of_instance(thread: &Thread, object: &Object, name: &str) -> Outcome<Place> {
        let object = object.local(thread)?;
        match thread.class_of(object).field(name)? {
            field if field.access().is_static() => Err(Failure::mismatch(format!("{field} is static"))),
            field => Ok(Place(field, object)),
        }
    }

    fn check_type<T: JavaValue>(&self) -> Outcome<()> {
        let declared = self.0.field_type();
        if T::fits(Some(declared)) { Ok(()) } else { Err(Failure::mismatch(format!("{} is a {declared}", self.0))) }
    }

    fn read<T: JavaValue>(self, thread: &mut Thread) -> Outcome<T> {
        self.check_type::<T>()?;
        let Place(field, holder) = self;
        // SAFETY: the holder has the field, and nothing collects before the value has a handle.
        let value =
            unsafe { Value::from_bits(thread, Some(field.storage().kind()), field.load(thread.get(holder).address())) };
        T::from_java(thread, value)
    }

    fn write<T: JavaValue>(self, thread: &mut Thread, value: T) -> Outcome<()> {
        self.check_type::<T>()?;
        let (Place(field, holder), value) = (self, value.into_java(thread)?);
        // Compiled code takes these for constants, and the VM keeps its own addresses in the JDK's private fields.
        if field.access().is_final() || (field.class().is_from_image() && !field.access().is_public()) {
            return Err(Failure::mismatch(format!("{field} is final, or internal to the JDK")));
        }
        if let Value::Reference(Some(_)) = value {
            let declared = thread.resolve_type(field.class(), Some(field.field_type()))?;
            check_class(thread, value, declared)?;
        }
        // SAFETY: the holder has the field, and the value is current and was checked against the field's type.
        unsafe { field.store(thread, thread.get(holder).address(), value.to_bits(thread)) };
        Ok(())
    }
}

/// The array, if it holds `T` and has `count` elements from `start` on.
fn array_range<'t, T: Element>(
    thread: &'t Thread,
    array: &Object,
    start: usize,
    count: usize,
) -> Outcome<Array<'t, T>> {
    let array = thread.get(array.local(thread)?).array::<T>();
    let array = array.ok_or_else(|| Failure::mismatch(format!("the object is not an array of {:?}", T::STORAGE)))?;
    if start.saturating_add(count) > array.len() as usize {
        return Err(Failure::mismatch(format!("{count} elements from {start} on exceed the length {}", array.len())));
    }
    Ok(array)
}

impl Env<'_> {
    /// Reads a field that the object's class declares or inherits.
    pub fn field<T: JavaValue>(&mut self, object: &Object, name: &str) -> Result<T> {
        self.enter(|thread| Place::of_instance(thread, object, name)?.read(thread))
    }

    /// Writes a field that is not final.
    pub fn set_field(&mut self, object: &Object, name: &str, value: impl JavaValue) -> Result<()> {
        self.enter(|thread| Place::of_instance(thread, object, name)?.write(thread, value))
    }

    /// Reads a static field, after initializing its class.
    pub fn static_field<T: JavaValue>(&mut self, class: impl ClassName, name: &str) -> Result<T> {
        self.enter(|thread| Place::of_static(thread, class, name)?.read(thread))
    }

    /// Writes a static field that is not final, after initializing its class.
    pub fn set_static_field(&mut self, class: impl ClassName, name: &str, value: impl JavaValue) -> Result<()> {
        self.enter(|thread| Place::of_static(thread, class, name)?.write(thread, value))
    }

    /// Java's `==`.
    pub fn is_same(&mut self, one: &Object, other: &Object) -> Result<bool> {
        self.enter(|thread| Ok(thread.get(one.local(thread)?) == thread.get(other.local(thread)?)))
    }

    /// Java's `instanceof`.
    pub fn is_instance(&mut self, object: &Object, class: impl ClassName) -> Result<bool> {
        self.enter(|thread| Ok(thread.class_of(object.local(thread)?).is_subtype_of(class.find(thread)?)))
    }

    /// How many elements an array has.
    pub fn array_length(&mut self, array: &Object) -> Result<usize> {
        self.enter(|thread| {
            let length = thread.get(array.local(thread)?).array_length();
            length.map(|length| length as usize).ok_or_else(|| Failure::mismatch("the object is not an array"))
        })
    }

    /// Fills `target` with the elements of a primitive array from `start` on.
    pub fn read_array<T: JavaPrimitive>(&mut self, array: &Object, start: usize, target: &mut [T]) -> Result<()> {
        self.enter(|thread| {
            array_range(thread, array, start, target.len()).map(|array| array.read(start as u32, target))
        })
    }

    /// Copies `source` into a primitive array from `start` on.
    pub fn write_array<T: JavaPrimitive>(&mut self, array: &Object, start: usize, source: &[T]) -> Result<()> {
        self.enter(|thread| {
            array_range(thread, array, start, source.len()).map(|array| array.write(start as u32, source))
        })
    }

    /// Makes an array of references to `component`, all null.
    /// For a primitive array, [`convert`](Self::convert) a `Vec`.
    pub fn new_array(&mut self, component: impl ClassName, length: usize) -> Result<Object> {
        self.enter(|thread| {
            let component = component.find(thread)?;
            if component.is_primitive() {
                return Err(Failure::mismatch(format!("{component} is not a reference type")));
            }
            let class = thread.array_class(component)?;
            let array = thread.new_array_of_class(class, length.try_into().unwrap_or(i32::MAX))?;
            Ok(Object::new(thread, array))
        })
    }

    /// Reads from an array of references.
    pub fn element<T: JavaValue>(&mut self, array: &Object, index: usize) -> Result<T> {
        self.enter(|thread| {
            let element = array_range::<Reference>(thread, array, index, 1)?.get_ref(index as u32);
            let value = element.map(|element| thread.local(element)).into();
            T::from_java(thread, value)
        })
    }

    /// Writes to an array of references.
    pub fn set_element(&mut self, array: &Object, index: usize, value: impl JavaValue) -> Result<()> {
        self.enter(|thread| {
            let Value::Reference(element) = value.into_java(thread)? else {
                return Err(Failure::mismatch("the value is not a reference"));
            };
            array_range::<Reference>(thread, array, index, 1)?;
            let array = array.local(thread)?;
            check_class(thread, element.into(), thread.class_of(array).component().expect("it is an array"))?;
            thread.set_element(array, index as u32, element);
            Ok(())
        })
    }

    /// Lends `memory` to the guest as a direct `ByteBuffer`, without copying, while `work` runs.
    ///
    /// Only this thread can use the buffer, and afterwards any use of it throws `IllegalStateException`. The bytes are
    /// cells so that the host can go on using them between calls: see [`Cell::from_mut`].
    pub fn with_buffer<R>(
        &mut self,
        memory: &[Cell<u8>],
        work: impl FnOnce(&mut Env, &Object) -> Result<R>,
    ) -> Result<R> {
        const SESSION: &str = "jdk/internal/foreign/MemorySessionImpl";
        let current: Object = self.static_method("java/lang/Thread", "currentThread")?.call(self, ())?;
        let session: Object = self.static_method(SESSION, "createConfined")?.call(self, (current,))?;
        let loan = Loan { session, env: self };
        let extent = (memory.as_ptr().expose_provenance() as i64, memory.len() as i64, loan.session.clone());
        let wrap = loan.env.static_method("jdk/internal/foreign/SegmentFactories", "makeNativeSegmentUnchecked")?;
        let segment: Object = wrap.call(loan.env, extent)?;
        let buffer =
            loan.env.method("java/lang/foreign/MemorySegment", "asByteBuffer")?.call(loan.env, &segment, ())?;
        work(loan.env, &buffer)
    }
}

/// Takes lent memory back, even if the host panics.
struct Loan<'a, 'vm> {
    env: &'a mut Env<'vm>,
    session: Object,
}

impl Drop for Loan<'_, '_> {
    fn drop(&mut self) {
        let closed = self.env.enter(|thread| {
            let session = self.session.local(thread)?;
            Ok(thread.call_virtual(session, "close", "()V", &[])?)
        });
        // Memory that cannot be taken back is safe only if the guest never runs again.
        if closed.is_err() {
            self.env.inside(|thread| crate::vm::interrupt(thread.vm()));
        }
    }
}
