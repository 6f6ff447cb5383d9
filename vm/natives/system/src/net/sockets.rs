//! Internet sockets: making, connecting, accepting, waiting and transferring.

use std::io;
use std::net::{Ipv6Addr, Shutdown, SocketAddr};
use std::os::fd::{IntoRawFd, RawFd};

use basalt_core::{Error, Local, Natives, Result, Thread};
use basalt_runtime::os::socket::{self, Address, Domain, Socket, Type};
use basalt_runtime::os::{descriptor, events};

use super::addresses::{new_address, new_socket_address, read_address};
use super::{NET, create_socket, has_ipv6, plain_socket_exception, socket_exception};
use crate::arguments::Descriptor;
use crate::channels::{INTERRUPTED, UNAVAILABLE, register_transfers, status};
use crate::host::{blocking, interruptible, io_exception};
use crate::objects::Objects;

pub fn register(natives: &mut Natives) {
    register_transfers(natives, "sun/nio/ch/SocketDispatcher", read_failure, io_exception);
    let net = natives.class(NET);
    for (name, answer) in [
        ("isReusePortAvailable0", true),
        ("shouldShutdownWriteBeforeClose0", false),
        ("shouldSetBothIPv4AndIPv6Options0", true),
        ("canIPv6SocketJoinIPv4Group0", true),
        ("canJoin6WithIPv4Group0", false),
        ("canUseIPv6OptionsWithIPv4LocalAddress0", true),
    ] {
        net.method(name, move |_: &mut Thread| Ok(answer));
    }
    for (name, event) in [
        ("pollinValue", libc::POLLIN),
        ("polloutValue", libc::POLLOUT),
        ("pollerrValue", libc::POLLERR),
        ("pollhupValue", libc::POLLHUP),
        ("pollnvalValue", libc::POLLNVAL),
        ("pollconnValue", libc::POLLOUT),
    ] {
        net.method(name, move |_: &mut Thread| Ok(event));
    }
    net.no_op("initIDs")
        .method("isIPv6Available0", has_ipv6)
        // Exclusive binding exists only on Windows.
        .method("isExclusiveBindAvailable", |_: &mut Thread| Ok(-1))
        .method("socket0", create)
        .method("bind0", |thread: &mut Thread, Descriptor(open), prefer_ipv6, _exclusive: bool, address, port| {
            let address = endpoint(thread, prefer_ipv6, address, port)?;
            socket::with(open, |socket| socket.bind(&address)).map_err(socket_exception)
        })
        .method("listen", |_: &mut Thread, Descriptor(open), backlog: i32| {
            socket::with(open, |socket| socket.listen(backlog)).map_err(socket_exception)
        })
        .method("connect0", |thread: &mut Thread, prefer_ipv6, Descriptor(open), address, port| {
            let address = endpoint(thread, prefer_ipv6, address, port)?;
            connect(thread, open, &address)
        })
        .method("accept", |thread: &mut Thread, Descriptor(open), accepted, peer| {
            accept(thread, open, accepted, peer, |thread, address| new_socket_address(thread, internet(address)?))
        })
        .method("shutdown", shut_down)
        .method("localPort", |_: &mut Thread, open| Ok(i32::from(address_of(open, Socket::local_addr)?.port())))
        .method("remotePort", |_: &mut Thread, open| Ok(i32::from(address_of(open, Socket::peer_addr)?.port())))
        .method("localInetAddress", |thread: &mut Thread, open| {
            new_address(thread, address_of(open, Socket::local_addr)?, None)
        })
        .method("remoteInetAddress", |thread: &mut Thread, open| {
            new_address(thread, address_of(open, Socket::peer_addr)?, None)
        })
        .method("poll", |thread: &mut Thread, Descriptor(open), events: i32, timeout| {
            poll(thread, open, events as i16, timeout).map(i32::from)
        })
        .method("pollConnect", poll_connect)
        .method("available", |_: &mut Thread, Descriptor(open)| {
            descriptor::bytes_waiting(open).map_err(socket_exception)
        })
        .method("sendOOB", |thread: &mut Thread, Descriptor(open), byte: i8| {
            let send = |socket: &Socket| socket.send_out_of_band(&[byte as u8]);
            status(interruptible(thread, |_| socket::with(open, send)), io_exception)
        })
        .method("discardOOB", |thread: &mut Thread, Descriptor(open)| {
            Ok(blocking(thread, |_| socket::receive_from(open, &mut [0], libc::MSG_OOB, &mut []))
                .is_ok_and(|count| count > 0))
        });
    natives
        .class("sun/nio/ch/UnixAsynchronousSocketChannelImpl")
        .method("checkConnect", |_: &mut Thread, open: i32| check_connected(open));
}

fn read_failure(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::ConnectionReset => Error::new("sun/net/ConnectionResetException", "Connection reset"),
        _ => io_exception(error),
    }
}

