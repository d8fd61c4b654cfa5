//! The broker's three sockets: XSUB for publishers, XPUB for subscribers, and ROUTER for settings.
//!
//! The engine touches no socket and no clock. It is told the time, and moves bytes through
//! [`Links`], so tests run it over fake ones. It waits for nothing, and decodes no payload.

mod access;
mod backlog;
mod bound;
mod buffer;
mod connection;
mod demand;
mod editors;
#[cfg(any(test, fuzzing))]
mod fake;
mod forward;
mod intake;
mod journal_tap;
mod lane;
mod ledger;
mod memory;
mod overhearing;
mod own_taps;
mod pause;
mod queue;
mod reach;
mod reading;
mod receive;
mod requests;
mod routes;
mod scan;
mod send;
mod subscriptions;
mod tap;
mod tap_budget;
#[cfg(test)]
mod tests;
mod upkeep;

use std::collections::{BTreeSet, VecDeque};
use std::io::IoSlice;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub(super) use access::{Authenticator, Denial};
use backlog::Backlog;
use bound::Allowances;
use buffer::Pool;
use bytes::Bytes;
use connection::Connection;
use demand::Demand;
pub(super) use editors::EditRequest;
#[cfg(any(test, fuzzing))]
pub(crate) use fake::{check_stream, stream_seeds};
use foldhash::HashMap;
use intake::Intake;
pub(super) use journal_tap::JournalTap;
pub(super) use memory::Memory;
#[cfg(test)]
pub(super) use overhearing::Beat;
use overhearing::Overhearing;
pub(super) use overhearing::{Beats, Overheard, is_overheard};
pub(super) use own_taps::OwnTap;
use own_taps::OwnTaps;
use pause::PauseBuffer;
use routes::Routes;
pub(super) use scan::Limits;
use scan::Scanned;
use send::LargeMessages;
pub(super) use send::Sealing;
pub(super) use tap::Tap;
use upkeep::Reports;

use super::attachments::Attachment;
use super::counters::Meters;
use super::reply::Answers;
use super::report::{Report, Reporter};
use super::{Count, Refusal};
use crate::settings::{Heartbeat, Role};
use crate::topic::{self, Watch};
use crate::zmtp::codec::{Codec, SocketKind};

/// Never used twice in one process.
pub(crate) type PeerId = u64;
pub(super) type ListenerId = u64;

/// The engine's way to its peers, and to the threads that do slow work for it. No call waits.
pub(super) trait Links {
    /// There is nothing once the peer has gone.
    fn read(&mut self, peer: PeerId, buffer: &mut [u8]) -> Option<Received>;

    /// Returns how much was taken. If that is not all, [`Engine::on_writable`] follows once there
    /// is room, or [`Engine::on_readable`] if the peer has gone.
    fn write(&mut self, peer: PeerId, slices: &[IoSlice<'_>]) -> usize;

    /// What an ipc peer has not read of what was written, in any unit. It is 0 if the system does
    /// not tell.
    fn unread_bytes(&self, peer: PeerId) -> usize;

    fn close(&mut self, peer: PeerId);

    /// Closes so that the peer learns of it, however long it cannot be reached. A subscriber sends
    /// nothing, so otherwise it might never reconnect.
    fn close_gracefully(&mut self, peer: PeerId);

    /// Runs the job, and sends it back as [`Order::Sealed`].
    fn seal(&mut self, job: Sealing);

    /// Adds the file to the reply, and sends that back as [`Order::Reply`]. It refuses if too many
    /// are waiting.
    fn attach(&mut self, job: Attachment) -> Result<(), Attachment>;
}

pub(super) struct Received {
    pub bytes: usize,
    /// Whether to read again without waiting for [`Engine::on_readable`].
    pub has_more: bool,
}

/// In seconds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Now {
    pub unix: f64,
    /// On a clock that never jumps.
    pub uptime: f64,
}

/// Where a new peer has come in, and from where.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub role: Role,
    pub listener: ListenerId,
    /// There is none over ipc.
    pub address: Option<SocketAddr>,
    pub process: Option<u32>,
}

