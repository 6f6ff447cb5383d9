//! Sockets, host names and network interfaces: the natives of `java.net`, `jdk.net` and the rest of `sun.nio.ch`.
//!
//! Making a socket and looking up a name need the network permission; all else acts on a socket that exists.

mod addresses;
mod datagrams;
mod inherited;
mod interfaces;
mod local;
mod options;
mod sockets;

use std::io;
use std::os::fd::RawFd;
use std::sync::OnceLock;

use basalt_core::{Error, Natives, Result, Thread};
use basalt_runtime::os::socket::{self, Domain, Socket, Type};
use basalt_runtime::os::{self, file};

use crate::Host;
use crate::permissions::require;

const NET: &str = "sun/nio/ch/Net";
const SOCKET_EXCEPTION: &str = "java/net/SocketException";

pub fn register(natives: &mut Natives) {
    addresses::register(natives);
    datagrams::register(natives);
    inherited::register(natives);
    interfaces::register(natives);
    local::register(natives);
    options::register(natives);
    sockets::register(natives);
    for (name, index) in [("getLower0", 0), ("getUpper0", 1)] {
        natives.class("sun/net/PortConfig").method(name, move |_: &mut Thread| Ok(ephemeral_port(index).unwrap_or(-1)));
    }
    natives.class("sun/net/dns/ResolverConfigurationImpl").method("fallbackDomain0", |thread: &mut Thread| {
        let host = os::network::host_name().ok().filter(|_| Host::of(thread).permissions().network);
        host.as_ref().and_then(|host| host.split_once('.')).map(|(_, domain)| thread.new_string(domain)).transpose()
    });
    // Only Windows, macOS and GNOME keep proxy settings; the JDK then uses its properties.
    natives.class("sun/net/spi/DefaultProxySelector").method("init", |_: &mut Thread| Ok(false));
}

/// The lowest or the highest of the ports that the system picks from.
fn ephemeral_port(index: usize) -> Option<i32> {
    let range = String::from_utf8(file::read("/proc/sys/net/ipv4/ip_local_port_range").ok()?).ok()?;
    range.split_whitespace().nth(index)?.parse().ok()
}

/// The exception for a failure to make, bind, connect or configure a socket.
fn socket_exception(error: io::Error) -> Error {
    let class = match error.raw_os_error() {
        Some(libc::ECONNREFUSED | libc::ETIMEDOUT | libc::ENOTCONN) => "java/net/ConnectException",
        Some(libc::EHOSTUNREACH) => "java/net/NoRouteToHostException",
        Some(libc::EADDRINUSE | libc::EADDRNOTAVAIL | libc::EACCES) => "java/net/BindException",
        Some(libc::EPROTO) => "java/net/ProtocolException",
        _ => SOCKET_EXCEPTION,
    };
    Error::new(class, os::describe(&error))
}

fn plain_socket_exception(error: io::Error) -> Error {
    Error::new(SOCKET_EXCEPTION, os::describe(&error))
}

fn require_network(thread: &Thread) -> Result<()> {
    require(Host::of(thread).permissions().network).map_err(plain_socket_exception)
}

fn create_socket(thread: &Thread, domain: Domain, kind: Type) -> Result<RawFd> {
    require_network(thread)?;
    socket::create(domain, kind).map(|created| Host::of(thread).adopt(created)).map_err(socket_exception)
}

/// Whether the system has IPv6, and whether this VM uses it.
#[derive(Default)]
struct Ipv6(OnceLock<bool>);

fn has_ipv6(thread: &mut Thread) -> Result<bool> {
    let known = &thread.vm().extension::<Ipv6>().0;
    if let Some(&answer) = known.get() {
        return Ok(answer);
    }
    let key = thread.new_string("java.net.preferIPv4Stack")?;
    let declined = thread.call_static("java/lang/Boolean", "getBoolean", "(Ljava/lang/String;)Z", &[key.into()])?;
    let has_address = || file::read("/proc/net/if_inet6").is_ok_and(|table| !table.is_empty());
    Ok(*known
        .get_or_init(|| declined.int() == 0 && has_address() && Socket::new(Domain::IPV6, Type::STREAM, None).is_ok()))
}
