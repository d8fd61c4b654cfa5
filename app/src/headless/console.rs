//! Prints the broker's log, and obeys the keys.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use mads_core::broker::{Broker, Command, Count, Counters, Level, LogLine, State};

use super::terminal::{INTERRUPT, Terminal};
use crate::cli::Exit;
use crate::units;

/// How often the log and the signals are looked at.
const GLANCE: Duration = Duration::from_millis(100);
const KEYS: &str = "Keys: I statistics, N next settings URI, P pause, R resume, X relaunch, Q quit";

pub struct Console {
    broker: Broker,
    terminal: Terminal,
    uris_shown: usize,
}

impl Console {
    /// Prints the banner, or fails with the reason why the broker did not start.
    pub fn start(broker: Broker) -> anyhow::Result<Self> {
        let started = broker.wait_until_started();
        let console = Self {
            broker,
            terminal: Terminal::default(),
            uris_shown: 0,
        };
        for line in console.broker.take_log() {
            if started.is_ok() || line.level != Level::Error {
                console.print(&line);
            }
        }
        started?;
        Ok(console)
    }

    pub fn run(
        mut self,
        path: &Path,
        is_daemon: bool,
        should_stop: &Arc<AtomicBool>,
    ) -> anyhow::Result<()> {
        let (pid, path) = (std::process::id(), path.display());
        if !is_daemon && self.terminal.read_keys() {
            // Closing the terminal ends the broker, which should still remove its socket files.
            #[cfg(unix)]
            signal_hook::flag::register(signal_hook::consts::SIGHUP, should_stop.clone())?;
            self.terminal.say(&format!(
                "Running with PID {pid}, will watch for changes to {path}"
            ));
            self.terminal.say(KEYS);
        } else {
            self.terminal.say(&format!(
                "Running as daemon with PID {pid}, will watch for changes to {path}"
            ));
        }
        while !should_stop.load(Ordering::Relaxed) {
            let has_failed: bool = matches!(self.broker.status().state, State::Failed(_));
            self.print_log();
            if has_failed {
                return Err(Exit(1).into());
            }
            match self.terminal.key(GLANCE) {
                Some('q' | INTERRUPT) => break,
                Some(key) => self.obey(key),
                None => {}
            }
        }
        // Stopping by command, rather than by the drop, leaves time to print what it cost.
        self.broker.send(Command::Stop);
        while self.broker.status().state.is_up() {
            std::thread::sleep(Duration::from_millis(5));
        }
        self.print_log();
        Ok(())
    }

    fn obey(&mut self, key: char) {
        match key {
            'p' => self.broker.send(Command::Pause),
            'r' => self.broker.send(Command::Resume),
            'x' => self.broker.send(Command::Relaunch),
            'i' => statistics(&self.broker.counters())
                .iter()
                .for_each(|line| self.terminal.say(line)),
            'n' => {
                let status = self.broker.status();
                if let Some(entry) = status.settings_uris.iter().cycle().nth(self.uris_shown) {
                    self.terminal.say(&format!(
                        "Settings are provided on {} ({})",
                        entry.uri, entry.label
                    ));
                }
                self.uris_shown += 1;
            }
            _ => self.terminal.say(KEYS),
        }
    }

    fn print_log(&self) {
        self.broker
            .take_log()
            .iter()
            .for_each(|line| self.print(line));
    }

    fn print(
        &self,
        LogLine {
            time, level, text, ..
        }: &LogLine,
    ) {
        let time: String = units::local_time(*time, "[%Y-%m-%d %H:%M:%S]");
        match level {
            Level::Banner => self.terminal.say(text),
            Level::Warning => self.terminal.warn(&format!("{time} Warning: {text}")),
            Level::Error => self.terminal.warn(&format!("{time} Error: {text}")),
            _ => self.terminal.say(&format!("{time} {text}")),
        }
    }
}

fn statistics(counters: &Counters) -> [String; 6] {
    let row = |name: &str, count: Count| {
        format!(
            "{name:<32}{:>14}{:>12}",
            units::count(count.messages),
            units::bytes(count.bytes as f64)
        )
    };
    let Counters {
        held,
        dropped,
        overflows,
        ..
    } = *counters;
    let queued: String = units::bytes(counters.queued_bytes as f64);
    [
        format!("{:<32}{:>14}{:>12}", "", "messages", "size"),
        row("Frontend in (from publishers)", counters.received),
        row("Backend out (to subscribers)", counters.forwarded),
        row(
            "Backend in (subscriptions)",
            counters.subscriptions_received,
        ),
        row(
            "Frontend out (subscriptions)",
            counters.subscriptions_forwarded,
        ),
        format!(
            "Held by a pause: {held}, lost in one: {dropped}. Queued: {queued}, overflows: \
             {overflows}."
        ),
    ]
}
