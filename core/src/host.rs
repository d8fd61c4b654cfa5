//! This computer: its name, its identity and its network interfaces.

use std::net::Ipv4Addr;

const MACHINE_ID: &str = "/etc/machine-id";

/// An IPv4 address of an interface that is up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Interface {
    pub name: String,
    pub ip: Ipv4Addr,
    /// Loopback and point-to-point links have none.
    pub broadcast: Option<Ipv4Addr>,
}

pub(crate) fn name() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

/// The interfaces as they are now. If they cannot be listed there are none.
pub(crate) fn interfaces() -> Vec<Interface> {
    let all = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    let ipv4 = |interface: if_addrs::Interface| match &interface.addr {
        if_addrs::IfAddr::V4(address) => Some(Interface {
            ip: address.ip,
            broadcast: address
                .broadcast
                .filter(|ip| !ip.is_unspecified() && !address.ip.is_loopback()),
            name: interface.name,
        }),
        if_addrs::IfAddr::V6(_) => None,
    };
    all.filter(|interface| interface.is_oper_up() || interface.is_loopback())
        .filter_map(ipv4)
        .collect()
}

/// What an agent compares with its own to learn that it shares this computer with the broker.
pub(crate) fn token() -> String {
    format!("{}/{}", name(), machine_id().unwrap_or_default())
}

/// What tells this computer from others for as long as it stays installed.
pub(crate) fn fingerprint() -> String {
    if cfg!(target_os = "macos") {
        // A Mac's name changes with its network, and its id is in the hardware.
        return machine_id().unwrap_or_default();
    } else if cfg!(windows) {
        return token();
    }
    // Raspberry Pis with copies of one card differ only in their serial numbers.
    let [id, serial] = [MACHINE_ID, "/proc/device-tree/serial-number"]
        .map(|path| first_line(path).unwrap_or_default());
    format!("{}/{id}/{serial}", name())
}

fn first_line(path: &str) -> Option<String> {
    let text = std::fs::read_to_string(path).ok()?;
    let line = text.lines().next()?.trim();
    (!line.is_empty()).then(|| line.to_owned())
}

#[cfg(not(any(windows, target_os = "macos")))]
fn machine_id() -> Option<String> {
    first_line(MACHINE_ID).or_else(|| first_line("/proc/sys/kernel/random/boot_id"))
}

/// On macOS this is the UUID that `gethostuuid` gives; on Windows, `MachineGuid`.
#[cfg(any(windows, target_os = "macos"))]
fn machine_id() -> Option<String> {
    let id: String = machine_uid::get().ok()?;
    Some(if cfg!(windows) { id } else { id.to_lowercase() })
}
