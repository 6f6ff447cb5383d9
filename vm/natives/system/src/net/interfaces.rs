//! `java.net.NetworkInterface`. A guest without the network permission sees none.

use std::net::{IpAddr, SocketAddr, SocketAddrV6};

use basalt_core::{Error, Local, Natives, Result, Thread};
use basalt_runtime::os::network::{self, Interface, InterfaceAddress};

use super::addresses::{new_address, read_address};
use super::{SOCKET_EXCEPTION, has_ipv6, plain_socket_exception};
use crate::arguments::Text;
use crate::host::blocking;
use crate::objects::{Objects, follow};

const CLASS: &str = "java/net/NetworkInterface";

pub fn register(natives: &mut Natives) {
    let class = natives.class(CLASS);
    for (name, flags) in [
        ("isUp0", libc::IFF_UP | libc::IFF_RUNNING),
        ("isLoopback0", libc::IFF_LOOPBACK),
        ("isP2P0", libc::IFF_POINTOPOINT),
        ("supportsMulticast0", libc::IFF_MULTICAST),
    ] {
        class.method(name, move |thread: &mut Thread, name, _index: i32| {
            Ok(named(thread, name)?.flags & flags == flags)
        });
    }
    class
        .no_op("init")
        .method("getAll", |thread: &mut Thread| {
            let interfaces = all(thread)?;
            (!interfaces.is_empty()).then(|| thread.collect(CLASS, &interfaces, new_interface)).transpose()
        })
        .method("getByName0", |thread: &mut Thread, Text(name)| find(thread, |interface| interface.name == name))
        .method("getByIndex0", |thread: &mut Thread, index: i32| find(thread, |found| found.index as i32 == index))
        .method("getByInetAddress0", |thread: &mut Thread, address: Local| {
            let address = read_address(thread, address, 0)?.ip();
            find(thread, |interface| has_address(interface, address))
        })
        .method("boundInetAddress0", |thread: &mut Thread, address: Local| {
            let address = read_address(thread, address, 0)?.ip();
            Ok(all(thread)?.iter().any(|interface| has_address(interface, address)))
        })
        .method("getMTU0", |thread: &mut Thread, name, _index: i32| {
            named(thread, name)?.maximum_packet_bytes().map_err(plain_socket_exception)
        })
        .method("getMacAddr0", |thread: &mut Thread, _: Option<Local>, name, _index: i32| {
            let address = named(thread, name)?.hardware_address().map_err(plain_socket_exception)?;
            address.iter().any(|&byte| byte != 0).then(|| thread.new_byte_array(&address)).transpose()
        });
}

fn has_address(interface: &Interface, address: IpAddr) -> bool {
    interface.addresses.iter().any(|bound| bound.address == address)
}

fn all(thread: &mut Thread) -> Result<Vec<Interface>> {
    let with_ipv6 = has_ipv6(thread)?;
    let found =
        blocking(thread, |host| if host.permissions().network { network::interfaces() } else { Ok(Vec::new()) });
    let mut interfaces = found.map_err(plain_socket_exception)?;
    interfaces.retain_mut(|interface| {
        interface.addresses.retain(|bound| with_ipv6 || bound.address.is_ipv4());
        !interface.addresses.is_empty()
    });
    Ok(interfaces)
}

fn named(thread: &mut Thread, Text(name): Text) -> Result<Interface> {
    let found = all(thread)?.into_iter().find(|interface| interface.name == name);
    found.ok_or_else(|| Error::new(SOCKET_EXCEPTION, format!("No such device: {name}")))
}

fn find(thread: &mut Thread, is_wanted: impl Fn(&Interface) -> bool) -> Result<Option<Local>> {
    all(thread)?.into_iter().find(is_wanted).map(|interface| new_interface(thread, &interface)).transpose()
}

fn new_interface(thread: &mut Thread, interface: &Interface) -> Result<Local> {
    let object = thread.create(CLASS, "()V", &[])?;
    let address = |thread: &mut Thread, bound: &InterfaceAddress| match bound.address {
        IpAddr::V4(ip) => new_address(thread, (ip, 0).into(), None),
        IpAddr::V6(ip) => {
            let address = new_address(thread, SocketAddrV6::new(ip, 0, 0, interface.index).into(), None)?;
            let holder = thread.local(follow(thread.get(address), "holder6")?);
            thread.set_object_field(holder, "scope_ifname", Some(object)).map(|()| address)
        }
    };
    let binding = |thread: &mut Thread, bound: &InterfaceAddress| {
        let binding = thread.create("java/net/InterfaceAddress", "()V", &[])?;
        let broadcast = bound.broadcast.map(|ip| new_address(thread, SocketAddr::from((ip, 0)), None)).transpose()?;
        let address = address(thread, bound)?;
        thread.set_object_field(binding, "address", Some(address))?;
        thread.set_object_field(binding, "broadcast", broadcast)?;
        thread.set_field(binding, "maskLength", bound.prefix_length as i16).map(|()| binding)
    };
    let name = thread.new_string(&interface.name)?;
    for (field, value) in [
        ("name", name),
        ("displayName", name),
        ("addrs", thread.collect("java/net/InetAddress", &interface.addresses, address)?),
        ("bindings", thread.collect("java/net/InterfaceAddress", &interface.addresses, binding)?),
        ("childs", thread.collect(CLASS, &[], new_interface)?),
    ] {
        thread.set_object_field(object, field, Some(value))?;
    }
    thread.set_field(object, "index", interface.index as i32).map(|()| object)
}
