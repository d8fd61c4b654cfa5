//! Starts and stops the workers, and keeps the status.

mod advertising;
mod keys;
mod news;

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::MissedTickBehavior;

use super::config::Config;
use super::launch::{self, Launched};
use super::report::{Report, Reporter};
use super::roster::Roster;
use super::status::{self, Board};
use super::versions::version_warnings;
use super::{Command, Failure, Level, Options, State, Status, forward, service};
use crate::discovery::Advertising;
use crate::host;
use crate::settings::{self, LoadError, Settings};

/// Reports can come by the thousand, and are posted together after this long.
const REPORT_DELAY: Duration = Duration::from_millis(50);

pub(super) struct Supervisor {
    options: Options,
    board: Arc<Board>,
    status: Status,
    launched: Option<Launched>,
    reporter: Reporter,
    reports: mpsc::Receiver<Report>,
    /// Holds the advertiser, which ends when this is replaced.
    campaign: JoinSet<()>,
    advertising: watch::Sender<Advertising>,
    roster: Roster,
    roster_has_changed: bool,
    logger_heard_at: Instant,
    counted_at: Instant,
    /// Those that the status's rates do not have yet.
    silent_seconds: usize,
    /// What is wrong in the key folder, as far as the log has said.
    key_problems: Vec<String>,
}

