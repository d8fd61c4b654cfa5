//! An address that the broker has bound.

use std::io;

use socket2::Socket;

use super::driver::{self, Command, Driver};
use super::engine::ListenerId;
use super::ipc::SocketFile;
use crate::listen;
use crate::settings::{Endpoint, Role};

pub(super) struct Listener {
    pub id: ListenerId,
    pub role: Role,
    /// As the settings have it.
    pub wanted: Endpoint,
    pub bound: Endpoint,
    file: Option<SocketFile>,
    /// Until the engine has it.
    socket: Option<Socket>,
}

impl Listener {
    pub(super) fn bind(role: Role, wanted: &Endpoint) -> io::Result<Self> {
        let (socket, bound, file) = match wanted {
            Endpoint::Ipc(path) => {
                let (socket, file) = SocketFile::bind(path).map_err(io::Error::other)?;
                (socket, wanted.clone(), Some(file))
            }
            Endpoint::Tcp { .. } => {
                listen::bind(wanted).map(|(socket, bound)| (socket, bound, None))?
            }
        };
        Ok(Self {
            id: driver::next_id(),
            role,
            wanted: wanted.clone(),
            bound,
            file,
            socket: Some(socket),
        })
    }

    pub(super) fn hand_to(&mut self, driver: &Driver) {
        if let Some(socket) = self.socket.take() {
            driver
                .mailbox
                .send(Command::Listen(self.id, self.role, socket));
        }
    }

    /// One whose file has been removed serves nobody new.
    pub(super) fn serves(&self, role: Role, wanted: &Endpoint) -> bool {
        self.role == role
            && self.wanted == *wanted
            && self.file.as_ref().is_none_or(SocketFile::is_in_place)
    }
}
