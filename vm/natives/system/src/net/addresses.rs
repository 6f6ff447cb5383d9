//! `InetAddress` objects and the name service.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6, TcpStream};
use std::time::Duration;

use basalt_core::{Error, Local, Natives, Result, Thread, Value};
use basalt_runtime::os::socket::{Domain, Socket, Type};
use basalt_runtime::os::{self, network};

use super::{has_ipv6, require_network};
use crate::Host;
use crate::arguments::{Bytes, Text};
use crate::host::blocking;
use crate::objects::{Objects, follow, get};
use crate::permissions::require;

const UNKNOWN_HOST: &str = "java/net/UnknownHostException";

/// The value of `InetAddress.IPv4`.
const FAMILY_IPV4: i32 = 1;

// Constants of `InetAddressResolver.LookupPolicy`.
const WANTS_IPV4: i32 = 1;
const WANTS_IPV6: i32 = 2;
const IPV4_FIRST: i32 = 4;
const IPV6_FIRST: i32 = 8;

const ECHO_PORT: u16 = 7;

pub fn register(natives: &mut Natives) {
    natives
        .class("java/net/InetAddress")
        .no_op("init")
        .method("isIPv4Available", |_: &mut Thread| Ok(Socket::new(Domain::IPV4, Type::STREAM, None).is_ok()))
        .method("isIPv6Supported", has_ipv6);
    natives.class("java/net/Inet4Address").no_op("init");
    natives.class("java/net/Inet6Address").no_op("init");
    for class in ["java/net/Inet4AddressImpl", "java/net/Inet6AddressImpl"] {
        natives.class(class).method("getHostByAddr", name_of).method("getLocalHostName", local_host_name);
    }
    natives
        .class("java/net/Inet4AddressImpl")
        .method("lookupAllHostAddr", |thread: &mut Thread, this, host| look_up(thread, this, host, WANTS_IPV4))
        .method("isReachable0", |thread: &mut Thread, _: Local, address, timeout, _: Option<Local>, _hops: i32| {
            is_reachable(thread, address, timeout)
        });
    natives.class("java/net/Inet6AddressImpl").method("lookupAllHostAddr", look_up).method(
        "isReachable0",
        |thread: &mut Thread, _: Local, address, _scope: i32, timeout, _: Option<Local>, _hops: i32, _: i32| {
            is_reachable(thread, address, timeout)
        },
    );
}

pub fn read_address(thread: &Thread, address: Local, port: i32) -> Result<SocketAddr> {
    let holder = follow(thread.get(address), "holder")?;
    if get::<i32>(holder, "family")? == FAMILY_IPV4 {
        return Ok((Ipv4Addr::from_bits(get::<i32>(holder, "address")? as u32), port as u16).into());
    }
    let (holder, mut octets) = (follow(thread.get(address), "holder6")?, [0; 16]);
    thread.array(thread.local(follow(holder, "ipaddress")?)).read_bytes(0, &mut octets);
    Ok(SocketAddrV6::new(octets.into(), port as u16, 0, get::<i32>(holder, "scope_id")? as u32).into())
}

/// An `InetAddress`. An IPv4 address that is mapped into IPv6 becomes an `Inet4Address`.
pub fn new_address(thread: &mut Thread, address: SocketAddr, host: Option<Local>) -> Result<Local> {
    match (address.ip().to_canonical(), address) {
        (IpAddr::V6(ip), SocketAddr::V6(full)) => {
            // The constructor takes a negative scope for none.
            let scope = if full.scope_id() == 0 { -1 } else { full.scope_id() as i32 };
            let arguments = [host.into(), thread.new_byte_array(&ip.octets())?.into(), scope.into()];
            thread.create("java/net/Inet6Address", "(Ljava/lang/String;[BI)V", &arguments)
        }
        (ip, _) => {
            let bits = if let IpAddr::V4(ip) = ip { ip.to_bits() as i32 } else { 0 };
            thread.create("java/net/Inet4Address", "(Ljava/lang/String;I)V", &[host.into(), bits.into()])
        }
    }
}

pub fn new_socket_address(thread: &mut Thread, address: SocketAddr) -> Result<Local> {
    let arguments: [Value; 2] = [new_address(thread, address, None)?.into(), i32::from(address.port()).into()];
    thread.create("java/net/InetSocketAddress", "(Ljava/net/InetAddress;I)V", &arguments)
}

fn from_octets(Bytes(octets): Bytes) -> Option<IpAddr> {
    let long = || <[u8; 16]>::try_from(&octets[..]).ok().map(|octets| Ipv6Addr::from(octets).into());
    <[u8; 4]>::try_from(&octets[..]).ok().map(IpAddr::from).or_else(long)
}

fn local_host_name(thread: &mut Thread, _: Local) -> Result<Local> {
    let name = require(Host::of(thread).permissions().network).and_then(|()| network::host_name());
    thread.new_string(name.as_deref().unwrap_or("localhost"))
}

fn look_up(thread: &mut Thread, _: Local, Text(host): Text, policy: i32) -> Result<Local> {
    let unknown = |why: &str| Error::new(UNKNOWN_HOST, format!("{host}: {}", why.rsplit(": ").next().unwrap_or(why)));
    let found =
        blocking(thread, |system| require(system.permissions().network).and_then(|()| network::addresses_of(&host)));
    let mut addresses = Vec::new();
    for address in found.map_err(|error| unknown(&os::describe(&error)))? {
        if policy & if address.is_ipv4() { WANTS_IPV4 } else { WANTS_IPV6 } != 0 && !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    if addresses.is_empty() {
        return Err(unknown("No address associated with hostname"));
    }
    addresses.sort_by_key(|address| policy & if address.is_ipv4() { IPV4_FIRST } else { IPV6_FIRST } == 0);
    let name = thread.new_string(&host)?;
    thread.collect("java/net/InetAddress", &addresses, |thread, &address| new_address(thread, address, Some(name)))
}

fn name_of(thread: &mut Thread, _: Local, address: Bytes) -> Result<Local> {
    let address = from_octets(address).filter(|_| Host::of(thread).permissions().network);
    let name = thread.blocking(|| address.and_then(network::name_of));
    thread.new_string(&name.ok_or_else(|| Error::without_message(UNKNOWN_HOST))?)
}

/// Tries the echo port, as `java` does without the privilege to send ICMP. Even a refusal shows that the host is up.
fn is_reachable(thread: &mut Thread, address: Bytes, timeout: i32) -> Result<bool> {
    require_network(thread)?;
    let Some(address) = from_octets(address) else { return Ok(false) };
    let timeout = Duration::from_millis(timeout.max(1) as u64);
    let outcome = blocking(thread, |_| TcpStream::connect_timeout(&(address, ECHO_PORT).into(), timeout));
    Ok(outcome.map_or_else(|error| error.kind() == std::io::ErrorKind::ConnectionRefused, |_| true))
}
