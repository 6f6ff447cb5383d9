//! Host names and network interfaces.

use std::ffi::{CStr, CString};
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};

use super::call::check;
use super::socket::Address;

/// Room for the longest name in the DNS.
const NAME_BYTES: usize = 1025;

fn text_of(terminated: &[u8]) -> String {
    CStr::from_bytes_until_nul(terminated).unwrap_or_default().to_string_lossy().into_owned()
}

pub fn host_name() -> io::Result<String> {
    let mut name = [0; NAME_BYTES];
    // SAFETY: the call writes at most `name.len()` bytes.
    check(unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) }).map(|_| text_of(&name))
}

pub fn addresses_of(host: &str) -> io::Result<Vec<SocketAddr>> {
    (host, 0).to_socket_addrs().map(Iterator::collect)
}

pub fn name_of(address: IpAddr) -> Option<String> {
    let (address, mut name) = (Address::from(SocketAddr::new(address, 0)), [0u8; NAME_BYTES]);
    // SAFETY: the call reads `address.len()` bytes, writes at most `NAME_BYTES`, and is not asked for the service.
    let code = unsafe {
        let (host, service) = (name.as_mut_ptr().cast(), std::ptr::null_mut());
        libc::getnameinfo(address.as_ptr().cast(), address.len(), host, NAME_BYTES as _, service, 0, libc::NI_NAMEREQD)
    };
    (code == 0).then(|| text_of(&name))
}

#[derive(Clone, Debug)]
pub struct Interface {
    pub name: String,
    pub index: u32,
    /// The `IFF_` flags.
    pub flags: i32,
    pub addresses: Vec<InterfaceAddress>,
}

#[derive(Clone, Copy, Debug)]
pub struct InterfaceAddress {
    pub address: IpAddr,
    pub prefix_length: u32,
    pub broadcast: Option<Ipv4Addr>,
}

impl Interface {
    fn property(&self, name: &str) -> io::Result<String> {
        std::fs::read_to_string(format!("/sys/class/net/{}/{name}", self.name)).map(|text| text.trim().to_owned())
    }

    pub fn maximum_packet_bytes(&self) -> io::Result<i32> {
        self.property("mtu")?.parse().map_err(io::Error::other)
    }

    pub fn hardware_address(&self) -> io::Result<Vec<u8>> {
        let byte = |digits| u8::from_str_radix(digits, 16).map_err(io::Error::other);
        self.property("address")?.split_terminator(':').map(byte).collect()
    }
}

/// The interfaces that have an internet address.
pub fn interfaces() -> io::Result<Vec<Interface>> {
    let mut list = std::ptr::null_mut();
    // SAFETY: the call stores one pointer.
    check(unsafe { libc::getifaddrs(&mut list) })?;
    let (mut interfaces, mut next) = (Vec::<Interface>::new(), list);
    // SAFETY: the list's entries, names and addresses stay valid until it is freed, which comes last.
    unsafe {
        while let Some(entry) = next.as_ref() {
            next = entry.ifa_next;
            let Some(address) = ip_address(entry.ifa_addr) else { continue };
            let name = CString::from(CStr::from_ptr(entry.ifa_name));
            let (index, flags) = (libc::if_nametoindex(name.as_ptr()), entry.ifa_flags as i32);
            let prefix_length = match ip_address(entry.ifa_netmask) {
                Some(IpAddr::V4(mask)) => mask.to_bits().count_ones(),
                Some(IpAddr::V6(mask)) => mask.to_bits().count_ones(),
                None => 0,
            };
            let broadcast = match ip_address(entry.ifa_ifu) {
                Some(IpAddr::V4(broadcast)) if flags & libc::IFF_BROADCAST != 0 => Some(broadcast),
                _ => None,
            };
            let (name, address) = (name.to_string_lossy(), InterfaceAddress { address, prefix_length, broadcast });
            match interfaces.iter_mut().find(|known| known.name == name) {
                Some(known) => known.addresses.push(address),
                None => interfaces.push(Interface { name: name.into_owned(), index, flags, addresses: vec![address] }),
            }
        }
        libc::freeifaddrs(list);
    }
    Ok(interfaces)
}

/// # Safety
/// `address` is null, or points to the kind of `sockaddr` that its family names.
unsafe fn ip_address(address: *const libc::sockaddr) -> Option<IpAddr> {
    // SAFETY: the family says which structure is there.
    unsafe {
        match i32::from(address.as_ref()?.sa_family) {
            libc::AF_INET => Some(address.cast::<libc::sockaddr_in>().read().sin_addr.s_addr.to_ne_bytes().into()),
            libc::AF_INET6 => Some(address.cast::<libc::sockaddr_in6>().read().sin6_addr.s6_addr.into()),
            _ => None,
        }
    }
}
