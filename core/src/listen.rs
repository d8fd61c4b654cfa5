//! Binds a tcp address.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use socket2::{Domain, Socket, Type};

use crate::host;
use crate::settings::Endpoint;

/// Every agent of a site may connect in the same instant.
pub(crate) const BACKLOG: i32 = 4096;

/// The socket, and the address that it really has.
pub(crate) fn bind(at: &Endpoint) -> io::Result<(Socket, Endpoint)> {
    let address = resolve(at)?;
    if is_held_in_another_form(address) {
        return Err(io::ErrorKind::AddrInUse.into());
    }
    let socket = bound_to(address)?;
    socket.listen(BACKLOG)?;
    socket.set_nonblocking(true)?;
    let bound = socket.local_addr()?.as_socket().unwrap_or(address);
    let host = if bound.is_ipv6() {
        format!("[{}]", bound.ip())
    } else {
        bound.ip().to_string()
    };
    Ok((socket, Endpoint::tcp(host, bound.port())))
}

/// As in libzmq, a name is that of an interface, never of a host.
fn resolve(at: &Endpoint) -> io::Result<SocketAddr> {
    let name = at.host().unwrap_or_default();
    let port = at.port().unwrap_or(0);
    let address = match name {
        "*" => Some((Ipv4Addr::UNSPECIFIED, port).into()),
        "localhost" => Some((Ipv4Addr::LOCALHOST, port).into()),
        _ if let Ok(address) = format!("{name}:{port}").parse() => Some(address),
        _ => host::interfaces()
            .iter()
            .find(|it| it.name == name)
            .map(|it| (it.ip, port).into()),
    };
    address.ok_or(io::ErrorKind::AddrNotAvailable.into())
}

fn bound_to(address: SocketAddr) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    // Unix would otherwise keep the port while old connections linger. On Windows it would let
    // two programs share the port.
    socket.set_reuse_address(cfg!(unix))?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    // Windows gives this error for a port that another program has taken exclusively.
    socket
        .bind(&address.into())
        .map_err(|error| match error.kind() {
            io::ErrorKind::PermissionDenied if cfg!(windows) => io::ErrorKind::AddrInUse.into(),
            _ => error,
        })?;
    Ok(socket)
}

/// macOS and Windows let one address bind beside another program's `*`, and the other way round.
/// The network would then split with no error. The probe never listens.
fn is_held_in_another_form(address: SocketAddr) -> bool {
    let other: IpAddr = match address.ip() {
        IpAddr::V4(ip) if ip.is_unspecified() => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(ip) if ip.is_unspecified() => Ipv6Addr::LOCALHOST.into(),
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let is_in_use = |error: io::Error| error.kind() == io::ErrorKind::AddrInUse;
    !cfg!(target_os = "linux")
        && address.port() != 0
        && bound_to((other, address.port()).into()).is_err_and(is_in_use)
}

/// Whether another program listens where the broker would.
pub(crate) fn is_in_use(at: &Endpoint) -> bool {
    let is_taken = |address| {
        is_held_in_another_form(address)
            || bound_to(address).is_err_and(|it| it.kind() == io::ErrorKind::AddrInUse)
    };
    at.port().is_some() && resolve(at).is_ok_and(is_taken)
}
