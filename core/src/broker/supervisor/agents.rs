//! Keeps the agents' states in the status and in the log, and takes commands to them.

use std::time::Duration;

use super::Supervisor;
use crate::broker::engine::Order;
use crate::broker::roster::Sending;
use crate::broker::{Failure, Level, LogLine, Reply, State};
use crate::health::{Change, ChangeKind, Instruction};
use crate::topic::{CONTROL, Topic, Watch};
use crate::wire::{self, Encoding, Message};
use crate::{Value, text};

/// Publishers are asked for their answers on `info` for this long after a question.
const HEARING_SECONDS: f64 = 15.0;
/// They send nothing on it until they have had that request.
const SUBSCRIBING_TIME: Duration = Duration::from_millis(100);

impl Supervisor {
    /// On the roster's clock.
    pub(super) fn now(&mut self) -> f64 {
        self.roster.time_at(crate::now(), crate::uptime())
    }

    pub(super) fn follow_agents(&mut self) {
        let Some(served) = self.status.served.clone() else {
            return;
        };
        let now = self.now();
        self.roster.is_paused = self.status.state != State::Running;
        let left = self.roster.update(&served, now);
        self.log_departures(&left);
        let changes = self.roster.take_news();
        self.tell_of_agents(&changes);
        for change in changes {
            self.saving.is_due = true;
            self.cell.log(line_for(&change));
        }
        for sending in self.roster.take_sendings() {
            self.send(sending);
        }
        for call in self.roster.take_ended_calls() {
            let level = if call.has_succeeded() {
                Level::Info
            } else {
                Level::Warning
            };
            self.cell.log(LogLine::new(level, call.summary()));
        }
        if self.roster.hears_answers && now > self.hearing_until {
            self.roster.hears_answers = false;
            self.launched
                .iter()
                .for_each(|it| it.send(Order::HearAnswers(false)));
        }
        self.status.peers = self.roster.peers().collect();
        self.status.agents = self.roster.agents().into();
        self.status.history = self.roster.history().collect();
        self.status.roll_calls = self.roster.roll_calls();
    }

    /// What the tap watches has a subscriber, as far as publishers can tell.
    pub(super) fn follow_watched(&mut self) {
        if self.options.tap.is_some() {
            let watch = Watch::from(self.options.watched.clone());
            let prefixes = watch.wire_prefixes().into_iter().map(Topic::from);
            self.roster.set_watched(prefixes.collect());
        }
    }

    pub(super) fn tell(
        &mut self,
        instruction: Instruction,
        targets: &[String],
    ) -> Result<Reply, Failure> {
        // An agent that has only just started is meant too.
        self.launched
            .iter()
            .for_each(|it| it.carry_out(Order::Report));
        self.follow_reports();
        self.follow_agents();
        let now = self.now();
        let number = self
            .roster
            .tell(instruction, targets, now)
            .map_err(Failure::new)?;
        let names = targets
            .iter()
            .map(|it| it.strip_suffix("@localhost").unwrap_or(it));
        let text = format!(
            "Sending the command {} to {}",
            instruction.name(),
            text::list(names, 20)
        );
        self.cell.log(LogLine::new(Level::Info, text));
        Ok(Reply::Called(number))
    }

    /// Somebody has published that on `control`.
    pub(super) fn note_control(&mut self, command: &str) {
        let text = format!(
            "All agents were sent the command {}",
            text::excerpt(command, 40)
        );
        self.cell.log(LogLine::new(Level::Info, text));
        if let Some(instruction) = Instruction::named(command) {
            let now = self.now();
            self.roster.note_broadcast(instruction, now);
        }
    }

    /// For a message that the broker is about to publish.
    pub(super) fn prepare_for(&mut self, frames: &[Vec<u8>]) {
        let is_command = frames
            .first()
            .is_some_and(|topic| topic == CONTROL.as_bytes());
        let asks_for_info = || {
            let payload = wire::decode(&Message::new(0.0, frames)).payload;
            payload.is_ok_and(|it| it.get("cmd") == Some(&Instruction::Info.name().into()))
        };
        if is_command && asks_for_info() {
            self.hear_answers();
        }
    }

    /// Every version of MADS reads compressed JSON.
    fn send(&mut self, sending: Sending) {
        if sending.instruction == Instruction::Info {
            self.hear_answers();
        }
        let payload = Value::object([("cmd", sending.instruction.name().into())]);
        if let Some(launched) = &self.launched
            && let Ok(frames) = wire::encode(CONTROL.as_bytes(), &payload, Encoding::Json)
        {
            launched.send(Order::SendTo(sending.subscribers, frames));
        }
    }

    fn hear_answers(&mut self) {
        self.hearing_until = self.now() + HEARING_SECONDS;
        self.launched
            .iter()
            .for_each(|it| it.carry_out(Order::HearAnswers(true)));
        if !std::mem::replace(&mut self.roster.hears_answers, true) {
            std::thread::sleep(SUBSCRIBING_TIME);
        }
    }
}

fn line_for(change: &Change) -> LogLine {
    let (level, news) = match change.kind {
        ChangeKind::Connected => (Level::Info, "is running"),
        ChangeKind::Stopped | ChangeKind::BrokerStopped | ChangeKind::BrokerLost => {
            (Level::Info, "has stopped")
        }
        ChangeKind::Lost => (
            Level::Warning,
            "is lost: it has gone or cannot be reached, and it sent no shutdown event",
        ),
        ChangeKind::InstanceLost => (
            Level::Warning,
            "has lost an instance, which sent no shutdown event",
        ),
        ChangeKind::Crashed => (
            Level::Warning,
            "has started again, after it ended with no shutdown event",
        ),
        ChangeKind::Error => (Level::Error, "reports an error: "),
    };
    let Change {
        agent,
        host,
        detail,
        ..
    } = change;
    LogLine::new(level, format!("Agent {agent} on {host} {news}{detail}"))
}