impl Supervisor {
    /// Runs until the handle, and with it the sender of commands, is dropped.
    pub(super) async fn run(
        options: Options,
        board: Arc<Board>,
        mut commands: mpsc::UnboundedReceiver<Command>,
    ) {
        let (reporter, reports) = Reporter::new();
        let (advertising, mut advertising_news) = watch::channel(Advertising::Off);
        let (file_sender, mut file_news) = mpsc::channel(1);
        tokio::spawn(settings::watch::watch(
            options.settings_path.clone(),
            file_sender,
        ));
        let mut this = Self {
            status: Status {
                room: options.room.clone(),
                ..Status::default()
            },
            options,
            board,
            launched: None,
            reporter,
            reports,
            campaign: JoinSet::new(),
            advertising,
            roster: Roster::default(),
            roster_has_changed: false,
            logger_heard_at: Instant::now(),
            counted_at: Instant::now(),
            silent_seconds: 0,
            key_problems: Vec::new(),
        };
        this.start();
        let second: Duration = Duration::from_secs(1);
        let mut tick = tokio::time::interval_at(tokio::time::Instant::now() + second, second);
        tick.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            this.post();
            tokio::select! {
                command = commands.recv() => match command {
                    Some(command) => this.obey(command),
                    None => return this.stop(),
                },
                Some(file) = file_news.recv() => this.follow_file(file),
                Ok(()) = advertising_news.changed() => this.follow_advertising(),
                Some(report) = this.reports.recv() => {
                    this.follow_report(report);
                    tokio::time::sleep(REPORT_DELAY).await;
                }
                _ = tick.tick() => {
                    this.tick();
                    this.follow_keys().await;
                }
            }
        }
    }

    fn obey(&mut self, command: Command) {
        match (command, &mut self.launched) {
            (Command::Start | Command::Relaunch, None) => self.start(),
            (Command::Relaunch, Some(_)) => self.relaunch(),
            (Command::Stop, Some(_)) => {
                self.stop();
                self.log(Level::Info, "Stopped");
            }
            (Command::Pause, Some(launched)) if self.status.state == State::Running => {
                launched.forwarder.send(forward::Order::Pause);
                self.status.state = State::Paused;
                self.log(Level::Info, "Paused: messages are held until you resume");
            }
            (Command::Resume, Some(launched)) if self.status.state == State::Paused => {
                launched.forwarder.send(forward::Order::Resume);
                self.status.state = State::Running;
                self.log(Level::Info, "Resumed");
            }
            (Command::Publish(frames), Some(launched)) => {
                launched.forwarder.send(forward::Order::Publish(frames));
            }
            (Command::Watch(watched), launched) => {
                if let Some(launched) = launched {
                    launched
                        .forwarder
                        .send(forward::Order::Watch(watched.clone().into()));
                }
                self.options.watched = watched;
            }
            (Command::SetRoom(room), _) => {
                (self.status.room, self.options.room) = (room.clone(), room);
                self.advertise();
            }
            (Command::SetEncryption(encryption), _) => {
                self.options.encryption = encryption;
                if self.status.state != State::Stopped {
                    self.stop();
                    self.start();
                }
            }
            #[cfg(test)]
            (Command::Panic, Some(launched)) => launched.forwarder.send(forward::Order::Panic),
            (Command::Reload, _) => {
                self.follow_file(Settings::read(&self.options.settings_path));
                self.reload_keys();
            }
            _ => {}
        }
    }

    fn start(&mut self) {
        self.status.relaunch_problem = None;
        if let Err(failure) = self.read_config().and_then(|config| self.launch(config)) {
            self.fail(failure);
        }
    }

    fn relaunch(&mut self) {
        self.log(Level::Info, "Relaunching");
        let earlier: Option<Config> = self
            .launched
            .as_ref()
            .map(|launched| launched.config.clone());
        // A bad address or key file is found before anything is stopped.
        let outcome: Result<(), Failure> = self.read_config().and_then(|config| {
            if let Some(encryption) = &self.options.encryption {
                launch::read_keys(encryption)?;
            }
            self.stop();
            self.launch(config)
        });
        self.status.relaunch_problem = None;
        let Err(failure) = outcome else { return };
        if self.launched.is_none() && earlier.is_none_or(|config| self.launch(config).is_err()) {
            return self.fail(failure);
        }
        self.log(
            Level::Error,
            format!("Relaunch failed, so the earlier addresses stay: {failure}"),
        );
        self.status.relaunch_problem = Some(failure.message);
    }

    /// Reads the file now, since the watcher may not have seen the latest save yet.
    fn read_config(&mut self) -> Result<Config, Failure> {
        let Options {
            settings_path,
            section,
            ..
        } = self.options.clone();
        self.log(
            Level::Banner,
            format!(
                "Reading settings from {} [{section}]",
                settings_path.display()
            ),
        );
        self.follow_file(Settings::read(&settings_path));
        let problem = || Failure::new(self.status.file_problem.as_deref().unwrap_or_default());
        let (config, warnings) =
            Config::of(self.status.served.as_ref().ok_or_else(problem)?, &section)?;
        for warning in warnings {
            self.log(Level::Warning, warning);
        }
        Ok(config)
    }

    fn launch(&mut self, config: Config) -> Result<(), Failure> {
        let served =
            (self.status.served.clone()).ok_or_else(|| Failure::new("there are no settings"))?;
        let fps: u32 = config.timecode_fps;
        self.launched = Some(Launched::new(
            &self.options,
            config,
            served,
            &self.board.meters,
            &self.reporter,
        )?);
        self.status.state = State::Running;
        self.describe_launch();
        self.log(Level::Banner, format!("Timecode FPS: {fps}"));
        if let Some(encryption) = &self.options.encryption {
            let (count, folder) = (
                self.status.authorised.len(),
                encryption.folder.path().display(),
            );
            self.log(
                Level::Banner,
                format!("Encryption is on: the {count} keys in {folder} get in"),
            );
        }
        for entry in self.status.settings_uris.clone() {
            self.log(
                Level::Banner,
                format!("Settings are provided on {} ({})", entry.uri, entry.label),
            );
        }
        self.advertise();
        Ok(())
    }

    fn fail(&mut self, failure: Failure) {
        self.log(Level::Error, format!("Cannot start: {failure}"));
        self.status.state = State::Failed(failure);
        self.describe_launch();
    }

    fn stop(&mut self) {
        self.launched = None;
        self.advertise();
        self.follow_reports();
        self.roster.disconnect_all();
        self.roster_has_changed = true;
        self.status.state = State::Stopped;
        self.describe_launch();
    }

    /// Brings into the status what depends on the launch, the file and the interfaces.
    fn describe_launch(&mut self) {
        let (launched, status) = (self.launched.as_ref(), &mut self.status);
        let interfaces: Vec<host::Interface> = host::interfaces();
        self.roster.own_addresses = interfaces.iter().map(|own| own.ip.into()).collect();
        status.bound = launched.map(|launched| launched.bound.clone());
        status.encrypted = self.options.encryption.is_some();
        status.authorised = launched
            .map(|launched| launched.authorised.clone())
            .unwrap_or_default();
        status.settings_uris = launched.map_or_else(Vec::new, |launched| {
            let (bound, file) = (&launched.bound.settings, launched.settings_file.as_ref());
            status::settings_uris(bound, file, &interfaces, &host::name())
        });
        status.needs_relaunch =
            launched
                .zip(status.served.as_ref())
                .is_some_and(|(launched, served)| {
                    Config::of(served, &self.options.section)
                        .map_or(true, |(config, _)| config != launched.config)
                });
    }

    fn follow_file(&mut self, file: Result<Settings, LoadError>) {
        let problem: Option<String> = file.as_ref().err().map(LoadError::to_string);
        let earlier: Option<String> =
            std::mem::replace(&mut self.status.file_problem, problem.clone());
        let settings: Settings = match file {
            Ok(settings) if earlier.is_some() || self.status.served.as_ref() != Some(&settings) => {
                settings
            }
            Err(error) if earlier != problem && self.status.served.is_some() => {
                return self.log(
                    Level::Warning,
                    format!("Keeping the last good settings: {error}"),
                );
            }
            _ => return,
        };
        self.status.served = Some(settings.clone());
        self.roster_has_changed = true;
        let needed_relaunch: bool = self.status.needs_relaunch;
        self.describe_launch();
        if let Some(launched) = &self.launched {
            launched.service.send(service::Order::Serve(settings));
            self.log(
                Level::Info,
                format!("Reloaded {}", self.options.settings_path.display()),
            );
            if self.status.needs_relaunch && !needed_relaunch {
                self.log(
                    Level::Warning,
                    "The broker's own settings have changed: they count after a relaunch",
                );
            }
        }
    }

    fn post(&mut self) {
        self.follow_reports();
        if let Some(served) = &self.status.served
            && std::mem::take(&mut self.roster_has_changed)
        {
            self.status.peers = self.roster.peers(served).into();
            self.status.version_warnings = version_warnings(&self.status.peers, served);
        }
        self.board.post(&self.status);
    }

    /// Goes the same way as the workers' lines, so that all stay in order.
    fn log(&self, level: Level, text: impl AsRef<str>) {
        self.reporter.log(level, text);
    }
}
