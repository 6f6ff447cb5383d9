//! Each capability is refused until it is granted.

use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::symlink;
use std::path::Path;

use basalt::{Capability, Result};

use crate::{call, guest, thrown, with_guest};

#[test]
fn files_are_confined_to_what_is_granted() -> Result<()> {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("capabilities");
    if root.exists() {
        std::fs::remove_dir_all(&root)?;
    }
    let path = |name: &str| root.join(name).display().to_string();
    for folder in ["readable", "writable", "secret"] {
        std::fs::create_dir_all(path(folder))?;
        std::fs::write(path(&format!("{folder}/file")), folder)?;
    }
    symlink("../secret", path("writable/door"))?;
    symlink("../secret/new", path("writable/dangling"))?;
    let builder =
        guest().grant(Capability::Read(path("readable").into())).grant(Capability::Write(path("writable").into()));
    with_guest(builder, |_, env| {
        assert_eq!(call::<String>(env, "read", (path("writable/../readable/file"),))?, "readable");
        call::<()>(env, "write", (path("writable/new"),))?;
        for name in ["secret/file", "readable/../secret/file", "writable/door/file"] {
            assert_eq!(thrown(call::<String>(env, "read", (path(name),))), "java.io.FileNotFoundException", "{name}");
        }
        for name in ["readable/file", "writable/../new", "writable/door/new", "writable/dangling"] {
            assert_eq!(
                thrown(call::<()>(env, "write", (path(name),))),
                "java.nio.file.AccessDeniedException",
                "{name}"
            );
        }
        let link = (path("writable/link"), path("secret"));
        assert_eq!(thrown(call::<()>(env, "link", link)), "java.nio.file.AccessDeniedException");
        Ok(())
    })?;
    assert_eq!(std::fs::read_dir(path("secret"))?.count(), 1);
    with_guest(guest().grant(Capability::AllFiles), |_, env| call(env, "write", (path("secret/new"),)))
}

#[test]
fn everything_else_is_refused_by_default_and_works_once_granted() -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let port = i32::from(listener.local_addr()?.port());
    with_guest(guest(), |_, env| {
        assert_eq!(thrown(call::<()>(env, "connect", (port,))), "java.net.SocketException");
        assert_eq!(thrown(call::<i32>(env, "spawn", ())), "java.io.IOException");
        assert!(!call::<bool>(env, "seesEnvironment", ())?);
        assert_eq!(thrown(call::<()>(env, "loadUnsafe", ())), "java.lang.ClassNotFoundException");
        assert_eq!(thrown(call::<()>(env, "reinterpret", ())), "java.lang.IllegalCallerException");
        Ok(())
    })?;
    let granted = [Capability::Network, Capability::Processes, Capability::Environment, Capability::RawMemory];
    with_guest(
        granted.into_iter().fold(guest().stderr(std::io::sink()), |builder, one| builder.grant(one)),
        |_, env| {
            call::<()>(env, "connect", (port,))?;
            assert_eq!(call::<i32>(env, "spawn", ())?, 7);
            assert!(call::<bool>(env, "seesEnvironment", ())?);
            call::<()>(env, "loadUnsafe", ())?;
            call(env, "reinterpret", ())
        },
    )
}
