//! Socket options: the standard ones, whose numbers the JDK knows, and those of `jdk.net`.

use std::os::fd::RawFd;
use std::time::Duration;

use basalt_core::{Natives, Result, Thread};
use basalt_runtime::os::socket::{self, Socket};
use libc::{IPPROTO_IP, IPPROTO_IPV6, IPPROTO_TCP, SOL_SOCKET};

use super::{NET, plain_socket_exception};
use crate::arguments::Descriptor;

pub fn register(natives: &mut Natives) {
    natives.class(NET).method("getIntOption0", standard).method("setIntOption0", set_standard);
    let linux = natives.class("jdk/net/LinuxSocketOptions");
    for (getter, setter, name) in [
        ("getTcpKeepAliveProbes0", "setTcpKeepAliveProbes0", libc::TCP_KEEPCNT),
        ("getTcpKeepAliveTime0", "setTcpKeepAliveTime0", libc::TCP_KEEPIDLE),
        ("getTcpKeepAliveIntvl0", "setTcpKeepAliveIntvl0", libc::TCP_KEEPINTVL),
    ] {
        linux
            .method(getter, move |_: &mut Thread, open: i32| get(open, IPPROTO_TCP, name))
            .method(setter, move |_: &mut Thread, open: i32, value: i32| set(open, IPPROTO_TCP, name, value));
    }
    for name in ["keepAliveOptionsSupported0", "quickAckSupported0", "incomingNapiIdSupported0"] {
        linux.method(name, |_: &mut Thread| Ok(true));
    }
    linux
        .method("getQuickAck0", |_: &mut Thread, open: i32| Ok(get(open, IPPROTO_TCP, libc::TCP_QUICKACK)? != 0))
        .method("setQuickAck0", |_: &mut Thread, open: i32, on: bool| {
            set(open, IPPROTO_TCP, libc::TCP_QUICKACK, on.into())
        })
        .method("getIncomingNapiId0", |_: &mut Thread, open: i32| get(open, SOL_SOCKET, libc::SO_INCOMING_NAPI_ID))
        .method("getIpDontFragment0", |_: &mut Thread, open: i32, _is_ipv6: bool| {
            Ok(get(open, IPPROTO_IP, libc::IP_MTU_DISCOVER)? == libc::IP_PMTUDISC_DO)
        })
        .method("setIpDontFragment0", |_: &mut Thread, open: i32, on: bool, is_ipv6: bool| {
            let discovery = if on { libc::IP_PMTUDISC_DO } else { libc::IP_PMTUDISC_DONT };
            if is_ipv6 {
                set(open, IPPROTO_IPV6, libc::IPV6_MTU_DISCOVER, discovery)?;
            }
            set(open, IPPROTO_IP, libc::IP_MTU_DISCOVER, discovery)
        })
        .method("getSoPeerCred0", |_: &mut Thread, open: i32| {
            let credentials: [u8; size_of::<libc::ucred>()] =
                socket::option(open, SOL_SOCKET, libc::SO_PEERCRED).map_err(plain_socket_exception)?;
            // The process, the user and the group.
            let member = |index: usize| i64::from(u32::from_ne_bytes(credentials.as_chunks().0[index]));
            Ok(member(1) << 32 | member(2))
        });
}

fn get(open: RawFd, level: i32, name: i32) -> Result<i32> {
    socket::int_option(open, level, name).map_err(plain_socket_exception)
}

fn set(open: RawFd, level: i32, name: i32, value: i32) -> Result<()> {
    socket::set_int_option(open, level, name, value).map_err(plain_socket_exception)
}

fn standard(_: &mut Thread, Descriptor(open): Descriptor, convert: bool, level: i32, name: i32) -> Result<i32> {
    match (level, name) {
        (SOL_SOCKET, libc::SO_LINGER) => {
            let linger = socket::with(open, Socket::linger).map_err(plain_socket_exception)?;
            Ok(linger.map_or(-1, |time| time.as_secs() as i32))
        }
        // Linux doubles the size that was asked for, to make room for its own records.
        (SOL_SOCKET, libc::SO_SNDBUF | libc::SO_RCVBUF) if convert => Ok(get(open, level, name)? / 2),
        _ => get(open, level, name),
    }
}

fn set_standard(
    _: &mut Thread,
    Descriptor(open): Descriptor,
    _convert: bool,
    level: i32,
    name: i32,
    value: i32,
    _is_ipv6: bool,
) -> Result<()> {
    if (level, name) == (SOL_SOCKET, libc::SO_LINGER) {
        let linger = u64::try_from(value).ok().map(Duration::from_secs);
        return socket::with(open, |socket| socket.set_linger(linger)).map_err(plain_socket_exception);
    }
    set(open, level, name, value)
}
