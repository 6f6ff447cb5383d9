//! What the guest may reach outside the VM. Every native that takes a path, makes a socket, or looks at processes or
//! the environment asks here first; a refusal is `EACCES`, which the JDK reports as it would the system's own.
//!
//! A path is judged by where it leads once `..` and symbolic links are resolved.

use std::io;
use std::path::{Component, Path, PathBuf};

use basalt_runtime::os::file;

/// As many as Linux follows in one path.
const MAX_LINKS: u32 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Reading the attributes, which is also allowed for the folders that lead to a granted path.
    Inspect,
    Read,
    Write,
}

/// Whether an operation acts on a symbolic link at the end of its path, or on what the link leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LastLink {
    Follow,
    Keep,
}

/// The default grants nothing.
#[derive(Clone, Debug, Default)]
pub struct Permissions {
    pub all_files: bool,
    /// Resolved paths, each standing also for everything below it.
    trees: Vec<(PathBuf, Access)>,
    pub network: bool,
    pub processes: bool,
    pub environment: bool,
    pub signals: bool,
    /// Using and closing descriptors that the VM did not open, such as the standard streams.
    pub inherited_descriptors: bool,
}

pub(crate) fn require(is_granted: bool) -> io::Result<()> {
    if is_granted { Ok(()) } else { Err(io::Error::from_raw_os_error(libc::EACCES)) }
}

impl Permissions {
    pub fn grant(&mut self, path: &Path, access: Access) -> io::Result<()> {
        self.trees.push((resolve(path, LastLink::Follow)?, access));
        Ok(())
    }

    pub(crate) fn check(&self, path: &Path, access: Access, last_link: LastLink) -> io::Result<()> {
        if self.all_files {
            return Ok(());
        }
        let allows = |path: PathBuf| {
            self.trees.iter().any(|(tree, granted)| {
                (access <= *granted && path.starts_with(tree)) || (access == Access::Inspect && tree.starts_with(&path))
            })
        };
        require(resolve(path, last_link).is_ok_and(allows))
    }
}

/// An absolute path without links or `..`. Unlike `realpath`, it accepts names that do not exist yet.
fn resolve(path: &Path, last_link: LastLink) -> io::Result<PathBuf> {
    let (mut resolved, mut rest, mut links) = (PathBuf::new(), std::path::absolute(path)?, 0);
    // The kernel follows a last link all the same if `/` or `/.` comes after it.
    let text = path.as_os_str().as_encoded_bytes();
    let keeps_last = last_link == LastLink::Keep && !text.ends_with(b"/") && !text.ends_with(b"/.");
    loop {
        let mut components = rest.components();
        let Some(first) = components.next() else { return Ok(resolved) };
        let mut remainder = components.as_path().to_owned();
        match first {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(first),
        }
        let is_kept = keeps_last && remainder.as_os_str().is_empty();
        if let Some(target) = file::read_link(&resolved).ok().filter(|_| !is_kept) {
            links += 1;
            if links > MAX_LINKS {
                return Err(io::Error::from_raw_os_error(libc::ELOOP));
            }
            resolved.pop();
            remainder = target.join(remainder);
        }
        rest = remainder;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_judged_by_where_they_lead() {
        let folder = std::env::temp_dir().join(format!("basalt-permissions-{}", std::process::id()));
        let (inside, outside) = (folder.join("inside"), folder.join("outside"));
        std::fs::create_dir_all(&inside).and(std::fs::create_dir(&outside)).unwrap();
        file::symlink("../outside", inside.join("out")).unwrap();
        file::symlink("../outside/new", inside.join("dangling")).unwrap();
        file::symlink("cycle", inside.join("cycle")).unwrap();
        let mut permissions = Permissions::default();
        permissions.grant(&inside, Access::Read).unwrap();
        let allows = |path, access, last_link| permissions.check(&inside.join(path), access, last_link).is_ok();

        for path in ["new/file", "../inside/file", "out/../inside/file"] {
            assert!(allows(path, Access::Read, LastLink::Follow), "{path}");
            assert!(!allows(path, Access::Write, LastLink::Follow), "{path}");
        }
        for path in ["..", "../outside", "../inside2", "out", "out/file", "out/../outside", "dangling", "cycle"] {
            assert!(!allows(path, Access::Read, LastLink::Follow), "{path}");
        }
        assert!(allows("out", Access::Read, LastLink::Keep) && !allows("out/", Access::Read, LastLink::Keep));
        assert!(allows("..", Access::Inspect, LastLink::Follow) && !allows("out", Access::Inspect, LastLink::Follow));
        std::fs::remove_dir_all(folder).unwrap();
    }
}
