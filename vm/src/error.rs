//! Why a VM could not be built, or a call into it gave no result.

use std::{fmt, io};

use basalt_core::{Thread, exception};

use crate::vm::Ending;
use crate::{Object, OptionError};

/// The result of anything that involves a VM.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a VM could not be built, or a call into it gave no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Java code threw, or a class or member could not be found.
    #[error("{0}")]
    Exception(Exception),
    /// The guest ran out of heap or stack, and did not catch the error. The VM can still be used.
    #[error("{0}")]
    Exhausted(Exception),
    /// The guest called `System.exit` or `Runtime.halt` with this status. The VM runs nothing more.
    #[error("the guest exited with status {0}")]
    Exited(i32),
    /// An [`Interrupter`](crate::Interrupter) stopped the guest. The VM runs nothing more.
    #[error("the guest was interrupted")]
    Interrupted,
    /// A value is not of the type that Java or Rust expects, or belongs to another VM.
    #[error("{0}")]
    Mismatch(String),
    /// An option was refused.
    #[error(transparent)]
    Option(#[from] OptionError),
    /// The JDK is missing or of the wrong release, or the VM failed to start.
    #[error("{0}")]
    Start(String),
    /// The operating system refused something that the VM needs.
    #[error(transparent)]
    System(#[from] io::Error),
}

/// A Java throwable. It prints with its stack trace and causes.
#[derive(Clone, Debug)]
pub struct Exception(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    object: Object,
    class_name: String,
    message: Option<String>,
    trace: String,
}

impl Exception {
    /// The throwable itself.
    pub fn object(&self) -> &Object {
        &self.0.object
    }

    /// The name of its class, such as `java.lang.ArithmeticException`.
    pub fn class_name(&self) -> &str {
        &self.0.class_name
    }

    /// The message that it was made with.
    pub fn message(&self) -> Option<&str> {
        self.0.message.as_deref()
    }
}

impl fmt::Display for Exception {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.0.trace.trim_end())
    }
}

/// A failure while the thread is inside the VM, where a Java exception is still pending.
pub enum Failure {
    Java(basalt_core::Error),
    Host(Error),
}

pub type Outcome<T> = std::result::Result<T, Failure>;

impl From<basalt_core::Error> for Failure {
    fn from(error: basalt_core::Error) -> Failure {
        Failure::Java(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Host(error)
    }
}

impl Failure {
    #[cold]
    pub fn mismatch(message: impl Into<String>) -> Failure {
        Error::Mismatch(message.into()).into()
    }

    #[cold]
    pub fn into_error(self, thread: &mut Thread) -> Error {
        let error = match self {
            Failure::Host(error) => return error,
            Failure::Java(error) => error,
        };
        if let Some(ended) = Ending::of(thread.vm()) {
            return ended;
        }
        let throwable = thread.catch(error);
        let class = thread.class_of(throwable);
        let message = thread.get(throwable).get_ref(thread.known().throwable_message);
        let exception = Exception(Box::new(Details {
            object: Object::new(thread, throwable),
            class_name: class.to_string(),
            message: message.map(|message| thread.read_string(message)),
            trace: thread.describe(thread.throw(throwable)),
        }));
        let is_exhaustion =
            [exception::OUT_OF_MEMORY, exception::STACK_OVERFLOW].map(str::as_bytes).contains(&class.name());
        if is_exhaustion { Error::Exhausted(exception) } else { Error::Exception(exception) }
    }
}
