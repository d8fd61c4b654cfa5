//! The socket files through which agents on this computer reach the broker.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use socket2::{Domain, SockAddr, Socket, Type};

use crate::settings::{Endpoint, IpcConfig, ipc_address, is_abstract};

/// The longest path that fits a socket address on every system.
const MAX_PATH_BYTES: usize = 100;

/// A socket file that we bound. Dropping this removes it, unless it has been replaced.
#[derive(Debug)]
pub(super) struct SocketFile {
    path: PathBuf,
    identity: Option<platform::Identity>,
}

/// Where the file of the socket called `key` goes, with its folder made ready.
pub(super) fn path_for(
    config: &IpcConfig,
    explicit: Option<&str>,
    key: &str,
    port: Option<u16>,
) -> Result<PathBuf, String> {
    if let Some(written) = explicit {
        return match written.parse() {
            // Agents have other working folders.
            Ok(Endpoint::Ipc(path)) if is_abstract(&path) => Ok(path),
            Ok(Endpoint::Ipc(path)) => std::path::absolute(path).map_err(|error| error.to_string()),
            _ => Err(format!("{written:?} is not an ipc:// address")),
        };
    }
    let port = port.ok_or(format!(
        "there is no tcp port to name it after: set {key}_ipc"
    ))?;
    let folder = config
        .folder
        .clone()
        .unwrap_or_else(platform::runtime_folder);
    let path = std::path::absolute(folder.join(file_name(key, port)))
        .map_err(|error| error.to_string())?;
    check_length(&path)?;
    platform::prepare(&folder, config.folder.is_none())
        .map_err(|error| format!("cannot use {}: {error}", folder.display()))?;
    Ok(path)
}

/// The socket file of that name in the usual folder, if it answers and is this user's own.
pub(crate) fn find_own(key: &str, port: u16) -> Option<Endpoint> {
    let folder = platform::runtime_folder();
    let socket = Endpoint::Ipc(folder.join(file_name(key, port)));
    (answers(&socket) && platform::prepare(&folder, false).is_ok()).then_some(socket)
}

/// Whether it is a socket file that this user can see, and that has a listener.
pub(crate) fn answers(at: &Endpoint) -> bool {
    matches!(at, Endpoint::Ipc(path) if fs::symlink_metadata(path).is_ok() && is_live(path))
}

fn file_name(key: &str, port: u16) -> String {
    format!("broker-{port}-{}.ipc", key.trim_end_matches("end"))
}

impl SocketFile {
    /// Binds `path`, unless something that is not ours to replace is there.
    pub(super) fn bind(path: &Path) -> Result<(Socket, Self), String> {
        check_length(path)?;
        let shown = path.display();
        match fs::symlink_metadata(path) {
            Ok(found) if !platform::is_socket(&found) => {
                return Err(format!("{shown} exists and is not a socket"));
            }
            Ok(_) if is_live(path) => return Err(format!("another program listens on {shown}")),
            // If a stale one stays, the bind says so.
            Ok(_) => _ = fs::remove_file(path),
            Err(_) => {}
        }
        let listen = || -> io::Result<Socket> {
            let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
            socket.bind(&ipc_address(path)?)?;
            socket.listen(crate::listen::BACKLOG)?;
            socket.set_nonblocking(true)?;
            Ok(socket)
        };
        let socket = listen().map_err(|error| format!("{error} ({shown})"))?;
        Ok((
            socket,
            Self {
                path: path.to_owned(),
                identity: identity_at(path),
            },
        ))
    }

    /// Whether agents still find it.
    pub(super) fn is_in_place(&self) -> bool {
        identity_at(&self.path) == self.identity
    }
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        if self.identity.is_some() && self.is_in_place() {
            // One that stays is stale, and the next broker replaces it.
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn check_length(path: &Path) -> Result<(), String> {
    if path.as_os_str().len() > MAX_PATH_BYTES {
        return Err(format!(
            "{} is longer than {MAX_PATH_BYTES} bytes",
            path.display()
        ));
    }
    Ok(())
}

fn identity_at(path: &Path) -> Option<platform::Identity> {
    fs::symlink_metadata(path)
        .ok()
        .as_ref()
        .map(platform::identity)
}

/// Only a refusal proves that nobody listens: a busy listener gives another error.
fn is_live(path: &Path) -> bool {
    let connect = || -> io::Result<()> {
        let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
        socket.set_nonblocking(cfg!(unix))?;
        socket.connect(&SockAddr::unix(path)?)
    };
    !connect().is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
}

#[cfg(unix)]
mod platform {
    use std::os::unix::fs::{
        DirBuilderExt as _, FileTypeExt as _, MetadataExt as _, PermissionsExt as _,
    };

    use super::*;
    use crate::sockets::raw;

    pub(super) type Identity = (u64, u64);

    pub(super) fn identity(metadata: &Metadata) -> Identity {
        (metadata.dev(), metadata.ino())
    }

    pub(super) fn is_socket(metadata: &Metadata) -> bool {
        metadata.file_type().is_socket()
    }

    pub(super) fn runtime_folder() -> PathBuf {
        match std::env::var_os("XDG_RUNTIME_DIR") {
            Some(base) if !base.is_empty() && !cfg!(target_os = "macos") => {
                Path::new(&base).join("mads")
            }
            _ => format!("/tmp/mads-{}", raw::user_id()).into(),
        }
    }

    /// The folder's permissions are all that guards the sockets. One that the user named may be
    /// shared on purpose, so only MADS's own is ever tightened.
    pub(super) fn prepare(folder: &Path, is_mads_own: bool) -> io::Result<()> {
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)?;
        let link = fs::symlink_metadata(folder)?;
        let target = fs::metadata(folder)?;
        if link.uid() != raw::user_id() || target.uid() != raw::user_id() {
            Err(io::Error::other("it belongs to another user"))
        } else if target.mode() & 0o077 == 0 {
            Ok(())
        } else if is_mads_own && link.is_dir() {
            fs::set_permissions(folder, fs::Permissions::from_mode(0o700))
        } else {
            Err(io::Error::other(
                "other users can enter it (chmod 700 closes it)",
            ))
        }
    }
}

#[cfg(windows)]
mod platform {
    use std::os::windows::fs::MetadataExt as _;

    use super::*;

    pub(super) type Identity = u64;

    pub(super) fn identity(metadata: &Metadata) -> Identity {
        metadata.last_write_time()
    }

    /// A socket file is a reparse point that is not a link.
    pub(super) fn is_socket(metadata: &Metadata) -> bool {
        const REPARSE_POINT: u32 = 0x400;
        metadata.file_attributes() & REPARSE_POINT != 0 && !metadata.is_symlink()
    }

    pub(super) fn runtime_folder() -> PathBuf {
        let base = std::env::var_os("LOCALAPPDATA").map_or_else(std::env::temp_dir, PathBuf::from);
        base.join("mads").join("run")
    }

    /// The user's profile is private already.
    pub(super) fn prepare(folder: &Path, _is_mads_own: bool) -> io::Result<()> {
        fs::create_dir_all(folder)
    }
}
