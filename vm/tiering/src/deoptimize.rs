//! Turns the compiled frame that an exit returns to into interpreter frames, and runs those to their end.
//!
//! The frame stays on the stack while its removed objects and locks are made real, which keeps its code, and so the
//! classes that it names, alive. Nothing collects between removing it and handing its values to the interpreter.

use basalt_classfile::{Instruction, MethodDescriptor};
use basalt_core::{Class, Continuation, Error, Local, Method, Ref, Result, ResumedFrame, Root, Thread};
use basalt_layout::object::array_bytes;
use basalt_layout::site::{
    JavaFrame, OnException, Reason, Resume, Shape, Site, Trap, Value, VirtualField, VirtualObject,
};
use basalt_layout::{Kind, Storage};
use basalt_runtime::code::CompiledFrame;
use basalt_runtime::{Field, HandleMark, Primitive};

use crate::Driver;
use crate::worker::describe;

/// Why the frame cannot go on.
pub(crate) enum Cause {
    /// A guard failed.
    Trapped,
    /// A method has returned these bits to it, after it was invalidated.
    Returned(u64),
    /// It was invalidated during an exit, which has this result.
    Served(basalt_core::Value),
    /// An exit has failed.
    Failed(Error),
    /// A method has thrown to it, and it is invalidated or has no landing pad.
    Threw(Local),
}

/// A value that has been read out of the frame, in a form that survives collections.
#[derive(Clone, Copy)]
enum Slot {
    Bits(u64),
    Object(Local),
    Virtual(u16),
}

/// Every value that a site mentions, in a fixed order.
fn values(site: &mut Site) -> impl Iterator<Item = &mut Value> {
    let in_frames = site.frames.iter_mut().flat_map(|frame| {
        frame.locals.iter_mut().chain(&mut frame.stack).chain(frame.locks.iter_mut().map(|lock| &mut lock.object))
    });
    in_frames.chain(site.objects.iter_mut().flat_map(|object| &mut object.fields).map(|field| &mut field.value))
}

/// A site with its values read out. Each of them has become a `Constant` whose bits are an index into `slots`.
struct Snapshot {
    site: Site,
    slots: Vec<Slot>,
    /// The site's virtual objects, as far as they have been made.
    objects: Vec<Local>,
}

impl Snapshot {
    fn read(thread: &Thread, frame: CompiledFrame) -> Snapshot {
        let (mut site, mut slots) = (frame.site().decode(), Vec::new());
        let object = |object: Option<Ref>| object.map_or(Slot::Bits(0), |object| Slot::Object(thread.local(object)));
        for value in values(&mut site) {
            slots.push(match std::mem::replace(value, Value::Constant(Kind::Int, slots.len() as u64)) {
                Value::Dead => Slot::Bits(0),
                Value::Constant(_, bits) => Slot::Bits(bits),
                Value::Virtual(index) => Slot::Virtual(index),
                // SAFETY: the code owns the root.
                Value::Object(id) => object(unsafe { Root::from_address(id.0) }.get(thread)),
                // SAFETY: the site lists the location as a reference, so the collector has kept it current.
                Value::At(Kind::Reference, place) => object(unsafe { thread.reference(frame.read(place, 1) as u32) }),
                Value::At(kind, place) => Slot::Bits(frame.read(place, kind.words())),
                Value::Sum(place, addend) => {
                    Slot::Bits((frame.read(place, 1) as u32).wrapping_add_signed(addend).into())
                }
            });
        }
        Snapshot { site, slots, objects: Vec::new() }
    }

    fn slot(&self, value: Value) -> Slot {
        let Value::Constant(_, index) = value else { unreachable!("`read` has replaced every value") };
        match self.slots[index as usize] {
            Slot::Virtual(index) => {
                self.objects.get(usize::from(index)).map_or(Slot::Virtual(index), |&made| Slot::Object(made))
            }
            slot => slot,
        }
    }

    fn object(&self, value: Value) -> Option<Local> {
        if let Slot::Object(object) = self.slot(value) { Some(object) } else { None }
    }

