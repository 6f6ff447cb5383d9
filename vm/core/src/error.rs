//! A Java exception on its way through Rust.
//!
//! Making an error needs no thread and cannot collect. The throwable itself is made only once Java code, or
//! [`Thread::catch`](crate::Thread::catch), wants it.

use basalt_classfile::FormatError;
use basalt_layout::ClassId;
use basalt_layout::foreign::ImplicitException;
use basalt_runtime::{NotOwner, OutOfMemory};

use crate::{Class, exception};

pub type Result<T> = std::result::Result<T, Error>;

/// Either describes a throwable, or stands for the one that is pending in the thread. A pending one is lost if the
/// thread throws again, so catch it before running any Java code.
#[derive(Debug)]
#[must_use]
pub struct Error(pub(crate) Option<Box<Unmade>>);

#[derive(Debug)]
pub(crate) struct Unmade {
    pub class: &'static str,
    pub message: Option<String>,
}

impl Error {
    /// Stands for the throwable that is pending in the thread.
    pub const PENDING: Error = Error(None);

    /// `class` is the internal name of a class of the boot loader with a constructor that takes the message.
    #[cold]
    pub fn new(class: &'static str, message: impl Into<String>) -> Error {
        Error(Some(Box::new(Unmade { class, message: Some(message.into()) })))
    }

    #[cold]
    pub fn without_message(class: &'static str) -> Error {
        Error(Some(Box::new(Unmade { class, message: None })))
    }

    /// Whether there is no throwable yet, so that dropping the error is as good as catching it.
    pub fn is_unmade(&self) -> bool {
        self.0.is_some()
    }

    pub fn null_pointer() -> Error {
        Error::without_message(exception::NULL_POINTER)
    }

    pub fn stack_overflow() -> Error {
        Error::without_message(exception::STACK_OVERFLOW)
    }

    /// What unwinds a thread once the VM has been halted.
    pub(crate) fn halted() -> Error {
        Error::new(exception::INTERNAL, "the VM has been halted")
    }

    /// What a bytecode raises by itself, from the details that [`ImplicitException`] describes.
    #[cold]
    pub fn implicit(kind: ImplicitException, first: u32, second: u32) -> Error {
        let class = |id| Class::of(ClassId(id));
        match kind {
            ImplicitException::NullPointer => Error::null_pointer(),
            ImplicitException::ArrayIndex => {
                Error::new(exception::ARRAY_INDEX, format!("Index {} out of bounds for length {second}", first as i32))
            }
            ImplicitException::DivisionByZero => Error::new(exception::ARITHMETIC, "/ by zero"),
            ImplicitException::ClassCast => {
                let (actual, wanted) = (class(first), class(second));
                let places = actual.describe_places(wanted);
                Error::new(exception::CLASS_CAST, format!("class {actual} cannot be cast to class {wanted} ({places})"))
            }
            ImplicitException::ArrayStore => Error::new(exception::ARRAY_STORE, class(first).to_string()),
            ImplicitException::NegativeArraySize => {
                Error::new(exception::NEGATIVE_ARRAY_SIZE, (first as i32).to_string())
            }
        }
    }
}

impl From<OutOfMemory> for Error {
    fn from(_: OutOfMemory) -> Error {
        Error::new(exception::OUT_OF_MEMORY, "Java heap space")
    }
}

impl From<NotOwner> for Error {
    fn from(_: NotOwner) -> Error {
        Error::new(exception::ILLEGAL_MONITOR_STATE, "current thread is not owner")
    }
}

impl From<FormatError> for Error {
    fn from(error: FormatError) -> Error {
        Error::new(exception::CLASS_FORMAT, error.to_string())
    }
}

impl From<crate::image::ImageError> for Error {
    fn from(error: crate::image::ImageError) -> Error {
        Error::new(exception::INTERNAL, error.to_string())
    }
}