/// All that a relaunch can change, but the addresses.
#[derive(Clone)]
pub(super) struct Setup {
    pub authenticator: Authenticator,
    pub logs_admissions: bool,
    pub limits: Limits,
    pub max_queue_bytes: usize,
    pub heartbeat: Option<Heartbeat>,
    pub has_subscription_table: bool,
    /// For the edit service's engine: where its requests go.
    pub editors: Option<crossbeam_channel::Sender<EditRequest>>,
}

pub(super) enum Order {
    /// Peers that it would not let in are disconnected.
    Configure(Box<Setup>),
    Serve(Box<Answers>),
    Pause,
    Resume,
    /// The reply names the subscribers that it goes to.
    Publish(Vec<Vec<u8>>, crossbeam_channel::Sender<Vec<PeerId>>),
    Watch(Watch),
    TapForAlarms(Option<OwnTap>),
    TapForJournal(Option<Box<JournalTap>>),
    /// Sends the frames to these subscribers alone, even in a pause.
    SendTo(Vec<PeerId>, Vec<Vec<u8>>),
    /// Asks publishers for the agents' events, whoever else wants them.
    Overhear,
    /// The same for their answers on `info`; or no longer.
    HearAnswers(bool),
    /// Reports the peers now, rather than at a tick.
    Report,
    Reply(PeerId, Vec<Bytes>),
    Sealed(Sealing),
    #[cfg(test)]
    Panic,
}

/// Why a connection ends.
#[derive(Debug)]
pub(super) enum Departure {
    /// The peer has closed it.
    Left,
    /// The broker has, at a stop or a relaunch.
    Closed,
    Refused(Refusal),
    /// It was owed most when the queues passed their bound.
    Overflow,
    /// For this reason.
    Dropped(String),
}

pub(super) struct Engine<L> {
    pub links: L,
    setup: Setup,
    answers: Option<Answers>,
    now: Now,
    tick_due: f64,
    peers: HashMap<PeerId, Box<Connection>>,
    /// Those that have finished their handshake.
    publishers: BTreeSet<PeerId>,
    /// The peers that get a read, and a write, in the next turn.
    readable: VecDeque<PeerId>,
    writable: VecDeque<PeerId>,
    /// The administrators whose requests the edit service has yet to get.
    waiting_editors: VecDeque<PeerId>,
    routes: Routes,
    demand: Demand,
    pause: Option<PauseBuffer>,
    tap: Option<Tap>,
    own_taps: OwnTaps,
    backlog: Backlog,
    allowances: Allowances,
    intake: Intake,
    large: LargeMessages,
    pool: Pool,
    scanned: Scanned,
    reports: Reports,
    overhearing: Overhearing,
    hears_answers: bool,
    meters: Arc<Meters>,
    reporter: Reporter,
}

impl<L: Links> Engine<L> {
    pub(super) fn new(
        links: L,
        setup: Setup,
        tap: Option<Tap>,
        meters: Arc<Meters>,
        reporter: Reporter,
    ) -> Self {
        Self {
            links,
            setup,
            answers: None,
            now: Now::default(),
            tick_due: 0.0,
            peers: HashMap::default(),
            publishers: BTreeSet::new(),
            readable: VecDeque::new(),
            writable: VecDeque::new(),
            waiting_editors: VecDeque::new(),
            routes: Routes::default(),
            demand: Demand::default(),
            pause: None,
            tap,
            own_taps: OwnTaps::default(),
            backlog: Backlog::new(meters.queued.clone()),
            allowances: Allowances::default(),
            intake: Intake::default(),
            large: LargeMessages::default(),
            pool: Pool::default(),
            scanned: Scanned::default(),
            reports: Reports::default(),
            overhearing: Overhearing::default(),
            hears_answers: false,
            meters,
            reporter,
        }
    }

    pub(super) fn set_time(&mut self, now: Now) {
        self.now = now;
    }

