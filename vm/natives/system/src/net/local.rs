//! Unix-domain sockets. Their addresses are files, so using one needs permission to write there too.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use basalt_core::{Error, Local, Natives, Result, Thread};
use basalt_runtime::os::socket::{self, Address, Domain, Socket, Type};

use super::sockets::{accept, connect};
use super::{SOCKET_EXCEPTION, create_socket, socket_exception};
use crate::arguments::{Bytes, Descriptor};
use crate::{Access, Host};

pub fn register(natives: &mut Natives) {
    natives
        .class("sun/nio/ch/UnixDomainSockets")
        .method("init", |_: &mut Thread| Ok(true))
        .method("socket0", |thread: &mut Thread| create_socket(thread, Domain::UNIX, Type::STREAM))
        .method("bind0", |thread: &mut Thread, Descriptor(open), path| {
            let address = endpoint(thread, path)?;
            socket::with(open, |socket| socket.bind(&address)).map_err(socket_exception)
        })
        .method("connect0", |thread: &mut Thread, Descriptor(open), path| {
            let address = endpoint(thread, path)?;
            connect(thread, open, &address)
        })
        .method("accept0", |thread: &mut Thread, Descriptor(open), accepted, peer| {
            accept(thread, open, accepted, peer, path_bytes)
        })
        .method("localAddress0", |thread: &mut Thread, Descriptor(open)| {
            path_bytes(thread, socket::with(open, Socket::local_addr).map_err(socket_exception)?)
        });
}

fn endpoint(thread: &Thread, Bytes(path): Bytes) -> Result<Address> {
    let path = Host::of(thread).allow(Path::new(OsStr::from_bytes(&path)), Access::Write).map_err(socket_exception)?;
    Address::unix(path).map_err(|_| Error::new(SOCKET_EXCEPTION, "Unix domain path too long"))
}

/// Empty for a socket without a name.
pub fn path_bytes(thread: &mut Thread, address: Address) -> Result<Local> {
    thread.new_byte_array(address.as_pathname().map_or(&[], |path| path.as_os_str().as_bytes()))
}
