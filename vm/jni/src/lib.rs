//! The Java Native Interface, as the JDK's `jni.h` declares it, for a C host that links Basalt statically.
//!
//! JNI is unchecked by design: C code promises that each pointer, reference and id that it passes is valid and of the
//! right type. The parameter types in [`types`] stand for those promises, and only C can make values of them.
#![cfg_attr(target_arch = "hexagon", feature(c_variadic))]

mod abi;
mod arrays;
mod calls;
mod classes;
mod env;
mod fields;
mod invocation;
mod natives;
mod references;
mod strings;
mod symbols;
mod table;
mod types;
