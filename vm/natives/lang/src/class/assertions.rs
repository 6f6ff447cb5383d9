//! Which classes check their assertions, by the rules of `java -ea`: a class's own entry wins, then that of its
//! nearest package, then the default.

use std::sync::Arc;

use basalt_core::{ClassRef, Local, Natives, Result, Thread};

use crate::Settings;
use crate::fields::{Fields, string_array};

const PACKAGE_SUFFIX: &str = "...";

pub(super) fn register(natives: &mut Natives, settings: &Arc<Settings>) {
    let (for_classes, for_loaders) = (settings.clone(), settings.clone());
    natives.class("java/lang/Class").method("desiredAssertionStatus0", move |_: &mut Thread, class: ClassRef| {
        let default = if class.is_boot() { for_classes.system_assertions } else { default(&for_classes) };
        Ok(class.file().is_some() && explicit_status(&for_classes.assertions, &class.to_string()).unwrap_or(default))
    });
    natives
        .class("java/lang/ClassLoader")
        .method("retrieveDirectives", move |thread: &mut Thread| directives(thread, &for_loaders));
}

fn last_entry(entries: &[(String, bool)], wanted: &str) -> Option<bool> {
    entries.iter().rfind(|(name, _)| name == wanted).map(|&(_, is_enabled)| is_enabled)
}

fn default(settings: &Settings) -> bool {
    last_entry(&settings.assertions, "").unwrap_or(false)
}

fn explicit_status(entries: &[(String, bool)], class: &str) -> Option<bool> {
    let unnamed_package = (!class.contains('.')).then_some("");
    let mut packages = class.rmatch_indices('.').map(|(dot, _)| &class[..dot]).chain(unnamed_package);
    last_entry(entries, class)
        .or_else(|| packages.find_map(|package| last_entry(entries, &format!("{package}{PACKAGE_SUFFIX}"))))
}

fn directives(thread: &mut Thread, settings: &Settings) -> Result<Local> {
    let class = thread.boot_class("java/lang/AssertionStatusDirectives")?;
    let directives = thread.new_object(class)?;
    let named = settings.assertions.iter().filter(|(name, _)| !name.is_empty());
    let (packages, classes): (Vec<_>, Vec<_>) = named.partition(|(name, _)| name.ends_with(PACKAGE_SUFFIX));
    for (entries, names_field, flags_field) in
        [(classes, "classes", "classEnabled"), (packages, "packages", "packageEnabled")]
    {
        let names = string_array(thread, entries.iter().map(|(name, _)| name.trim_end_matches(PACKAGE_SUFFIX)))?;
        let flags = thread.new_primitive_array(&entries.iter().map(|entry| entry.1).collect::<Vec<_>>())?;
        thread.write_object(directives, names_field, names)?;
        thread.write_object(directives, flags_field, flags)?;
    }
    thread.write(directives, "deflt", default(settings))?;
    Ok(directives)
}

#[cfg(test)]
mod tests {
    use super::explicit_status;

    #[test]
    fn the_most_specific_entry_wins() {
        let entries = [("a.b.C", true), ("a...", false), ("a.b...", false), ("a...", true), ("...", false)];
        let entries = entries.map(|(name, is_enabled)| (name.to_owned(), is_enabled));
        let statuses = ["a.b.C", "a.b.c.D", "a.bc.D", "Main", "z.Main"].map(|class| explicit_status(&entries, class));
        assert_eq!(statuses, [Some(true), Some(false), Some(true), Some(false), None]);
    }
}
