//! Reads the installed JDK's image, and one-resource images that are built here and then damaged.

use super::*;
use std::fs;

const OBJECT_25: &[u8] = b"\xCA\xFE\xBA\xBE\0\0\0\x45";

/// An image with one bucket, which holds `java/lang/Object`.
fn small_image(class: &[u8], compressor: Option<&str>) -> Vec<u8> {
    let strings = [b"\0java.base\0java/lang\0Object\0class\0", compressor.unwrap_or("").as_bytes(), b"\0"].concat();
    let mut stored = class.to_vec();
    if compressor.is_some() {
        let mut buffer = [0; 64];
        let (packed, _) = zlib_rs::compress_slice(&mut buffer, class, zlib_rs::DeflateConfig::default());
        let header = [COMPRESSED_MAGIC, packed.len() as u32, 0, class.len() as u32, 0, 34, u32::MAX];
        stored = [header.map(u32::to_le_bytes).as_flattened(), &[1], packed].concat();
    }
    let compressed = compressor.map_or(0, |_| stored.len() as u8);
    let location = [1 << 3, 1, 2 << 3, 11, 3 << 3, 21, 4 << 3, 28, 6 << 3, compressed, 7 << 3, class.len() as u8, 0];
    let tables = [0xCAFE_DADA, 1 << 16, 0, 1, 1, location.len() as u32, strings.len() as u32, u32::MAX, 0];
    [tables.map(u32::to_le_bytes).as_flattened(), &location, &strings, &stored].concat()
}

fn open_bytes(bytes: &[u8]) -> Result<Image, ImageError> {
    let name = format!("basalt-image-{}-{:?}", std::process::id(), std::thread::current().id());
    let home = std::env::temp_dir().join(name);
    fs::create_dir_all(home.join("lib")).unwrap();
    fs::write(home.join("lib/modules"), bytes).unwrap();
    let image = Image::open(&home);
    fs::remove_dir_all(home).unwrap();
    image
}

fn fault_of(bytes: &[u8]) -> Fault {
    open_bytes(bytes).err().expect("the image should be refused").fault
}

#[test]
fn finds_classes_of_the_installed_jdk_in_their_modules() {
    let image = Image::open(Path::new(&std::env::var_os("JAVA_HOME").expect("JAVA_HOME"))).unwrap();
    let string = image.class(b"java/lang/String").unwrap().unwrap();
    assert_eq!((string.module, &string.bytes[..8]), (&b"java.base"[..], OBJECT_25));
    assert_eq!(image.class(b"java/sql/Date").unwrap().unwrap().module, b"java.sql");
    for absent in ["java/lang/Strin", "java/Object", "no/such/Package", "Main", "", "java.lang/String"] {
        assert!(image.class(absent.as_bytes()).unwrap().is_none(), "{absent}");
    }
}

#[test]
fn inflates_compressed_resources() {
    let image = open_bytes(&small_image(OBJECT_25, Some("zip"))).unwrap();
    assert_eq!(image.class_in(b"java.base", b"java/lang/Object").unwrap().unwrap(), OBJECT_25);
}

#[test]
fn names_what_is_wrong_with_an_image() {
    let missing = Image::open(Path::new("no such folder")).err().unwrap().to_string();
    assert!(missing.contains("no such folder") && missing.contains("JAVA_HOME"), "{missing}");
    assert!(matches!(fault_of(b"PK\x03\x04, a zip file"), Fault::NotAnImage));
    assert!(matches!(fault_of(&small_image(b"\xCA\xFE\xBA\xBE\0\0\0\x41", None)), Fault::WrongRelease(21)));
    assert!(matches!(fault_of(&small_image(OBJECT_25, Some("compact-cp"))), Fault::UnsupportedCompression(_)));
}

#[test]
fn damage_anywhere_is_refused_or_harmless() {
    let whole = small_image(OBJECT_25, Some("zip"));
    for position in 0..whole.len() {
        assert!(matches!(fault_of(&whole[..position]), Fault::NotAnImage | Fault::Damaged), "cut at {position}");
        let mut damaged = whole.clone();
        damaged[position] ^= 0xFF;
        if let Ok(image) = open_bytes(&damaged) {
            assert_eq!(image.class_in(b"java.base", b"java/lang/Object").unwrap().unwrap(), OBJECT_25);
        }
    }
}
