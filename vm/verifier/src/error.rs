//! Why a class is refused. Inside the crate a [`Fault`] has no location; it gains one on the way out.

use basalt_classfile::{Bci, FormatError};

use crate::Unloadable;

/// Each case stands for one subclass of `LinkageError`, and holds its message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    /// `UnsupportedClassVersionError`.
    #[error("{0}")]
    Version(String),
    /// `ClassFormatError`.
    #[error("{0}")]
    Format(String),
    /// `NoClassDefFoundError`, for a module descriptor.
    #[error("{0}")]
    NotAClass(String),
    /// `VerifyError`.
    #[error("{0}")]
    Verify(String),
    /// The [`Hierarchy`](crate::Hierarchy) could not load a class, and knows why.
    #[error("a class that verification needs could not be loaded")]
    Unloadable,
}

pub(crate) type Result<T> = std::result::Result<T, Fault>;

/// Boxed, so that results stay small on the path without errors.
pub(crate) struct Fault(Box<(Rejection, Option<Bci>)>);

impl Fault {
    #[cold]
    pub fn new(rejection: Rejection) -> Self {
        Fault(Box::new((rejection, None)))
    }

    /// Names the method, and `bci` unless the fault has an offset of its own.
    pub fn at(self, method: &str, bci: Bci) -> Rejection {
        let (rejection, own_bci) = *self.0;
        let locate = |why| format!("{why} in {method} at offset {}", own_bci.unwrap_or(bci));
        match rejection {
            Rejection::Format(why) => Rejection::Format(locate(why)),
            Rejection::Verify(why) => Rejection::Verify(locate(why)),
            other => other,
        }
    }

    /// For faults found by format checking, all of which are a `ClassFormatError`.
    pub fn in_class(self, class: &str) -> Rejection {
        Rejection::Format(format!("{} in class file {class}", self.0.0))
    }

    /// For faults in the encoding of an attribute that only the verifier reads.
    pub fn malformed(attribute: &str, error: FormatError) -> Self {
        Fault::new(Rejection::Format(format!("Malformed {attribute} ({error})")))
    }
}

impl From<FormatError> for Fault {
    #[cold]
    fn from(error: FormatError) -> Self {
        match error {
            FormatError::Bytecode { bci, why } => Fault(Box::new((Rejection::Verify(why.into()), Some(bci)))),
            _ => Fault::new(Rejection::Verify(error.to_string())),
        }
    }
}

impl From<Unloadable> for Fault {
    fn from(_: Unloadable) -> Self {
        Fault::new(Rejection::Unloadable)
    }
}

/// A fault that becomes a `VerifyError`.
macro_rules! invalid {
    ($($message:tt)*) => { $crate::error::Fault::new($crate::Rejection::Verify(format!($($message)*))) };
}

/// Returns a `VerifyError` unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::invalid!($($message)*));
        }
    };
}

/// A fault that becomes a `ClassFormatError`.
macro_rules! malformed {
    ($($message:tt)*) => { $crate::error::Fault::new($crate::Rejection::Format(format!($($message)*))) };
}

/// Returns a `ClassFormatError` unless the condition holds.
macro_rules! require_format {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::malformed!($($message)*));
        }
    };
}

pub(crate) use {invalid, malformed, require, require_format};
