//! Takes what the workers report, and what the counters say, into the status and the log.

use std::time::{Duration, Instant};

use super::Supervisor;
use crate::broker::launch::Launched;
use crate::broker::report::Report;
use crate::broker::{Level, LogLine, Rate, Refusal};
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
        match report {
            Report::Log(line) => self.cell.log(line),
            Report::Peers(role, peers) => {
                self.roster.set_peers(role, peers, crate::now());
                self.roster_has_changed = true;
            }
            Report::Fetched(fetch) => {
                let text = format!(
                    "Sending settings to agent {} ({})",
                    fetch.agent, fetch.version
                );
                self.cell.log(LogLine::new(Level::Info, text));
                self.roster.note_fetch(fetch);
                self.roster_has_changed = true;
            }
            Report::Overheard { peer, message } => self.overhear(peer, &message),
            Report::Refused(refusal) => self.note_refusal(refusal),
            Report::Overflow {
                mut peer,
                queued_bytes,
            } => {
                peer.agent = self
                    .status
                    .served
                    .as_ref()
                    .and_then(|served| self.roster.identify(&peer, served));
                let text = format!(
                    "Overflow: disconnected the subscriber at {peer}, which was not keeping up. \
                     It loses its part of the {} MiB that was queued",
                    queued_bytes >> 20
                );
                self.cell.log(LogLine::new(Level::Error, text));
            }
        }
    }

    fn overhear(&mut self, peer: Option<u64>, message: &wire::Message) {
        let Ok(payload) = wire::decode(message).payload else {
            return;
        };
        if message.topic() == topic::LOGGER_STATUS.as_bytes() {
            self.status.logger_paused = payload.get("logger_paused").and_then(Value::as_bool);
            self.logger_heard_at = Instant::now();
        } else if let Some(peer) = peer {
            self.roster.note_event(peer, &payload, crate::now());
            self.roster_has_changed = true;
        }
    }

    /// A refused client keeps trying, so only its first attempt is logged.
    fn note_refusal(&mut self, mut new: Refusal) {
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
        let (rates, silence) = (&mut self.status.rates, Rate::default());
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
        let (counters, now) = (self.cell.meters.read(), Instant::now());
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