    fn bits(&self, thread: &Thread, value: Value) -> u64 {
        match self.slot(value) {
            Slot::Bits(bits) => bits,
            Slot::Object(object) => thread.get(object).address().into(),
            Slot::Virtual(_) => unreachable!("objects are made before they are used"),
        }
    }

    fn object_bytes(&self) -> u32 {
        let bytes = |object: &VirtualObject| match (object.shape, basalt_runtime::class::element_storage(object.class))
        {
            (Shape::Array { length }, Some(element)) => array_bytes(element, length).expect("a virtual array is short"),
            _ => Class::of(object.class).instance_bytes(),
        };
        self.site.objects.iter().map(bytes).sum()
    }

    /// Makes all the objects first and fills them in afterwards, since they may form cycles.
    fn make_objects(&mut self, thread: &mut Thread) -> Result<()> {
        for object in &self.site.objects[self.objects.len()..] {
            let made = match object.shape {
                Shape::Instance => thread.new_instance(object.class)?,
                Shape::Array { length } => thread.new_array(object.class, length)?,
                Shape::Boxed => {
                    let bits = object.fields.first().map_or(0, |field| self.bits(thread, field.value));
                    let storage = Class::of(object.class).field("value")?.storage();
                    // SAFETY: the value of a wrapper is a primitive.
                    let value = unsafe { basalt_core::Value::from_bits(thread, Some(storage.kind()), bits) };
                    // With the stack full `valueOf` cannot run, and a box of its own is better than losing the frames.
                    let cached = thread.boxed(storage, value).map_err(|error| thread.catch(error)).ok().flatten();
                    cached.map_or_else(|| thread.new_instance(object.class), Ok)?
                }
            };
            self.objects.push(made);
        }
        for (object, &made) in self.site.objects.iter().zip(&self.objects) {
            // SAFETY: the compiler took each field from the object's class, and each value from a store to it.
            object
                .fields
                .iter()
                .for_each(|field| unsafe { store(thread, thread.get(made), field, self.bits(thread, field.value)) });
        }
        Ok(())
    }

    /// The objects of the locks that are `elided`, or of the others.
    fn locks(&self, elided: bool) -> impl Iterator<Item = Local> {
        let locks = self.site.frames.iter().flat_map(|frame| &frame.locks);
        locks.filter(move |lock| lock.elided == elided).filter_map(|lock| self.object(lock.object))
    }

    fn resumed(&self, thread: &Thread, frame: &JavaFrame) -> ResumedFrame {
        let all = |values: &[Value]| values.iter().map(|&value| self.bits(thread, value)).collect();
        let locks = frame.locks.iter().map(|lock| self.bits(thread, lock.object) as u32).collect();
        ResumedFrame {
            method: Method::of(frame.method),
            bci: frame.bci,
            locals: all(&frame.locals),
            stack: all(&frame.stack),
            locks,
        }
    }

    fn innermost(&self) -> &JavaFrame {
        self.site.frames.last().expect("a site that can be deoptimized has a state")
    }
}

/// # Safety
/// The object has the field, and a reference is current.
unsafe fn store(thread: &Thread, object: Ref, field: &VirtualField, bits: u64) {
    // SAFETY: as the caller promises; only the width of a primitive matters.
    unsafe {
        match field.storage {
            Storage::Boolean | Storage::Byte => object.set(Field::at(field.offset), i8::from_bits(bits)),
            Storage::Char | Storage::Short => object.set(Field::at(field.offset), i16::from_bits(bits)),
            Storage::Int | Storage::Float => object.set(Field::at(field.offset), i32::from_bits(bits)),
            Storage::Long | Storage::Double => object.set(Field::at(field.offset), i64::from_bits(bits)),
            Storage::Reference => object.set_ref(thread, Field::at(field.offset), thread.reference(bits as u32)),
        }
    }
}

/// The kind that the call in a frame returns.
fn result_kind(frame: &JavaFrame) -> Option<Kind> {
    let method = Method::of(frame.method);
    let (Instruction::Invoke(_, index), _) = method.code()?.decode(frame.bci.into()).ok()? else { return None };
    Some(MethodDescriptor::parse(method.class().pool().descriptor(index).ok()?).ok()?.result()?.kind())
}

