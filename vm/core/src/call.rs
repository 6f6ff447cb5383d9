//! Calling Java and making objects from Rust. Names are internal ones, such as `java/lang/String`.

use basalt_layout::Storage;
use smallvec::SmallVec;

use crate::{Class, ClassRef, Error, Local, MethodRef, Result, Thread, Value, exception};

impl Thread {
    /// Runs exactly this method, after initializing its class if it is static. A receiver is the first argument.
    ///
    /// # Panics
    /// If the kinds of the arguments are not those of the descriptor. Their classes are the caller's to check.
    pub fn call(&mut self, method: MethodRef, arguments: &[Value]) -> Result<Value> {
        let kinds = arguments.iter().map(|argument| argument.kind());
        assert!(kinds.eq(method.argument_kinds().map(Some)), "wrong arguments for {method}");
        if method.access().is_static() {
            self.initialize(method.class())?;
        } else if arguments[0].reference().is_none() {
            return Err(Error::null_pointer());
        }
        let mut slots = SmallVec::<[u64; 8]>::new();
        for argument in arguments {
            slots.push(argument.to_bits(self));
            if matches!(argument, Value::Long(_) | Value::Double(_)) {
                slots.push(0);
            }
        }
        // SAFETY: the slots match the descriptor, and nothing has collected since they were read or the result was.
        unsafe {
            let result = self.call_with_slots(method, &slots)?;
            Ok(Value::from_bits(self, method.result_kind(), result))
        }
    }

    /// Runs a static method of a class of the boot loader.
    pub fn call_static(&mut self, class: &str, name: &str, descriptor: &str, arguments: &[Value]) -> Result<Value> {
        let method = self.boot_class(class)?.method(name, descriptor)?;
        self.call(method, arguments)
    }

    /// Runs the method that the receiver's class has or inherits.
    pub fn call_virtual(
        &mut self,
        receiver: Local,
        name: &str,
        descriptor: &str,
        arguments: &[Value],
    ) -> Result<Value> {
        let class = self.class_of(receiver);
        let method = class.select(class.method(name, descriptor)?)?;
        self.call_on(method, receiver, arguments)
    }

    fn call_on(&mut self, method: MethodRef, receiver: Local, arguments: &[Value]) -> Result<Value> {
        let all: SmallVec<[Value; 8]> = [receiver.into()].into_iter().chain(arguments.iter().copied()).collect();
        self.call(method, &all)
    }

    /// Makes an object and runs the constructor with this descriptor.
    pub fn construct(&mut self, class: ClassRef, descriptor: &str, arguments: &[Value]) -> Result<Local> {
        let constructor = class.method("<init>", descriptor)?;
        let object = self.new_object(class)?;
        self.call_on(constructor, object, arguments)?;
        Ok(object)
    }

    /// What the `new` instruction does.
    pub fn new_object(&mut self, class: ClassRef) -> Result<Local> {
        class.check_instantiable()?;
        self.initialize(class)?;
        let object = self.new_instance(class.id())?;
        self.register_finalizer(object)?;
        Ok(object)
    }

    /// Arranges for `finalize` to be called on a new object, if its class has a reason to.
    pub fn register_finalizer(&mut self, object: Local) -> Result<()> {
        if self.class_of(object).has_finalizer() {
            self.call_static("java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V", &[object.into()])?;
        }
        Ok(())
    }

    /// Loads and initializes a class of the boot loader.
    pub fn boot_class(&mut self, name: &str) -> Result<ClassRef> {
        let class = self.resolve_name(self.vm().boot_loader(), name.as_bytes())?;
        self.initialize(class)?;
        Ok(class)
    }

    #[inline]
    pub fn class_of(&self, object: Local) -> ClassRef {
        Class::of(self.get(object).class())
    }

    /// What the instructions that make arrays do, given the class of the array itself.
    pub fn new_array_of_class(&mut self, class: ClassRef, length: i32) -> Result<Local> {
        /// The limit that `java` has, which programs can tell from a full heap by the message.
        const MAX_LENGTH: i32 = i32::MAX - 2;
        match length {
            ..0 => Err(Error::new(exception::NEGATIVE_ARRAY_SIZE, length.to_string())),
            0..=MAX_LENGTH => Ok(self.new_array(class.id(), length as u32)?),
            _ => Err(Error::new(exception::OUT_OF_MEMORY, "Requested array size exceeds VM limit")),
        }
    }

    /// What `multianewarray` does. The class has at least as many dimensions as there are lengths.
    pub fn new_multi_array(&mut self, class: ClassRef, lengths: &[i32]) -> Result<Local> {
        let length = lengths.iter().copied().find(|&length| length < 0).unwrap_or(lengths[0]);
        let array = self.new_array_of_class(class, length)?;
        if let (Some(component), [_, inner @ ..]) = (class.component(), lengths)
            && !inner.is_empty()
        {
            for index in 0..length as u32 {
                self.scope(|thread| {
                    thread.new_multi_array(component, inner).map(|row| thread.set_element(array, index, Some(row)))
                })?;
            }
        }
        Ok(array)
    }

    pub fn new_object_array(&mut self, component: ClassRef, elements: &[Option<Local>]) -> Result<Local> {
        let class = self.array_class(component)?;
        let array = self.new_array(class.id(), elements.len() as u32)?;
        (0..).zip(elements).for_each(|(index, &element)| self.set_element(array, index, element));
        Ok(array)
    }

    pub fn new_primitive_array<T: basalt_runtime::Primitive>(&mut self, elements: &[T]) -> Result<Local> {
        let class = self.known().array(T::STORAGE);
        let array = self.new_array(class.id(), elements.len() as u32)?;
        self.get(array).array().expect("it is an array of `T`").write(0, elements);
        Ok(array)
    }

    pub fn new_byte_array(&mut self, bytes: &[u8]) -> Result<Local> {
        let class = self.known().array(Storage::Byte);
        let array = self.new_array(class.id(), bytes.len() as u32)?;
        self.get(array).array().expect("it is a byte array").write_bytes(0, bytes);
        Ok(array)
    }

    /// Stores into an array of references whose type the element is known to fit.
    pub fn set_element(&self, array: Local, index: u32, element: Option<Local>) {
        let array = self.get(array).array().expect("it is an array of references");
        array.set_ref(self, index, element.map(|element| self.get(element)));
    }
}
