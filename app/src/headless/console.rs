//! Prints the broker's log, and handles the keys.

use crossbeam_channel::{Receiver, select};
use mads_core::broker::{Broker, Command, Count, Counters, Level, LogLine, Options, State};
use mads_core::{Cancel, Waker, text};

use super::terminal::{INTERRUPT, Terminal};
use crate::awake::{Need, Wakefulness};
use crate::cli::{Exit, signals};
use crate::rotating_log::RotatingLog;
use crate::units;

const KEYS: &str = "Keys: I statistics, N next settings URI, P pause, R resume, X relaunch, Q quit";

pub struct Console {
    broker: Broker,
    /// Ready when the broker's status or log has changed.
    news: Receiver<()>,
    terminal: Terminal,
    uris_shown: usize,
    /// The number of the first line of the log that is not printed yet.
    next_line: u64,
}

impl Console {
    /// Serves until it is told to stop, or fails with the reason why the broker did not start.
    pub fn run(
        mut options: Options,
        is_daemon: bool,
        log: Option<RotatingLog>,
    ) -> anyhow::Result<()> {
        let stop = Cancel::default();
        let (hang_up, hang_ups) = Waker::channel();
        let on_signal = hang_up.clone();
        signals::listen(stop.clone(), move || on_signal.wake())?;
        let pid = std::process::id();
        let path = options.settings_path.display().to_string();
        let (waker, news) = Waker::channel();
        options.waker = waker;
        let mut console = Self {
            broker: Broker::start(options)?,
            news,
            terminal: Terminal::open(log)?,
            uris_shown: 0,
            next_line: 0,
        };
        console.print_banner()?;

        let keys = if is_daemon {
            None
        } else {
            console.terminal.read_keys()
        };
        let how = if keys.is_some() { "" } else { " as daemon" };
        console.terminal.say(&format!(
            "Running{how} with PID {pid}, will watch for changes to {path}"
        ));
        if keys.is_some() {
            console.terminal.say(KEYS);
        }
        let no_keys = crossbeam_channel::never();
        let (refusal, refusals) = crossbeam_channel::bounded(1);
        // A channel with no sender left would always be ready.
        let on_refusal = refusal.clone();
        let mut wakefulness = Wakefulness::start(move |warning| _ = on_refusal.send(warning))?;
        loop {
            let status = console.broker.status();
            console.print_log();
            let has_alarms = status.alarms.as_ref().is_some_and(|it| it.running > 0);
            wakefulness.set_need(match status.connected_agents() {
                0 => has_alarms.then_some(Need::Alarms),
                _ => Some(Need::Agents),
            });
            match status.state {
                State::Failed(_) => return Err(Exit(1).into()),
                // An administrator has told it to quit.
                State::Stopped => break,
                _ => {}
            }
            select! {
                recv(console.news) -> _ => {}
                recv(refusals) -> warning => console.terminal.warn(&warning?),
                recv(stop.receiver()) -> _ => break,
                recv(hang_ups) -> _ => if keys.is_some() {
                    break;
                } else {
                    console.command(Command::Reload);
                },
                recv(keys.as_ref().unwrap_or(&no_keys)) -> key => match key {
                    Ok('q' | INTERRUPT) | Err(_) => break,
                    Ok(key) => console.handle(key),
                },
            }
        }
        console.stop();
        Ok(())
    }

    fn print_banner(&mut self) -> anyhow::Result<()> {
        let started = self.broker.wait_until_started();
        for line in self.new_lines() {
            if started.is_ok() || line.level != Level::Error {
                self.print(&line);
            }
        }
        Ok(started.map(drop)?)
    }

    /// Stopping by command, rather than by the drop, leaves time to print what it cost.
    fn stop(&mut self) {
        let status = self.broker.status();
        let alive = status.processes.iter().filter(|it| it.state.is_alive());
        let count = alive.count();
        if count > 0 {
            signals::end_at_the_next_signal();
            self.terminal.release_keys();
            let noun = if count == 1 { "process" } else { "processes" };
            self.terminal.say(&format!(
                "Stopping {count} {noun}. Press Ctrl-C to kill what is left."
            ));
        }
        self.command(Command::Stop);
        self.print_log();
    }

    fn handle(&mut self, key: char) {
        match key {
            'p' => self.command(Command::Pause),
            'r' => self.command(Command::Resume),
            'x' => self.command(Command::Relaunch),
            'i' => {
                for line in &statistics(&self.broker.counters()) {
                    self.terminal.say(line);
                }
            }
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
            _ if key.is_ascii_graphic() => self.terminal.say(KEYS),
            _ => {}
        }
    }

    fn command(&self, command: Command) {
        // The log has the reason for a failure.
        let _ = self.broker.command(command);
    }

    fn new_lines(&mut self) -> Vec<LogLine> {
        let lines = self.broker.log_from(self.next_line);
        self.next_line = lines.last().map_or(self.next_line, |last| last.number + 1);
        lines
    }

    fn print_log(&mut self) {
        for line in self.new_lines() {
            self.print(&line);
        }
    }

    fn print(
        &self,
        LogLine {
            time, level, text, ..
        }: &LogLine,
    ) {
        let time = units::local_time(*time, "[%Y-%m-%d %H:%M:%S]");
        match level {
            Level::Banner => self.terminal.say(text),
            Level::Warning => self.terminal.warn(&format!("{time} Warning: {text}")),
            Level::Error => self.terminal.warn(&format!("{time} Error: {text}")),
            Level::Info => self.terminal.say(&format!("{time} {text}")),
        }
    }
}

fn statistics(counters: &Counters) -> [String; 6] {
    let row = |name: &str, count: Count| {
        format!(
            "{name:<32}{:>14}{:>12}",
            text::count(count.messages),
            units::bytes(count.bytes as f64)
        )
    };
    let Counters {
        held,
        dropped,
        overflows,
        undelivered,
        ..
    } = *counters;
    let queued = units::bytes(counters.queued_bytes as f64);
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
             {overflows}, not delivered: {undelivered}."
        ),
    ]
}