    pub(super) fn on_accept(&mut self, id: PeerId, arrival: Arrival) {
        self.make_room_for_editor();
        let keys = self
            .setup
            .authenticator
            .pair_for(arrival.address.map(|at| at.ip()));
        let kind = match arrival.role {
            Role::Publisher => SocketKind::XSub,
            Role::Subscriber => SocketKind::XPub,
            Role::Settings => SocketKind::Router,
        };
        let codec = Codec::server(kind, keys, self.limits_of(arrival.role).message);
        let peer = Connection::new(arrival, codec, keys.is_some(), self.now);
        self.peers.insert(id, Box::new(peer));
        self.begin_greeting(id);
    }

    pub(super) fn on_readable(&mut self, id: PeerId) {
        if let Some(peer) = self.peers.get_mut(&id)
            && !std::mem::replace(&mut peer.awaits_read, true)
        {
            self.readable.push_back(id);
        }
    }

    pub(super) fn on_writable(&mut self, id: PeerId) {
        if let Some(peer) = self.peers.get_mut(&id).filter(|peer| peer.is_blocked) {
            peer.is_blocked = false;
            peer.liveness.drained_at = self.now.uptime;
            self.write_later(id);
        }
    }

    pub(super) fn handle(&mut self, order: Order) {
        match order {
            Order::Configure(setup) => self.configure(*setup),
            Order::Serve(answers) => self.answers = Some(*answers),
            Order::Pause => self.pause(),
            Order::Resume => self.resume(),
            Order::Publish(frames, reply) => {
                let _ = reply.try_send(
                    self.routes
                        .matching(frames.first().map_or(&[], Vec::as_slice)),
                );
                self.publish(&frames);
            }
            Order::Watch(watch) => self.watch(watch),
            Order::TapForAlarms(tap) => self.set_alarm_tap(tap),
            Order::TapForJournal(tap) => self.set_journal_tap(tap),
            Order::Report => self.report_peers_now(),
            Order::SendTo(ids, frames) => self.send_to(&ids, &frames),
            Order::Overhear => _ = self.demand.change(true, topic::AGENT_EVENT.as_bytes()),
            Order::HearAnswers(is_on) => {
                if std::mem::replace(&mut self.hears_answers, is_on) != is_on {
                    self.demand.change(is_on, topic::INFO.as_bytes());
                }
            }
            Order::Reply(id, frames) => {
                self.reply(id, frames);
                self.pass_edit_requests();
            }
            Order::Sealed(job) => self.on_sealed(job),
            #[cfg(test)]
            Order::Panic => panic!("as ordered"),
        }
    }

    /// Gives each peer that is ready one read and one write, so that none starves another. Returns
    /// the seconds that may pass before the next turn, unless something happens.
    pub(super) fn turn(&mut self) -> f64 {
        for _ in 0..self.readable.len() {
            let Some((id, peer)) = self
                .readable
                .pop_front()
                .and_then(|id| Some((id, self.peers.get_mut(&id)?)))
            else {
                continue;
            };
            peer.awaits_read = false;
            match self.read(id) {
                Ok(has_more) if has_more => self.on_readable(id),
                Ok(_) => {}
                Err(departure) => self.close(id, departure),
            }
        }
        if self.now.uptime >= self.tick_due {
            self.tick_due = self.now.uptime + self.tick();
        }
        self.tell_publishers();
        for _ in 0..self.writable.len() {
            let Some((id, peer)) = self
                .writable
                .pop_front()
                .and_then(|id| Some((id, self.peers.get_mut(&id)?)))
            else {
                continue;
            };
            peer.awaits_write = false;
            match self.write(id) {
                Ok(has_more) if has_more => self.write_later(id),
                Ok(_) => {}
                Err(departure) => self.close(id, departure),
            }
        }
        self.end_allowances();
        if let Some(tap) = &mut self.tap {
            tap.deliver(self.now.uptime);
        }
        let due = self.deliver_to_own_taps().min(self.tick_due);
        let is_busy = !self.readable.is_empty() || !self.writable.is_empty();
        if is_busy { 0.0 } else { due - self.now.uptime }
    }

    /// Begins a stop: what a pause holds is released, and only the subscribers stay.
    pub(super) fn wind_down(&mut self) {
        // What has reached the broker is not left unread.
        for id in self.publishers.clone() {
            self.on_readable(id);
        }
        self.turn();
        self.resume();
        self.setup.has_subscription_table = false;
        self.close_where(|peer| peer.role != Role::Subscriber);
        if let Some(tap) = &mut self.tap {
            tap.finish();
        }
    }

