//! Takes what the engine reports, and what the counters say, into the status and the log.

use std::time::{Duration, Instant};

use super::Supervisor;
use crate::broker::engine::{Departure, is_overheard};
use crate::broker::launch::Launched;
use crate::broker::report::Report;
use crate::broker::roster::Ending;
use crate::broker::{Count, Level, LogLine, Peer, Rate, Refusal};
use crate::text::counted;
use crate::{Value, topic, wire};

/// Seconds of traffic that the status remembers.
const RATE_HISTORY: usize = 120;
const SILENCE_STEP: usize = 20;
const MAX_REFUSALS: usize = 50;
/// A logger that has said nothing for this long has gone.
const LOGGER_SILENCE: Duration = Duration::from_secs(4);

impl Supervisor {
    pub(super) fn follow_reports(&mut self) {
        // Only those that wait now, or a flood would never let this return.
        for _ in 0..self.reports.len() {
            if let Ok(report) = self.reports.try_recv() {
                self.follow_report(report);
            }
        }
    }

    pub(super) fn follow_report(&mut self, report: Report) {
        let now = self.now();
        match report {
            Report::Log(line) => self.cell.log(line),
            Report::Peers {
                peers,
                have_changed,
            } => {
                self.roster.set_peers(peers, have_changed, now);
            }
            Report::Fetched(fetch) => {
                let text = format!(
                    "Sending settings to agent {} ({})",
                    fetch.agent, fetch.version
                );
                self.cell.log(LogLine::new(Level::Info, text));
                self.roster.note_fetch(&fetch);
            }
            Report::Refused(refusal) => self.note_refusal(refusal),
            Report::Overheard(copies) => {
                for copy in copies {
                    self.overhear(copy.peer, &copy.message);
                }
            }
            Report::Alarms => self.follow_alarms(),
            Report::Beats(beats) => self.roster.note_beats(beats),
            Report::Departed {
                peer,
                departure,
                lost,
            } => self.note_departure(*peer, departure, lost),
        }
    }

    fn note_departure(&mut self, peer: Peer, departure: Departure, lost: Count) {
        let ending = match departure {
            Departure::Closed => Ending::Closed,
            Departure::Refused(_) => Ending::Denied,
            _ => Ending::Left,
        };
        match departure {
            Departure::Refused(refusal) if lost.messages == 0 => self.note_refusal(refusal),
            Departure::Left | Departure::Closed if lost.messages == 0 => {}
            departure => _ = self.departures.insert(peer.id, (departure, lost)),
        }
        self.roster.note_departure(peer, ending);
    }

    pub(super) fn log_departures(&mut self, left: &[Peer]) {
        for peer in left {
            if let Some((departure, lost)) = self.departures.remove(&peer.id) {
                self.log_departure(peer, departure, lost);
            }
        }
    }

    fn log_departure(&mut self, peer: &Peer, departure: Departure, lost: Count) {
        let who = format!("the {} at {peer}", peer.role);
        let (level, mut text) = match departure {
            Departure::Refused(refusal) => {
                self.note_refusal(refusal);
                (
                    Level::Warning,
                    format!("Disconnected {who}, which is no longer allowed"),
                )
            }
            Departure::Left => (
                Level::Warning,
                format!("Messages were still waiting for {who} when it left"),
            ),
            Departure::Closed => (
                Level::Error,
                format!("Closed the connection of {who} before it had everything"),
            ),
            Departure::Overflow => (
                Level::Error,
                format!("Overflow: disconnected {who}, which was not keeping up"),
            ),
            Departure::Dropped(reason) => (
                Level::Error,
                format!("Disconnected {who}, because {reason}"),
            ),
        };
        if lost.messages > 0 {
            let count = counted(lost.messages as usize, "message");
            let mib = lost.bytes as f64 / f64::from(1 << 20);
            text += &format!(". It loses {count} ({mib:.1} MiB)");
        }
        self.cell.log(LogLine::new(level, text));
    }

    fn overhear(&mut self, peer: Option<u64>, message: &wire::Message) {
        let name = str::from_utf8(message.topic()).unwrap_or_default();
        if let Some(peer) = peer
            && !is_overheard(message.topic())
        {
            return self.roster.note_sample(peer, message);
        }
        let Ok(payload) = wire::decode(message).payload else {
            return;
        };
        let at = message.received_at();
        match (name, peer) {
            (topic::AGENT_EVENT, Some(peer)) => self.roster.note_event(peer, &payload, at),
            (topic::CLOCKSYNC, Some(peer)) => self.roster.note_clock(peer, &payload, at),
            (topic::INFO, Some(peer)) => self.roster.note_info(peer, &payload, at),
            (topic::CONTROL, _)
                if let Some(command) = payload.get("cmd").and_then(Value::as_str) =>
            {
                self.note_control(command)
            }
            (topic::LOGGER_STATUS, _) => {
                self.status.logger_paused = payload.get("logger_paused").and_then(Value::as_bool);
                self.logger_heard_at = Instant::now();
            }
            _ => {}
        }
    }

    /// A refused client keeps trying, so only its first attempt is logged.
    fn note_refusal(&mut self, mut new: Refusal) {
        if let Some(revoked) = self
            .revoked
            .iter()
            .find(|it| Some(it.key) == new.unknown_key)
        {
            new.reason = format!("Revoked key {}", revoked.name);
            new.is_revoked = true;
        }
        let refusals = &mut self.status.refusals;
        let kind = |refusal: &Refusal| (refusal.host, refusal.reason.clone(), refusal.unknown_key);
        if let Some(earlier) = refusals
            .iter_mut()
            .find(|earlier| kind(earlier) == kind(&new))
        {
            new.attempts += earlier.attempts;
            *earlier = new;
            return;
        }
        let place = new.host.map_or("ipc".to_owned(), |ip| ip.to_string());
        self.cell.log(LogLine::new(
            Level::Warning,
            format!("Refused a client at {place}: {}", new.reason),
        ));
        refusals.drain(..refusals.len().saturating_sub(MAX_REFUSALS - 1));
        refusals.push(new);
    }

    /// Silence is added in steps, and then not at all, so that an idle window can rest.
    fn note_rate(&mut self, rate: Rate) {
        let rates = &mut self.status.rates;
        let silence = Rate::default();
        if rate == silence {
            if rates.iter().all(|&past| past == silence) {
                return;
            }
            if rates.back() == Some(&silence) && self.silent_seconds + 1 < SILENCE_STEP {
                self.silent_seconds += 1;
                return;
            }
        }
        rates.extend(std::iter::repeat_n(
            silence,
            std::mem::take(&mut self.silent_seconds),
        ));
        rates.push_back(rate);
        rates.drain(..rates.len().saturating_sub(RATE_HISTORY));
    }

    pub(super) fn tick(&mut self) {
        let counters = self.cell.meters.read();
        let now = Instant::now();
        let seconds = (now - std::mem::replace(&mut self.counted_at, now)).as_secs_f64();
        let rate = Rate::between(&self.status.counters, &counters, seconds);
        self.note_rate(rate);
        self.status.counters = counters;
        if self.logger_heard_at.elapsed() > LOGGER_SILENCE {
            self.status.logger_paused = None;
        }
        match self.reporter.take_skipped() {
            0 => {}
            skipped => self.log(
                Level::Warning,
                format!("{skipped} events came too fast to be logged"),
            ),
        }
        if self.launched.as_ref().is_some_and(Launched::is_broken) {
            self.log(
                Level::Error,
                "A thread of the broker has ended unexpectedly",
            );
            let _shown_in_the_status = self.restart();
        }
        self.describe_launch();
    }
}
