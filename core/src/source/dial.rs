//! Finds a broker and connects a socket to it, within the time that a client allows.

use std::net::{SocketAddr, ToSocketAddrs as _};
use std::time::Instant;

use super::{JoinError, JoinOptions};
use crate::Worker;
use crate::discovery::Listener;
use crate::settings::Endpoint;
use crate::sockets::{self, Bell, Event, Monitored};

impl JoinOptions {
    pub(crate) fn find_room(&self, name: &str) -> Result<Endpoint, JoinError> {
        let bell = Bell::new(&self.cancel)?;
        let listener = Listener::start(bell.waker())?;
        let found = self.wait(&bell, &[], || {
            let mut rooms = listener
                .rooms()
                .into_iter()
                .filter(|room| room.name == name);
            Ok(rooms.find_map(|room| Some((room.settings_uri_from_here()?, room.encrypted))))
        })?;
        match found {
            Some((at, encrypted)) if encrypted != self.credentials.is_some() => {
                Err(self.mismatch(at))
            }
            Some((at, _)) => Ok(at),
            None => Err(JoinError::NoSuchRoom {
                room: name.to_owned(),
                seconds: self.timeout.as_secs_f64(),
            }),
        }
    }

    pub(crate) fn ask(&self, at: &Endpoint, frames: &[&[u8]]) -> Result<Vec<Vec<u8>>, JoinError> {
        self.ask_over(&mut self.connect(at, zmq::REQ)?, at, frames)
    }

    pub(crate) fn ask_over(
        &self,
        client: &mut Monitored,
        at: &Endpoint,
        frames: &[&[u8]],
    ) -> Result<Vec<Vec<u8>>, JoinError> {
        sockets::send(
            &mut client.socket,
            frames.iter().map(|&frame| frame.into()).collect(),
        )?;
        let mut reply: Vec<zmq::Message> = Vec::new();
        let answered = self.wait(&Bell::new(&self.cancel)?, &[&client.socket], || {
            Ok(sockets::receive(&client.socket, &mut reply)?.then_some(()))
        })?;
        answered.ok_or_else(|| self.no_answer(at))?;
        Ok(reply.iter().map(|frame| frame.to_vec()).collect())
    }

    /// Each socket has a context of its own, so dropping it waits until its messages have left.
    pub(crate) fn connect(
        &self,
        at: &Endpoint,
        kind: zmq::SocketType,
    ) -> Result<Monitored, JoinError> {
        let numeric = self.look_up(at)?;
        let client = Monitored::new(&zmq::Context::new(), kind)?;
        client
            .socket
            .set_ipv6(numeric.host().is_some_and(|host| host.contains(':')))?;
        // Keepalive detects a broker whose network fails without closing the connection.
        client.socket.set_tcp_keepalive(1)?;
        client.socket.set_tcp_keepalive_idle(10)?;
        client.socket.set_tcp_keepalive_intvl(2)?;
        client.socket.set_tcp_keepalive_cnt(3)?;
        if let Some(credentials) = &self.credentials {
            credentials.apply(&client.socket)?;
        }
        client
            .socket
            .connect(&numeric.to_string())
            .map_err(|error| JoinError::Unreachable {
                reason: sockets::raw::exact_error(error),
                at: at.clone(),
            })?;
        let mut has_hung_up = false;
        let ready = self.wait(&Bell::new(&self.cancel)?, &[&client.events], || {
            match client.next_event() {
                Some(Event::Ready) => return Ok(Some(())),
                Some(Event::Denied) => return Err(JoinError::Denied { at: at.clone() }),
                Some(Event::EncryptionMismatch) => return Err(self.mismatch(at.clone())),
                Some(Event::Disconnected) => has_hung_up = true,
                _ => {}
            }
            Ok(None)
        })?;
        match ready {
            Some(()) => Ok(client),
            None if has_hung_up => Err(JoinError::HangsUp { at: at.clone() }),
            None => Err(self.no_answer(at)),
        }
    }

    /// libzmq would look a name up on its own thread, which nothing can cancel, and hide a failure.
    pub(crate) fn look_up(&self, at: &Endpoint) -> Result<Endpoint, JoinError> {
        let Endpoint::Tcp { host, port } = at.clone() else {
            return Ok(at.clone());
        };
        if host.contains(':') || at.ip().is_some() {
            return Ok(at.clone());
        }
        let (answer, answers) = crossbeam_channel::bounded(1);
        let bell = Bell::new(&self.cancel)?;
        let waker = bell.waker();
        let look_up = move |_| {
            let _ = answer.send((host.as_str(), port).to_socket_addrs());
            waker.wake();
        };
        Worker::spawn("look-up", look_up)?.detach();
        let unreachable = |reason: &str| JoinError::Unreachable {
            at: at.clone(),
            reason: reason.to_owned(),
        };
        let found = self
            .wait(&bell, &[], || Ok(answers.try_recv().ok()))?
            .ok_or_else(|| unreachable("looking up its name takes too long"))?;
        // A MADS broker listens on IPv4 unless it is told otherwise.
        match found.into_iter().flatten().min_by_key(SocketAddr::is_ipv6) {
            Some(SocketAddr::V4(address)) => Ok(Endpoint::tcp(address.ip().to_string(), port)),
            Some(SocketAddr::V6(address)) => Ok(Endpoint::tcp(format!("[{}]", address.ip()), port)),
            None => Err(unreachable("no computer of that name was found")),
        }
    }

    /// Tries whenever the bell rings or a socket is readable. There is no result if the time runs
    /// out.
    fn wait<T>(
        &self,
        bell: &Bell,
        sockets: &[&zmq::Socket],
        mut attempt: impl FnMut() -> Result<Option<T>, JoinError>,
    ) -> Result<Option<T>, JoinError> {
        let start = Instant::now();
        loop {
            if self.cancel.is_cancelled() {
                return Err(JoinError::Cancelled);
            }
            let result = attempt()?;
            if result.is_some() || start.elapsed() >= self.timeout {
                return Ok(result);
            }
            bell.wait(sockets, self.timeout.saturating_sub(start.elapsed()))?;
        }
    }

    pub(super) fn no_answer(&self, at: &Endpoint) -> JoinError {
        JoinError::NoAnswer {
            at: at.clone(),
            seconds: self.timeout.as_secs_f64(),
        }
    }

    fn mismatch(&self, at: Endpoint) -> JoinError {
        match self.credentials {
            Some(_) => JoinError::TakesNoKeys { at },
            None => JoinError::NeedsKeys { at },
        }
    }
}
