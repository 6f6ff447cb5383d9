//! The JDK at `JAVA_HOME` as a class hierarchy for the verifier, with no VM behind it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::iter::successors;
use std::path::PathBuf;
use std::process::Command;

use basalt_classfile::{ClassFile, MemberRef};
use basalt_core::image::Image;
use basalt_verifier::{ClassHandle, Hierarchy, Rejection, Unloadable};

pub struct Jdk {
    image: Image,
    /// The internal name of every class in the image.
    pub names: Vec<String>,
}

impl Jdk {
    pub fn open() -> Jdk {
        let home = PathBuf::from(std::env::var_os("JAVA_HOME").expect("JAVA_HOME names a JDK 25; see tools/env"));
        let image = Image::open(&home).unwrap();
        let listing = Command::new(home.join("bin/jimage")).arg("list").arg(image.path()).output().unwrap();
        let listing = String::from_utf8(listing.stdout).unwrap();
        let classes = listing.lines().filter_map(|line| line.trim().strip_suffix(".class"));
        Jdk { names: classes.filter(|&name| name != "module-info").map(String::from).collect(), image }
    }

    pub fn bytes(&self, name: &[u8]) -> Option<Cow<'_, [u8]>> {
        self.image.class(name).unwrap().map(|class| class.bytes)
    }
}

struct Class {
    name: Vec<u8>,
    superclass: Option<ClassHandle>,
    is_interface: bool,
    /// Name, descriptor, and whether the member is protected.
    members: Vec<(Vec<u8>, Vec<u8>, bool)>,
}

/// The JDK's classes that were needed so far, after a first one that stands for the class being verified.
pub struct Library<'a> {
    jdk: &'a Jdk,
    classes: Vec<Option<Class>>,
    handles: HashMap<Vec<u8>, ClassHandle>,
    current: ClassHandle,
}

const FOREIGN: ClassHandle = ClassHandle(0);

impl<'a> Library<'a> {
    pub fn new(jdk: &'a Jdk) -> Self {
        Library { jdk, classes: vec![None], handles: HashMap::new(), current: FOREIGN }
    }

    /// Does what the VM does when it defines and links a class. A class of the JDK takes that class's place.
    pub fn verify(&mut self, class: &ClassFile) -> Result<(), Rejection> {
        basalt_verifier::check_format(class)?;
        self.classes[FOREIGN.0] = Some(self.summarize(class).map_err(|_| Rejection::Unloadable)?);
        self.current = self.load(class.name().unwrap()).unwrap_or(FOREIGN);
        basalt_verifier::verify(class, self)
    }

    fn summarize(&mut self, class: &ClassFile) -> Result<Class, Unloadable> {
        let text = |index| class.pool.utf8(index).unwrap().to_vec();
        let members = class.fields().chain(class.methods());
        Ok(Class {
            name: class.name().unwrap().to_vec(),
            superclass: class.super_name().unwrap().map(|name| self.load(name)).transpose()?,
            is_interface: class.access.is_interface(),
            members: members.map(|each| (text(each.name), text(each.descriptor), each.access.is_protected())).collect(),
        })
    }

    fn class(&self, handle: ClassHandle) -> &Class {
        self.classes[handle.0].as_ref().unwrap()
    }

    fn package(&self, class: ClassHandle) -> &[u8] {
        let name = self.name(class);
        &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
    }
}

impl Hierarchy for Library<'_> {
    fn current(&self) -> ClassHandle {
        self.current
    }

    fn load(&mut self, name: &[u8]) -> Result<ClassHandle, Unloadable> {
        if !self.handles.contains_key(name) {
            let bytes = self.jdk.bytes(name).ok_or(Unloadable)?;
            let class = self.summarize(&ClassFile::parse(&bytes).unwrap())?;
            self.handles.insert(name.to_vec(), ClassHandle(self.classes.len()));
            self.classes.push(Some(class));
        }
        Ok(self.handles[name])
    }

    fn name(&self, class: ClassHandle) -> &[u8] {
        &self.class(class).name
    }

    fn superclass(&self, class: ClassHandle) -> Option<ClassHandle> {
        self.class(class).superclass
    }

    fn is_interface(&self, class: ClassHandle) -> bool {
        self.class(class).is_interface
    }

    fn is_protected_in_other_package(&self, class: ClassHandle, member: &MemberRef) -> bool {
        let declared_in = |owner| {
            let mut members = self.class(owner).members.iter();
            let found = members.find(|(name, descriptor, _)| name == member.name && descriptor == member.descriptor)?;
            Some(found.2 && self.package(owner) != self.package(self.current))
        };
        successors(Some(class), |&class| self.superclass(class)).find_map(declared_in).unwrap_or(false)
    }
}
