//! Passes an administrator's requests to the edit service, one at a time.

use std::net::IpAddr;

use bytes::Bytes;

use super::connection::Connection;
use super::{Departure, Engine, Links, PeerId};

/// Over tcp, a newcomer past this many takes the place of one that has long been silent.
const MAX_IDLE_EDITORS: usize = 32;
const IDLE_SECONDS: f64 = 10.0;
/// Past this many, it takes the place of the one that has been silent longest.
const MAX_EDITORS: usize = 128;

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
    /// Its request, while the service is at work on another.
    request: Option<EditRequest>,
}

impl<L: Links> Engine<L> {
    pub(super) fn on_edit_request(
        &mut self,
        id: PeerId,
        envelope: &[&[u8]],
        body: &[&[u8]],
    ) -> Result<(), Departure> {
        let Some(peer) = self.peers.get_mut(&id) else {
            return Ok(());
        };
        if self.setup.editors.is_none() || envelope.is_empty() {
            return Ok(());
        }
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
        peer.exchange.request = Some(EditRequest {
            peer: id,
            host: peer.address.map(|at| at.ip()),
            key_name: peer.key_name.clone(),
            envelope: copy(envelope),
            frames: copy(body),
        });
        self.waiting_editors.push_back(id);
        self.pass_edit_requests();
        Ok(())
    }

    /// Requests wait with their connections until the service has room, so none is refused.
    pub(super) fn pass_edit_requests(&mut self) {
        while let Some(editors) = self.setup.editors.as_ref().filter(|it| !it.is_full())
            && let Some(id) = self.waiting_editors.pop_front()
        {
            let peer = self.peers.get_mut(&id);
            if let Some(request) = peer.and_then(|it| it.exchange.request.take()) {
                let _fails_only_at_a_stop = editors.try_send(request);
            }
        }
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
        if self.setup.editors.is_none() {
            return;
        }
        let over_tcp = self.peers.iter().filter(|(_, peer)| peer.address.is_some());
        let count = over_tcp.clone().count();
        let is_idle = |peer: &Connection| {
            !peer.exchange.awaits_reply && self.now.uptime - peer.liveness.heard_at >= IDLE_SECONDS
        };
        let may_go = |peer: &Connection| {
            count >= MAX_EDITORS || (count >= MAX_IDLE_EDITORS && is_idle(peer))
        };
        let first_to_go = over_tcp
            .filter(|(_, peer)| may_go(peer))
            .min_by(|(_, a), (_, b)| {
                let by_silence = a.liveness.heard_at.total_cmp(&b.liveness.heard_at);
                a.is_ready.cmp(&b.is_ready).then(by_silence)
            });
        if let Some((&id, _)) = first_to_go {
            self.close(id, Departure::Closed);
        }
    }
}
