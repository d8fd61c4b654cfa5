//! Hears adverts.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use socket2::{Domain, Socket, Type};
use tokio::net::UdpSocket;

use super::PORT;
use super::room::{Room, Rooms};
use crate::{Cancel, Waker, Worker, worker};

/// Keeps a list of the rooms on the local network until it is dropped. It sends nothing.
#[derive(Debug)]
pub struct Listener {
    rooms: Arc<Mutex<Rooms>>,
    _worker: Worker,
}

impl Listener {
    /// Starts listening. `waker` is called when the list changes.
    pub fn start(waker: Waker) -> io::Result<Self> {
        Self::on(shared_socket()?, waker)
    }

    fn on(socket: std::net::UdpSocket, waker: Waker) -> io::Result<Self> {
        let runtime = worker::runtime()?;
        let socket = runtime.block_on(async { UdpSocket::from_std(socket) })?;
        let rooms: Arc<Mutex<Rooms>> = Arc::default();
        let list = rooms.clone();
        let listen = async move |cancel: Cancel| {
            let mut tick = tokio::time::interval(Duration::from_secs(1));
            loop {
                let changed = tokio::select! {
                    room = next_advert(&socket) => list.lock().hear(room, Instant::now()),
                    _ = tick.tick() => list.lock().expire(Instant::now()),
                    () = cancel.cancelled() => return,
                };
                if changed {
                    waker.wake();
                }
            }
        };
        Ok(Self {
            rooms,
            _worker: Worker::spawn("discovery", move |cancel| runtime.block_on(listen(cancel)))?,
        })
    }

    /// The rooms heard in the last few seconds, by name.
    pub fn rooms(&self) -> Vec<Room> {
        self.rooms.lock().list()
    }
}

/// The discovery port, shared with every other listener on this computer.
pub(super) fn shared_socket() -> io::Result<std::net::UdpSocket> {
    let socket = Socket::new(Domain::IPV4, Type::DGRAM, None)?;
    socket.set_reuse_address(true)?;
    #[cfg(all(unix, not(target_os = "linux")))]
    socket.set_reuse_port(true)?;
    socket.set_nonblocking(true)?;
    socket
        .bind(&SocketAddr::from((Ipv4Addr::UNSPECIFIED, PORT)).into())
        .map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("cannot listen on UDP port {PORT}: {error}"),
            )
        })?;
    Ok(socket.into())
}

/// Waits for a valid advert, and skips anything else.
pub(super) async fn next_advert(socket: &UdpSocket) -> Room {
    let mut buffer: [u8; 4096] = [0; 4096];
    loop {
        match socket.recv_from(&mut buffer).await {
            Ok((length, sender)) => {
                if let Some(room) = Room::parse(&buffer[..length], sender.ip()) {
                    return room;
                }
            }
            // Windows reports an oversized datagram this way. The pause keeps a lasting fault
            // from spinning.
            Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hears_a_room_among_junk() {
        let socket = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_nonblocking(true).unwrap();
        let address = socket.local_addr().unwrap();
        let (news, heard) = crossbeam_channel::unbounded();
        let listener = Listener::on(socket, Waker::new(move || news.send(()).unwrap())).unwrap();

        let sender = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
        let advert = br#"{"ip":"127.0.0.1","room":"lab","ports":{}}"#;
        for datagram in [&b""[..], &[b'['; 9000], advert] {
            sender.send_to(datagram, address).unwrap();
        }
        heard.recv_timeout(Duration::from_secs(10)).unwrap();
        let names: Vec<_> = listener.rooms().into_iter().map(|room| room.name).collect();
        assert_eq!(names, ["lab"]);
    }
}
