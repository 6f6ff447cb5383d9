//! UDP and multicast. `DatagramChannelImpl` encodes addresses itself, with the layout that it is told here.

use std::io;
use std::mem::offset_of;
use std::os::fd::RawFd;

use basalt_core::{Error, Local, Natives, Result, Thread};
use basalt_runtime::os::socket;
use libc::{IPPROTO_IP, IPPROTO_IPV6, sockaddr_in, sockaddr_in6};

use super::{NET, plain_socket_exception, socket_exception};
use crate::arguments::{Address, Descriptor};
use crate::channels::{register_transfers, status};
use crate::host::{blocking_io, interruptible};
use crate::objects::Objects;

pub fn register(natives: &mut Natives) {
    for (name, value) in [
        ("AFINET", libc::AF_INET as usize),
        ("AFINET6", libc::AF_INET6 as usize),
        ("sizeofSockAddr4", size_of::<sockaddr_in>()),
        ("sizeofSockAddr6", size_of::<sockaddr_in6>()),
        ("sizeofFamily", size_of::<libc::sa_family_t>()),
        ("offsetFamily", offset_of!(sockaddr_in, sin_family)),
        ("offsetSin4Port", offset_of!(sockaddr_in, sin_port)),
        ("offsetSin4Addr", offset_of!(sockaddr_in, sin_addr)),
        ("offsetSin6Port", offset_of!(sockaddr_in6, sin6_port)),
        ("offsetSin6Addr", offset_of!(sockaddr_in6, sin6_addr)),
        ("offsetSin6ScopeId", offset_of!(sockaddr_in6, sin6_scope_id)),
        ("offsetSin6FlowInfo", offset_of!(sockaddr_in6, sin6_flowinfo)),
    ] {
        natives.class("sun/nio/ch/NativeSocketAddress").method(name, move |_: &mut Thread| Ok(value as i32));
    }
    register_transfers(natives, "sun/nio/ch/DatagramDispatcher", failure, failure);
    natives.class("sun/nio/ch/DatagramDispatcher").method(
        "dup0",
        |thread: &mut Thread, Descriptor(source), Descriptor(target)| {
            blocking_io(thread, |host| host.replace(target, source))
        },
    );
    natives
        .class("sun/nio/ch/DatagramChannelImpl")
        .method("disconnect0", |_: &mut Thread, Descriptor(open), _is_ipv6: bool| {
            socket::disconnect(open).map_err(socket_exception)
        })
        .method("receive0", receive)
        .method("send0", |thread: &mut Thread, Descriptor(open), data: Address, length, to: Address, to_length| {
            status(interruptible(thread, |_| socket::send_to(open, data.bytes(length), to.bytes(to_length))), failure)
        });
    register_multicast(natives);
}

fn register_multicast(natives: &mut Natives) {
    natives
        .class(NET)
        .method("joinOrDrop4", |_: &mut Thread, join: bool, Descriptor(open), group, interface, source: i32| {
            let name = match (join, source) {
                (true, 0) => libc::IP_ADD_MEMBERSHIP,
                (false, 0) => libc::IP_DROP_MEMBERSHIP,
                (true, _) => libc::IP_ADD_SOURCE_MEMBERSHIP,
                (false, _) => libc::IP_DROP_SOURCE_MEMBERSHIP,
            };
            // With a zero source the bytes are an `ip_mreqn` that names no index; else they are an `ip_mreq_source`.
            request(open, IPPROTO_IP, name, [group, interface, source].map(i32::to_be_bytes).as_flattened())
        })
        .method("blockOrUnblock4", |_: &mut Thread, block: bool, Descriptor(open), group, interface, source| {
            let name = if block { libc::IP_BLOCK_SOURCE } else { libc::IP_UNBLOCK_SOURCE };
            request(open, IPPROTO_IP, name, [group, interface, source].map(i32::to_be_bytes).as_flattened())
        })
        .method("joinOrDrop6", join_or_drop_ipv6)
        .method("blockOrUnblock6", |thread: &mut Thread, block: bool, Descriptor(open), group, index, source| {
            let name = if block { libc::MCAST_BLOCK_SOURCE } else { libc::MCAST_UNBLOCK_SOURCE };
            request(open, IPPROTO_IPV6, name, &source_request(thread, group, index, source))
        })
        .method("setInterface4", |_: &mut Thread, Descriptor(open), address: i32| {
            request(open, IPPROTO_IP, libc::IP_MULTICAST_IF, &address.to_be_bytes()).map(drop)
        })
        .method("getInterface4", |_: &mut Thread, Descriptor(open)| {
            socket::option(open, IPPROTO_IP, libc::IP_MULTICAST_IF).map(i32::from_be_bytes).map_err(socket_exception)
        })
        .method("setInterface6", |_: &mut Thread, Descriptor(open), index: i32| {
            request(open, IPPROTO_IPV6, libc::IPV6_MULTICAST_IF, &index.to_ne_bytes()).map(drop)
        })
        .method("getInterface6", |_: &mut Thread, Descriptor(open)| {
            socket::int_option(open, IPPROTO_IPV6, libc::IPV6_MULTICAST_IF).map_err(socket_exception)
        });
}

fn failure(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::ConnectionRefused => Error::without_message("java/net/PortUnreachableException"),
        _ => socket_exception(error),
    }
}

fn receive(
    thread: &mut Thread,
    open: Descriptor,
    data: Address,
    length: i32,
    sender: Address,
    connected: bool,
) -> Result<i32> {
    let sender = sender.bytes(size_of::<sockaddr_in6>() as i32);
    loop {
        match interruptible(thread, |_| socket::receive_from(open.0, data.bytes(length), 0, sender)) {
            // Only a connected socket cares that an earlier datagram found no receiver.
            Err(error) if !connected && error.kind() == io::ErrorKind::ConnectionRefused => {}
            outcome => return status(outcome, failure),
        }
    }
}

fn request(open: RawFd, level: i32, name: i32, value: &[u8]) -> Result<i32> {
    socket::set_option(open, level, name, value).map(|()| 0).map_err(plain_socket_exception)
}

fn join_or_drop_ipv6(
    thread: &mut Thread,
    join: bool,
    Descriptor(open): Descriptor,
    group: Local,
    index: i32,
    source: Option<Local>,
) -> Result<i32> {
    let Some(source) = source else {
        let name = if join { libc::IPV6_ADD_MEMBERSHIP } else { libc::IPV6_DROP_MEMBERSHIP };
        return request(
            open,
            IPPROTO_IPV6,
            name,
            &[&thread.array(group).to_bytes()[..], &index.to_ne_bytes()].concat(),
        );
    };
    let name = if join { libc::MCAST_JOIN_SOURCE_GROUP } else { libc::MCAST_LEAVE_SOURCE_GROUP };
    request(open, IPPROTO_IPV6, name, &source_request(thread, group, index, source))
}

/// The bytes of a `group_source_req`: an interface's index, and two `sockaddr_storage`.
fn source_request(thread: &Thread, group: Local, index: i32, source: Local) -> Vec<u8> {
    let mut bytes = index.to_ne_bytes().to_vec();
    bytes.resize(align_of::<libc::sockaddr_storage>(), 0);
    for address in [group, source] {
        let start = bytes.len();
        bytes.extend((libc::AF_INET6 as libc::sa_family_t).to_ne_bytes());
        bytes.resize(start + offset_of!(sockaddr_in6, sin6_addr), 0);
        bytes.extend(thread.array(address).to_bytes());
        bytes.resize(start + size_of::<libc::sockaddr_storage>(), 0);
    }
    bytes
}
