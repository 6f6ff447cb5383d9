//! The system properties that the VM and the platform supply to `jdk.internal.util.SystemProps`.
//!
//! File names, arguments and the environment are UTF-8 whatever the locale, so that no name is out of reach.

use std::io;
use std::sync::Arc;

use basalt_core::image::JAVA_RELEASE;
use basalt_core::{Error, Local, Natives, Result, Thread, exception};
use basalt_runtime::os::{platform, process, users};

use crate::Settings;
use crate::fields::string_array;

const RAW: &str = "jdk/internal/util/SystemProps$Raw";

/// Linux's default search path for libraries.
const LIBRARY_PATH: &str = "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib";

pub(crate) fn register(natives: &mut Natives, settings: &Arc<Settings>) {
    let settings = settings.clone();
    natives
        .class(RAW)
        .method("vmProperties", move |thread: &mut Thread| vm_properties(thread, &settings))
        .method("platformProperties", platform_properties);
}

/// Keys and values in turn. Of two values for a key, the later one counts.
fn vm_properties(thread: &mut Thread, settings: &Settings) -> Result<Local> {
    let home = settings.java_home.to_string_lossy();
    let user_libraries = platform::environment_variable("LD_LIBRARY_PATH").map(|path| path + ":").unwrap_or_default();
    let chosen = [
        ("java.home", &*home),
        ("java.class.path", ""),
        ("java.library.path", &(user_libraries + LIBRARY_PATH)),
        ("sun.boot.library.path", &format!("{home}/lib")),
        ("java.vm.specification.name", "Java Virtual Machine Specification"),
        ("java.vm.specification.vendor", "Oracle Corporation"),
        ("java.vm.specification.version", &JAVA_RELEASE.to_string()),
        ("java.vm.name", "Basalt"),
        ("java.vm.vendor", "The Basalt project"),
        ("java.vm.version", env!("CARGO_PKG_VERSION")),
        ("java.vm.info", if settings.compiles { "mixed mode" } else { "interpreted mode" }),
        ("jdk.debug", "release"),
        ("java.awt.headless", "true"),
        // Without this, the class library on a 32-bit system opens the image again instead of sharing the mapping.
        ("jdk.image.map.all", "true"),
    ];
    let given = settings.properties.iter().map(|(key, value)| (key.as_str(), value.as_str()));
    string_array(thread, chosen.into_iter().chain(given).flat_map(|(key, value)| [key, value]))
}

/// Each value lies at the index that a constant of the class gives for it.
fn platform_properties(thread: &mut Thread) -> Result<Local> {
    let raw = thread.boot_class(RAW)?;
    let constant = |thread: &Thread, name: &str| raw.offset_of::<i32>(name).map(|field| raw.mirror(thread).get(field));
    let mut values = vec![None; constant(thread, "FIXED_LENGTH")? as usize];
    let unknown = |error| Error::new(exception::ERROR, format!("Could not determine the system properties: {error}"));
    for (name, value) in platform_values().map_err(unknown)? {
        let index = constant(thread, &format!("_{name}_NDX"))?;
        values[index as usize] = value.map(|value| thread.new_string(&value)).transpose()?;
    }
    thread.new_object_array(thread.known().string, &values)
}

fn platform_values() -> io::Result<Vec<(&'static str, Option<String>)>> {
    let (kernel, release) = platform::kernel()?;
    let user = platform::credentials().user;
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
    let name = users::user_name(user).ok().flatten().map(text);
    // A service account's home is often `/`, which is no place to write to.
    let home = users::home_folder(user).ok().flatten().map(text).filter(|home| home.len() > 1);
    let home = home.or_else(|| platform::environment_variable("HOME").ok());
    let always = [
        ("file_separator", "/".into()),
        ("path_separator", ":".into()),
        ("line_separator", "\n".into()),
        ("java_io_tmpdir", "/tmp".into()),
        ("native_encoding", "UTF-8".into()),
        ("sun_jnu_encoding", "UTF-8".into()),
        ("sun_io_unicode_encoding", "UnicodeLittle".into()),
        ("sun_cpu_endian", "little".into()),
        ("sun_arch_data_model", usize::BITS.to_string()),
        ("os_arch", std::env::consts::ARCH.replace("x86_64", "amd64")),
        ("os_name", kernel),
        ("os_version", release),
        ("user_dir", process::current_dir()?.to_string_lossy().into_owned()),
        ("user_name", name.unwrap_or("?".into())),
        ("user_home", home.unwrap_or("?".into())),
    ];
    let (display, format) = (Locale::of_category("LC_MESSAGES"), Locale::of_category("LC_CTYPE"));
    let locales = [
        ("display_language", Some(display.language)),
        ("display_country", display.country),
        ("format_language", Some(format.language)),
        ("format_country", format.country),
    ];
    Ok(always.into_iter().map(|(name, value)| (name, Some(value))).chain(locales).collect())
}

#[derive(Debug, PartialEq)]
struct Locale {
    language: String,
    country: Option<String>,
}

impl Locale {
    fn of_category(category: &str) -> Locale {
        let names = ["LC_ALL", category, "LANG"].into_iter().flat_map(platform::environment_variable);
        Locale::parse(&names.into_iter().find(|name| !name.is_empty()).unwrap_or_default())
    }

    /// POSIX names a locale `language[_territory][.codeset][@modifier]`.
    fn parse(name: &str) -> Locale {
        let name = match name.split(['.', '@']).next() {
            None | Some("" | "C" | "POSIX") => "en",
            Some(name) => name,
        };
        let (language, country) =
            name.split_once('_').map_or((name, None), |(language, country)| (language, Some(country)));
        Locale { language: language.into(), country: country.map(String::from) }
    }
}

#[cfg(test)]
mod tests {
    use super::Locale;

    #[test]
    fn posix_locale_names_give_a_language_and_a_country() {
        assert_eq!(Locale::parse("de_AT.UTF-8@euro"), Locale { language: "de".into(), country: Some("AT".into()) });
        for name in ["", "C", "C.UTF-8", "POSIX", "en"] {
            assert_eq!(Locale::parse(name), Locale { language: "en".into(), country: None });
        }
    }
}
