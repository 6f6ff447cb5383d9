//! Finds a JDK when the host names none.

use std::env;
use std::path::{Path, PathBuf};

use basalt_core::image::Image;

use crate::{Error, Result};

const SYSTEM_JDKS: &str = "/usr/lib/jvm";

/// Opens the class library in `home`. Without one it takes the first JDK 25 among: the folder above the running
/// program's own (as in a bundle), `JAVA_HOME`, the JDK of the `java` on `PATH`, and those of the system.
pub fn open(home: Option<&Path>) -> Result<(PathBuf, Image)> {
    let open =
        |home: &Path| Ok((std::path::absolute(home)?, Image::open(home).map_err(|why| Error::Start(why.to_string()))?));
    if let Some(home) = home {
        return open(home);
    }
    let home_of = |program: PathBuf| Some(program.canonicalize().ok()?.parent()?.parent()?.to_owned());
    let named = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    let search_path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&search_path).filter_map(|folder| home_of(folder.join("java")));
    let installed = Path::new(SYSTEM_JDKS).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let bundled = env::current_exe().ok().and_then(home_of);
    let mut candidates = bundled.into_iter().chain(named.clone()).chain(on_path).chain(installed);
    candidates.find_map(|home| open(&home).ok()).ok_or_else(|| match named.map(|home| open(&home)) {
        Some(Err(why)) => Error::Start(format!("JAVA_HOME does not name a JDK 25: {why}")),
        _ => Error::Start("no JDK 25 was found: set JAVA_HOME, or pass --java-home=FOLDER".to_owned()),
    })
}
