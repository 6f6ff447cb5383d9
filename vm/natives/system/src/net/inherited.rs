//! `System.inheritedChannel`: a socket that a service manager passed as standard input.

use std::path::Path;

use basalt_core::{Natives, Thread};
use basalt_runtime::os::socket::{self, Domain, Socket};
use basalt_runtime::os::{descriptor, file};

use super::addresses::new_address;
use super::local::path_bytes;
use super::sockets::address_of;
use crate::Host;
use crate::arguments::{Descriptor, Text};
use crate::host::{blocking_io, io_exception};

/// `InheritedChannel`'s value for a type or family that it does not know. Its types and flags are Linux's.
const UNKNOWN: i32 = -1;

pub fn register(natives: &mut Natives) {
    natives
        .class("sun/nio/ch/InheritedChannel")
        .no_op("initIDs")
        .method("dup", |thread: &mut Thread, open: i32| {
            blocking_io(thread, |host| Ok(host.adopt(descriptor::duplicate(open)?)))
        })
        .method("dup2", |thread: &mut Thread, source: i32, target: i32| {
            blocking_io(thread, |host| host.replace(target, source))
        })
        .method("open0", |thread: &mut Thread, Text(path), flags: i32| {
            blocking_io(thread, |host| host.open_at(file::CURRENT_DIRECTORY, Path::new(&path), flags, 0))
        })
        .method("close0", |thread: &mut Thread, open: i32| blocking_io(thread, |host| host.close(open)))
        .method("soType0", |thread: &mut Thread, open: i32| {
            let kind = socket::with(open, Socket::r#type)
                .ok()
                .filter(|_| Host::of(thread).permissions().inherited_descriptors);
            Ok(kind.map_or(UNKNOWN, i32::from))
        })
        .method("addressFamily", |_: &mut Thread, open: i32| {
            let domain = socket::with(open, Socket::local_addr).ok().map(|address| address.domain());
            let position = [Domain::IPV4, Domain::IPV6, Domain::UNIX].iter().position(|&known| Some(known) == domain);
            Ok(position.map_or(UNKNOWN, |position| position as i32 + 1))
        })
        .method("isConnected", |_: &mut Thread, open: i32| Ok(socket::with(open, Socket::peer_addr).is_ok()))
        .method("peerPort0", |_: &mut Thread, open: i32| {
            Ok(i32::from(address_of(Descriptor(open), Socket::peer_addr)?.port()))
        })
        .method("inetPeerAddress0", |thread: &mut Thread, open: i32| {
            new_address(thread, address_of(Descriptor(open), Socket::peer_addr)?, None)
        })
        .method("unixPeerAddress0", |thread: &mut Thread, open: i32| {
            path_bytes(thread, socket::with(open, Socket::peer_addr).map_err(io_exception)?)
        });
}
