//! Passes an administrator's requests to the edit service, one at a time.

use std::net::IpAddr;

use bytes::Bytes;

use super::{Departure, Engine, Links, PeerId};

/// Over tcp, a newcomer past this many takes the place of the one that has been silent longest.
pub(crate) const MAX_EDITORS: usize = 32;

pub(crate) struct EditRequest {
    pub peer: PeerId,
    /// There is none over ipc.
    pub host: Option<IpAddr>,
    pub key_name: Option<String>,
    /// The frames that the reply must begin with.
    pub envelope: Vec<Bytes>,
    pub frames: Vec<Bytes>,
}

/// What stands between an administrator and the next request.
#[derive(Default)]
pub(super) struct Exchange {
    pub awaits_reply: bool,
    /// Its connection ends once it has the reply.
    pub is_last: bool,
}

impl<L: Links> Engine<L> {
    pub(super) fn on_edit_request(
        &mut self,
        id: PeerId,
        envelope: &[&[u8]],
        body: &[&[u8]],
    ) -> Result<(), Departure> {
        let (Some(peer), Some(editors), false) = (
            self.peers.get_mut(&id),
            &self.setup.editors,
            envelope.is_empty(),
        ) else {
            return Ok(());
        };
        if peer.exchange.awaits_reply || peer.exchange.is_last || peer.queued_bytes() > 0 {
            return Err(Departure::Dropped(
                "it does not wait for its replies".into(),
            ));
        }
        peer.exchange.awaits_reply = true;
        let copy = |frames: &[&[u8]]| {
            frames
                .iter()
                .map(|frame| Bytes::copy_from_slice(frame))
                .collect()
        };
        let request = EditRequest {
            peer: id,
            host: peer.address.map(|at| at.ip()),
            key_name: peer.key_name.clone(),
            envelope: copy(envelope),
            frames: copy(body),
        };
        editors
            .try_send(request)
            .map_err(|_| Departure::Dropped("too many requests are waiting".into()))
    }

    /// Closes a connection. An administrator whose own command has caused that is answered first.
    pub(super) fn dismiss(&mut self, id: PeerId, departure: Departure) {
        let is_edit_service = self.setup.editors.is_some();
        match self.peers.get_mut(&id) {
            Some(peer)
                if is_edit_service
                    && peer.is_ready
                    && (peer.exchange.awaits_reply || peer.queued_bytes() > 0) =>
            {
                peer.exchange.is_last = true
            }
            _ => self.close(id, departure),
        }
    }

    pub(super) fn make_room_for_editor(&mut self) {
        let over_tcp = self.peers.iter().filter(|(_, peer)| peer.address.is_some());
        if self.setup.editors.is_some()
            && over_tcp.clone().count() >= MAX_EDITORS
            && let Some((&id, _)) = over_tcp.min_by(|(_, a), (_, b)| {
                a.is_ready
                    .cmp(&b.is_ready)
                    .then(a.liveness.heard_at.total_cmp(&b.liveness.heard_at))
            })
        {
            self.close(id, Departure::Closed);
        }
    }
}
