//! How classes are named in messages. Programs match on these, so they follow `java`.

use std::fmt;

use basalt_classfile::mutf8;

use super::Class;
use crate::Vm;
use crate::modules::{Denied, ModuleId};

/// Prints what `Class.getName` gives.
impl fmt::Display for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&mutf8::to_str(&self.binary_name()))
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Class {
    /// What `Class.getName` gives, in modified UTF-8.
    pub fn binary_name(&self) -> Vec<u8> {
        let mut name: Vec<u8> = self.name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        if Class::of(self.id).element().is_hidden
            && let Some(separator) = name.iter_mut().rfind(|byte| **byte == b'+')
        {
            *separator = b'/';
        }
        name
    }

    pub(crate) fn kind_word(&self) -> &'static str {
        match self.access {
            access if access.is_interface() => "interface",
            access if access.is_abstract() => "abstract class",
            _ => "class",
        }
    }

    /// As in `module java.base of loader 'bootstrap'`.
    fn whereabouts(&self) -> String {
        format!("{} of loader {}", self.loader.vm().describe_module(self.module), self.loader)
    }

    /// Says which modules and loaders two classes are in.
    pub fn describe_places(&self, other: &Class) -> String {
        if self.module == other.module {
            format!("{self} and {other} are in {}", self.whereabouts())
        } else {
            format!("{self} is in {}; {other} is in {}", self.whereabouts(), other.whereabouts())
        }
    }
}

impl Vm {
    fn describe_module(&self, module: ModuleId) -> String {
        let name = self.modules.inspect(module, |module| module.name.clone());
        let name = name.or_else(|| (module == ModuleId::JAVA_BASE).then(|| "java.base".into()));
        name.map_or("unnamed module".into(), |name| format!("module {name}"))
    }

    /// Checks that code in `from` may use a public class, and if not says why, to follow the name of the class that tried.
    pub(crate) fn check_exported(&self, from: ModuleId, target: &Class) -> Result<(), String> {
        self.modules.check_access(from, target.module, target.package).map_err(|denied| {
            let (from, to) = (self.describe_module(from), self.describe_module(target.module));
            let reason = match denied {
                Denied::NotRead => format!("{from} does not read {to}"),
                Denied::NotExported => {
                    format!("{to} does not export {} to {from}", mutf8::to_str(target.package).replace('/', "."))
                }
            };
            format!("(in {from}) cannot access class {target} (in {to}) because {reason}")
        })
    }
}