fn create(thread: &mut Thread, prefer_ipv6: bool, is_stream: bool, reuse: bool, _fast_loopback: bool) -> Result<RawFd> {
    let is_ipv6 = prefer_ipv6 && has_ipv6(thread)?;
    let domain = if is_ipv6 { Domain::IPV6 } else { Domain::IPV4 };
    let created = create_socket(thread, domain, if is_stream { Type::STREAM } else { Type::DGRAM })?;
    // Java wants one socket for both families, and datagrams only from the groups that this socket has joined.
    let options = [
        (is_ipv6, libc::IPPROTO_IPV6, libc::IPV6_V6ONLY, 0),
        (reuse, libc::SOL_SOCKET, libc::SO_REUSEADDR, 1),
        (!is_stream, libc::IPPROTO_IP, libc::IP_MULTICAST_ALL, 0),
        (!is_stream && is_ipv6, libc::IPPROTO_IPV6, libc::IPV6_MULTICAST_ALL, 0),
        (!is_stream && is_ipv6, libc::IPPROTO_IPV6, libc::IPV6_MULTICAST_HOPS, 1),
    ];
    for (_, level, name, value) in options.into_iter().filter(|&(applies, ..)| applies) {
        match socket::set_int_option(created, level, name, value) {
            Err(error) if error.raw_os_error() != Some(libc::ENOPROTOOPT) => {
                return blocking(thread, |host| host.close(created)).and(Err(error)).map_err(plain_socket_exception);
            }
            _ => {}
        }
    }
    Ok(created)
}

/// An address in the family of the socket that `create` makes with the same preference.
fn endpoint(thread: &mut Thread, prefer_ipv6: bool, address: Local, port: i32) -> Result<Address> {
    let address = match (read_address(thread, address, port)?, prefer_ipv6 && has_ipv6(thread)?) {
        (SocketAddr::V4(address), true) if address.ip().is_unspecified() => {
            (Ipv6Addr::UNSPECIFIED, address.port()).into()
        }
        (SocketAddr::V4(address), true) => (address.ip().to_ipv6_mapped(), address.port()).into(),
        (SocketAddr::V6(_), false) => return Err(Error::new(super::SOCKET_EXCEPTION, "Protocol family unavailable")),
        (address, _) => address,
    };
    Ok(address.into())
}

fn internet(address: Address) -> Result<SocketAddr> {
    address.as_socket().ok_or_else(|| Error::new(super::SOCKET_EXCEPTION, "Not an internet socket"))
}

pub fn address_of(Descriptor(open): Descriptor, end: fn(&Socket) -> io::Result<Address>) -> Result<SocketAddr> {
    internet(socket::with(open, end).map_err(socket_exception)?)
}

/// Gives 1 once connected, or else an `IOStatus`.
pub fn connect(thread: &mut Thread, open: RawFd, address: &Address) -> Result<i32> {
    match interruptible(thread, |_| socket::with(open, |socket| socket.connect(address))) {
        Err(error) if error.raw_os_error() == Some(libc::EINPROGRESS) => Ok(UNAVAILABLE),
        Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(INTERRUPTED),
        outcome => outcome.map(|()| 1).map_err(socket_exception),
    }
}

/// Gives 1 after filling in the new `FileDescriptor` and the first element of `peer`, or else an `IOStatus`.
pub fn accept(
    thread: &mut Thread,
    open: RawFd,
    accepted: Local,
    peer: Local,
    describe: fn(&mut Thread, Address) -> Result<Local>,
) -> Result<i32> {
    loop {
        match interruptible(thread, |_| socket::with(open, Socket::accept)) {
            Ok((socket, address)) => {
                let address = describe(thread, address)?;
                thread.set_element(peer, 0, Some(address));
                return thread
                    .set_field(accepted, "fd", crate::Host::of(thread).adopt(socket.into_raw_fd()))
                    .map(|()| 1);
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => return status(Err(error), io_exception),
        }
    }
}

fn shut_down(_: &mut Thread, Descriptor(open): Descriptor, how: i32) -> Result<()> {
    let direction = match how {
        libc::SHUT_RD => Shutdown::Read,
        libc::SHUT_WR => Shutdown::Write,
        _ => Shutdown::Both,
    };
    match socket::with(open, |socket| socket.shutdown(direction)) {
        Err(error) if error.kind() != io::ErrorKind::NotConnected => Err(socket_exception(error)),
        _ => Ok(()),
    }
}

/// The events that occurred; none after the timeout or a signal.
fn poll(thread: &mut Thread, open: RawFd, events: i16, timeout: i64) -> Result<i16> {
    match interruptible(thread, |_| events::poll_one(open, events, timeout.clamp(-1, i32::MAX.into()) as i32)) {
        Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(0),
        outcome => outcome.map_err(socket_exception),
    }
}

fn check_connected(open: RawFd) -> Result<()> {
    socket::with(open, |socket| socket.take_error()?.map_or(Ok(()), Err)).map_err(socket_exception)
}

fn poll_connect(thread: &mut Thread, Descriptor(open): Descriptor, timeout: i64) -> Result<bool> {
    let events = poll(thread, open, libc::POLLOUT, timeout)?;
    if events != 0 {
        check_connected(open)?;
    }
    if events & libc::POLLHUP != 0 {
        return Err(socket_exception(io::Error::from_raw_os_error(libc::ENOTCONN)));
    }
    Ok(events != 0)
}
