//! Loading constraints, which make loaders that share a member agree on the classes in its descriptor (JVMS 5.3.4).
//!
//! Their lock is also held whenever a class enters a dictionary.

use std::fmt::Display;

use basalt_classfile::{FieldType, MethodDescriptor, mutf8};
use rustc_hash::FxHashMap;

use super::{Loader, LoaderRef};
use crate::{ClassRef, Error, Result, exception};

/// Loaders that must agree on one name, and the class that one of them has for it.
struct Group {
    loaders: Vec<LoaderRef>,
    class: Option<ClassRef>,
}

#[derive(Default)]
pub(super) struct Constraints(FxHashMap<Box<[u8]>, Vec<Group>>);

impl Constraints {
    /// Checks that `loader` may have this class, and if so binds the loaders that must agree with it.
    pub fn admit(&mut self, loader: LoaderRef, class: ClassRef) -> Result<()> {
        let mut groups = self.0.get_mut(class.name()).into_iter().flatten();
        let Some(group) = groups.find(|group| group.loaders.contains(&loader)) else { return Ok(()) };
        match *group.class.get_or_insert(class) {
            other if other == class => Ok(()),
            other => Err(Error::new(
                exception::LINKAGE,
                format!(
                    "loader constraint violation: loader {loader} wants to load {kind} {class}. \
                     A different {kind} with the same name was previously loaded by {}.",
                    other.loader(),
                    kind = class.kind_word(),
                ),
            )),
        }
    }

    /// False if the two already disagree.
    fn join(&mut self, name: &[u8], pair: [LoaderRef; 2]) -> bool {
        let groups = self.0.entry(name.into()).or_default();
        let [one, other] = pair.map(|loader| {
            groups.iter().position(|group| group.loaders.contains(&loader)).unwrap_or_else(|| {
                groups.push(Group { loaders: vec![loader], class: loader.find(name) });
                groups.len() - 1
            })
        });
        if groups[one].class.zip(groups[other].class).is_some_and(|(one, other)| one != other) {
            return false;
        }
        if one != other {
            let absorbed = groups.swap_remove(one.max(other));
            let group = &mut groups[one.min(other)];
            group.loaders.extend(absorbed.loaders);
            group.class = group.class.or(absorbed.class);
        }
        true
    }

    pub fn forget_unloaded(&mut self) {
        self.0.retain(|_, groups| {
            groups.retain_mut(|group| {
                group.loaders.retain(|loader| !loader.arena.is_unloaded());
                group.class.take_if(|class| class.arena().is_unloaded());
                group.loaders.len() > 1
            });
            !groups.is_empty()
        });
    }
}

impl Loader {
    /// Makes two loaders agree on every class in the descriptor of `member`, a field or a method.
    pub fn impose_constraints(&'static self, other: LoaderRef, descriptor: &[u8], member: &dyn Display) -> Result<()> {
        if self == other {
            return Ok(());
        }
        let method = MethodDescriptor::parse(descriptor).ok();
        let types = method.iter().flat_map(|method| method.parameters().chain(method.result()));
        let element =
            |field_type| std::iter::successors(Some(field_type), |array: &FieldType| array.component()).last();
        let names =
            types.chain(FieldType::parse(descriptor)).filter_map(|field_type| element(field_type)?.class_name());
        // Only the JDK's own loaders can define a class in these packages, and they agree.
        for name in names.filter(|name| !name.starts_with(b"java/")) {
            if !self.vm().loaders.constraints.lock().join(name, [self, other]) {
                let message = format!(
                    "loader constraint violation: when linking '{member}', the class loaders {self} and {other} \
                     have different Class objects for the type {} used in the signature",
                    mutf8::to_str(name)
                );
                return Err(Error::new(exception::LINKAGE, message));
            }
        }
        Ok(())
    }
}
