//! The JDK's `lib/modules` file: a perfect hash table from `/module/path` to a resource.
//!
//! The file is mapped, and an uncompressed resource is borrowed from the mapping. Every offset in it is checked, so
//! a damaged file gives an error. It must not change while it is open, which every JVM assumes.

mod index;
#[cfg(test)]
mod tests;

use index::{Index, Location};
use memmap2::Mmap;
use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

/// The only release whose native methods and private fields the VM knows.
pub const JAVA_RELEASE: u16 = 25;

/// A release's class-file version is this much greater than its number.
const RELEASE_TO_CLASS_VERSION: u16 = 44;

const COMPRESSED_MAGIC: u32 = 0xCAFE_FAFA;
const COMPRESSED_HEADER_BYTES: usize = 29;

/// Deflate cannot expand its input further (RFC 1951), so a header that claims more is damaged.
const MAX_INFLATION: usize = 1032;

#[derive(Debug, thiserror::Error)]
#[error("cannot use the JDK image {}: {fault}", path.display())]
pub struct ImageError {
    pub path: PathBuf,
    pub fault: Fault,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}; set JAVA_HOME to a JDK {JAVA_RELEASE}")]
    Unreadable(io::Error),
    #[error("it is not a little-endian jimage file of version 1.0")]
    NotAnImage,
    #[error("it is truncated or damaged")]
    Damaged,
    #[error("it has no java.base module")]
    NoBaseModule,
    #[error("it is from JDK {0}, and Basalt needs JDK {JAVA_RELEASE}")]
    WrongRelease(u16),
    #[error("it uses the compressor \"{0}\"; give jlink --compress=zip-N, or no --compress")]
    UnsupportedCompression(String),
}

pub struct Image {
    path: PathBuf,
    file: Mmap,
    index: Index,
    withheld: &'static [&'static str],
}

pub struct ImageClass<'a> {
    pub module: &'a [u8],
    pub bytes: Cow<'a, [u8]>,
}

impl Image {
    /// Opens the image of the JDK at `java_home` and checks its release.
    pub fn open(java_home: &Path) -> Result<Image, ImageError> {
        let path = java_home.join("lib").join("modules");
        let (file, index) = map(&path).map_err(|fault| ImageError { path: path.clone(), fault })?;
        let image = Image { path, file, index, withheld: &[] };
        image.check_release().map_err(|fault| image.error(fault))?;
        Ok(image)
    }

    /// Makes the classes of these modules look absent.
    pub fn withhold(&mut self, modules: &'static [&'static str]) {
        self.withheld = modules;
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The whole file, for the class library's own reader.
    pub fn bytes(&self) -> &[u8] {
        &self.file
    }

    /// Finds a class by its internal name, in whichever module holds its package.
    pub fn class(&self, name: &[u8]) -> Result<Option<ImageClass<'_>>, ImageError> {
        let package = &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)];
        let Some(module) = self.module_of(package).map_err(|fault| self.error(fault))? else { return Ok(None) };
        Ok(self.class_in(module, name)?.map(|bytes| ImageClass { module, bytes }))
    }

    /// Finds a class by its internal name in one module.
    pub fn class_in(&self, module: &[u8], name: &[u8]) -> Result<Option<Cow<'_, [u8]>>, ImageError> {
        if self.withheld.iter().any(|withheld| withheld.as_bytes() == module) {
            return Ok(None);
        }
        self.resource(&[b"/", module, b"/", name, b".class"]).map_err(|fault| self.error(fault))
    }

    fn check_release(&self) -> Result<(), Fault> {
        let object = self.resource(&[b"/java.base/java/lang/Object.class"])?.ok_or(Fault::NoBaseModule)?;
        let version = u16::from_be_bytes(index::read(&object, 6)?);
        match version.saturating_sub(RELEASE_TO_CLASS_VERSION) {
            JAVA_RELEASE => Ok(()),
            release => Err(Fault::WrongRelease(release)),
        }
    }

    /// The resource `/packages/a.b` lists a flag and a name for each module with a folder `a/b`. The flag is set
    /// where that folder holds only other folders.
    fn module_of(&self, package: &[u8]) -> Result<Option<&[u8]>, Fault> {
        let dotted: Vec<u8> = package.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        let Some(modules) = self.resource(&[b"/packages/", &dotted])? else { return Ok(None) };
        let Some(entry) = modules.chunks_exact(8).find(|entry| entry[..4] == [0; 4]) else { return Ok(None) };
        self.index.string(&self.file, index::word(entry, 4)?).map(Some)
    }

    /// Takes the resource's name in pieces.
    fn resource(&self, name: &[&[u8]]) -> Result<Option<Cow<'_, [u8]>>, Fault> {
        let Some(Location { stored, is_compressed }) = self.index.find(&self.file, &name.concat())? else {
            return Ok(None);
        };
        Ok(Some(if is_compressed { Cow::Owned(self.decompress(stored)?) } else { Cow::Borrowed(stored) }))
    }

    fn decompress(&self, stored: &[u8]) -> Result<Vec<u8>, Fault> {
        let (header, input) = stored.split_at_checked(COMPRESSED_HEADER_BYTES).ok_or(Fault::Damaged)?;
        if index::word(header, 0)? != COMPRESSED_MAGIC {
            return Err(Fault::Damaged);
        }
        let compressor = self.index.string(&self.file, index::word(header, 20)?)?;
        if compressor != b"zip" {
            return Err(Fault::UnsupportedCompression(String::from_utf8_lossy(compressor).into_owned()));
        }
        let length = usize::try_from(u64::from_le_bytes(index::read(header, 12)?)).map_err(|_| Fault::Damaged)?;
        if length / MAX_INFLATION > input.len() {
            return Err(Fault::Damaged);
        }
        let mut output = vec![0; length];
        let (written, status) = zlib_rs::decompress_slice(&mut output, input, zlib_rs::InflateConfig::default());
        if status != zlib_rs::ReturnCode::Ok || written.len() != length {
            return Err(Fault::Damaged);
        }
        Ok(output)
    }

    fn error(&self, fault: Fault) -> ImageError {
        ImageError { path: self.path.clone(), fault }
    }
}

fn map(path: &Path) -> Result<(Mmap, Index), Fault> {
    let file = File::open(path).map_err(Fault::Unreadable)?;
    // SAFETY: The mapping is only read, and an installed JDK's image is never modified in place.
    let file = unsafe { Mmap::map(&file) }.map_err(Fault::Unreadable)?;
    let index = Index::parse(&file)?;
    Ok((file, index))
}
