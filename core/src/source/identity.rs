//! What tells one network from another, however its broker is reached.

use std::fmt::{self, Write as _};
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::{Address, JoinError, Network};
use crate::discovery::{Listener, Room};
use crate::settings::Addresses;
use crate::{Value, Waker, host, wire};

const DIGEST_BYTES: usize = 16;
/// A broker advertises itself each second.
const ADVERT_WAIT: Duration = Duration::from_millis(1500);

/// A digest, so that it gives away no path. It outlasts edits of the settings, and restarts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Identity(String);

impl Identity {
    /// Of the network that this computer serves from that file, with the broker's keys in `section`.
    pub fn of_file(path: &Path, section: &str) -> Self {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        Self::of(&[&host::fingerprint(), &path.to_string_lossy(), section])
    }

    fn of(parts: &[&str]) -> Self {
        let digest = Sha256::digest(parts.join("\0"));
        let mut text = String::new();
        for byte in digest.iter().take(DIGEST_BYTES) {
            let _ = write!(text, "{byte:02x}");
        }
        Self(text)
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Network {
    /// Asks the broker. MADS's own tells of no file, so it is known by its computer and its port,
    /// and before 3.0 by its numeric address.
    pub fn identity(&self) -> Result<Identity, JoinError> {
        if let Some(stated) = text_in(&self.ask("admin")?, "network")
            && stated.len() == 2 * DIGEST_BYTES
            && stated.bytes().all(|byte| byte.is_ascii_hexdigit())
        {
            return Ok(Identity(stated));
        }
        if let Some(computer) = text_in(&self.ask("transport")?, "host_token") {
            // Through a tunnel, the port that was dialled is not the broker's.
            let socket = Addresses::of(self.settings(), "broker").map(|it| it.settings);
            let port = socket.ok().and_then(|it| it.port()).or(self.uri().port());
            return Ok(Identity::of(&[&computer, &port.unwrap_or(0).to_string()]));
        }
        let numeric = self.options.look_up(self.uri())?;
        Ok(Identity::of(&[&numeric.to_string()]))
    }

    /// Whether that address spells this broker's in another way. It only looks the names up.
    pub fn is_at(&self, address: &Address) -> bool {
        let Address::Uri(other) = address else {
            return false;
        };
        let numeric = |at| self.options.look_up(at).ok();
        other.port() == self.uri().port()
            && numeric(other).is_some_and(|it| Some(it) == numeric(self.uri()))
    }

    /// The room that this broker advertises, if that is heard here. It listens for a moment.
    pub fn room(&self) -> Option<Address> {
        let here = Some(self.options.look_up(self.uri()).ok()?);
        let (waker, news) = Waker::channel();
        let listener = Listener::start(waker).ok()?;
        let deadline = Instant::now() + ADVERT_WAIT;
        loop {
            let mut rooms = listener.rooms().into_iter();
            let is_own =
                |it: &Room| it.settings_uri() == here || it.settings_uri_from_here() == here;
            if let Some(room) = rooms.find(is_own) {
                return Some(Address::Room(room.name));
            }
            news.recv_deadline(deadline).ok()?;
        }
    }
}

/// The text under a key of the JSON that ends a reply.
fn text_in(reply: &[Vec<u8>], key: &str) -> Option<String> {
    let json = wire::parse_json(reply.last()?).ok()?;
    let text = json.get(key).and_then(Value::as_str)?;
    (!text.is_empty()).then(|| text.to_owned())
}