    /// Whether no peer is owed anything, or owes the answer to a PING.
    pub(super) fn has_sent_all(&self) -> bool {
        self.peers.values().all(|peer| {
            let owes_answer = peer.address.is_some() && peer.liveness.doubted_since.is_some();
            peer.queued_bytes() == 0 && peer.codec.is_some() && !owes_answer
        })
    }

    pub(super) fn close_listener(&mut self, listener: ListenerId) {
        self.close_where(|peer| peer.listener == listener);
    }

    pub(super) fn close_all(&mut self) {
        for id in Vec::from_iter(self.peers.keys().copied()) {
            self.close(id, Departure::Closed);
        }
    }

    pub(super) fn close(&mut self, id: PeerId, departure: Departure) {
        let Some(peer) = self.peers.remove(&id) else {
            return;
        };
        // Such a peer has only a few bytes to come, which tell it why.
        if matches!(departure, Departure::Refused(_)) && !peer.is_ready {
            self.links.write(id, &peer.wire.slices(send::MAX_SLICES));
        }
        let is_cut = matches!(departure, Departure::Overflow | Departure::Dropped(_));
        // Its answer to a PING would reset a closed socket, which would lose what that still holds.
        let owes_answer =
            matches!(departure, Departure::Closed) && peer.liveness.doubted_since.is_some();
        if (is_cut || owes_answer) && peer.role == Role::Subscriber {
            self.links.close_gracefully(id);
        } else {
            self.links.close(id);
        }
        self.backlog.leave(id, &peer.cursor);
        self.release_intake(id);
        self.publishers.remove(&id);
        for prefix in &peer.prefixes {
            self.cancel(id, prefix.as_bytes());
        }
        if peer.codec.is_some() {
            self.release_large(id);
        }
        self.reports.peers_have_changed |= peer.is_ready;
        let lost = if peer.role == Role::Subscriber {
            peer.owed()
        } else {
            Count::default()
        };
        self.meters.undelivered.fetch_add(lost.messages, Relaxed);
        self.meters
            .overflows
            .fetch_add(matches!(departure, Departure::Overflow).into(), Relaxed);
        self.overhearing.report_copies_of(id, &self.reporter);
        let carried_data = peer.is_ready && peer.role != Role::Settings;
        if carried_data || !matches!(departure, Departure::Left | Departure::Closed) {
            self.reporter.send(Report::Departed {
                peer: Box::new(peer.describe(id, self.now)),
                departure,
                lost,
            });
        }
    }

    fn close_where(&mut self, is_meant: impl Fn(&Connection) -> bool) {
        let meant: Vec<PeerId> = self
            .peers
            .iter()
            .filter(|(_, peer)| is_meant(peer))
            .map(|(&id, _)| id)
            .collect();
        for id in meant {
            self.dismiss(id, Departure::Closed);
        }
    }

    fn configure(&mut self, setup: Setup) {
        let own_key = |setup: &Setup| setup.authenticator.own_pair().map(|pair| pair.public);
        if own_key(&setup) != own_key(&self.setup) {
            self.close_where(|peer| peer.address.is_some() || !setup.authenticator.trusts_ipc);
        }
        self.setup = setup;
        let mut denied = Vec::new();
        for (&id, peer) in self
            .peers
            .iter_mut()
            .filter(|(_, peer)| peer.is_ready || peer.key.is_some())
        {
            let host = peer.address.map(|address| address.ip());
            match self.setup.authenticator.decide(host, peer.key) {
                Ok(name) => peer.key_name = name.map(str::to_owned),
                Err(denial) => {
                    denied.push((id, Refusal::denied(host, denial, peer.key, self.now.unix)))
                }
            }
        }
        for (id, refusal) in denied {
            self.dismiss(id, Departure::Refused(refusal));
        }
        self.reports.peers_have_changed = true;
        self.tick_due = self.now.uptime;
    }
}