impl Driver {
    fn note_deoptimization(&self, thread: &Thread, code: u32, site: &Site, cause: &Cause) {
        let innermost = site.frames.last().expect("a site that can be deoptimized has a state");
        let trap = match cause {
            Cause::Trapped => site.trap,
            Cause::Threw(_) if site.on_exception == OnException::Deoptimize => {
                site.frames.iter().for_each(|frame| Method::of(frame.method).record_throw(frame.bci));
                Some(Trap { reason: Reason::Exception, method: innermost.method, bci: innermost.bci })
            }
            _ => None,
        };
        let mut state = self.state.lock();
        state.statistics.deoptimizations += 1;
        let (why, method, bci) = match (trap, cause) {
            (Some(trap), _) => (trap.reason.name(), trap.method, trap.bci),
            (None, Cause::Failed(_)) => ("error", innermost.method, innermost.bci),
            (None, _) => ("invalidated", innermost.method, innermost.bci),
        };
        let name = describe(state.installed[&code].request);
        self.log(format_args!("deoptimized {name}: {why} in '{}' at {bci}", Method::of(method)));
        if let Some(trap) = trap {
            site.frames.iter().for_each(|frame| Method::of(frame.method).start_profiling());
            state.speculation_failed(thread.vm(), code, trap);
        }
    }
}

/// Gives what the frame's caller gets. The exit's handles are released, since the frames may run for any time.
#[cold]
pub(crate) fn deoptimize(thread: &mut Thread, exit_handles: HandleMark, cause: Cause) -> Result<u64> {
    let frame = thread.exiting_frame().expect("only a method is deoptimized");
    let mut snapshot = Snapshot::read(thread, frame);
    Driver::of(thread.vm()).note_deoptimization(thread, frame.code.start, &snapshot.site, &cause);
    let outcome = match cause {
        Cause::Returned(bits) if snapshot.site.resume == Resume::After => {
            // SAFETY: the result is of that kind, and nothing has collected since it was returned.
            Ok(unsafe { basalt_core::Value::from_bits(thread, result_kind(snapshot.innermost()), bits) })
        }
        Cause::Trapped | Cause::Returned(_) => Ok(basalt_core::Value::Void),
        Cause::Served(result) => Ok(result),
        Cause::Failed(error) => Err(thread.catch(error)),
        Cause::Threw(throwable) => Err(throwable),
    };

    let made = snapshot.make_objects(thread).or_else(|_| {
        thread.refill_from_reserve(snapshot.object_bytes())?;
        snapshot.make_objects(thread)
    });
    let made = made.map_err(|error| thread.catch(error));
    match made {
        Ok(()) => snapshot.locks(true).for_each(|object| thread.lock(object)),
        Err(_) => snapshot
            .locks(false)
            .for_each(|object| thread.unlock(thread.get(object)).expect("the frame holds the lock")),
    }
    thread.pop_frame(thread.exiting_frame().expect("the frame is still there"));
    // Without their objects the frames cannot run even a handler, so the error goes to their caller.
    made.map_err(|failure| thread.throw(failure))?;

    let continuation = match (outcome, snapshot.site.resume) {
        (Err(throwable), _) => Continuation::Throw(thread.throw(throwable)),
        (Ok(_), Resume::At) => Continuation::At,
        (Ok(result), Resume::After) => Continuation::After(result.to_bits(thread)),
        (Ok(_), Resume::Rethrow) => {
            let throwable = snapshot.object(snapshot.innermost().stack[0]);
            Continuation::Throw(throwable.map_or_else(Error::null_pointer, |throwable| thread.throw(throwable)))
        }
    };
    let frames: Vec<_> = snapshot.site.frames.iter().map(|frame| snapshot.resumed(thread, frame)).collect();
    drop(snapshot);
    thread.release_handles(exit_handles);
    // SAFETY: the compiler recorded the frames as the bytecode has them, and their references have just been read.
    unsafe { thread.resume(&frames, continuation) }
}
