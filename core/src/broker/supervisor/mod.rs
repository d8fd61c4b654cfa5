//! Starts and stops the engine, and keeps the status.

mod advertising;
mod agents;
mod alarms;
mod encryption;
mod history;
mod journal;
mod keys;
mod news;
mod plan;
mod problems;
mod state;
mod taps;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::MissedTickBehavior;

use super::edit::Editing;
use super::edit::envelope::Offer;
use super::engine::{Departure, Order, OwnTap};
use super::launch::Launched;
use super::report::{Report, Reporter};
use super::roster::{Clock, Roster};
use super::status::{self, StatusCell};
use super::{Command, Count, Failure, Level, Options, Reply, Request, State, Status};
use crate::discovery::Advertising;
use crate::journal::Keeper;
use crate::keys::NamedKey;
use crate::settings::{self, Addresses, BrokerConfig, Exposure, LoadError, Settings};
use crate::{Severity, host};

/// Reports can come by the thousand, and are posted together after this long.
const REPORT_DELAY: Duration = Duration::from_millis(50);

pub(super) struct Supervisor {
    options: Options,
    cell: Arc<StatusCell>,
    status: Status,
    launched: Option<Launched>,
    journal: Option<Keeper>,
    /// When the journal last found damage, and a sentence on it.
    damage_found: Option<(Instant, String)>,
    alarm_tap: Option<OwnTap>,
    reporter: Reporter,
    reports: mpsc::Receiver<Report>,
    /// Holds the advertiser, which ends when this is replaced.
    campaign: JoinSet<()>,
    advertising: watch::Sender<Advertising>,
    roster: Roster,
    alarms: alarms::Alarms,
    /// Connections that have ended in a way that is worth a line, until their agents are known.
    departures: HashMap<u64, (Departure, Count)>,
    /// Until when publishers are asked for their answers to `info`.
    hearing_until: f64,
    saving: history::Saving,
    checked: problems::Checked,
    editing: Editing,
    state: state::StateAccess,
    logger_heard_at: Instant,
    counted_at: Instant,
    processes: plan::Processes,
    /// Seconds of silence that have not been added to the rates in the status yet.
    silent_seconds: usize,
    /// What is wrong in the key folder, as far as the log has said.
    key_problems: Vec<String>,
    revoked: Vec<NamedKey>,
    /// When encryption that is on trial goes off again.
    trial_ends_at: f64,
}

impl Supervisor {
    /// Runs until the handle, and with it the sender of commands, is dropped.
    pub(super) async fn run(
        mut options: Options,
        cell: Arc<StatusCell>,
        mut commands: mpsc::Receiver<Request>,
        own_commands: mpsc::WeakSender<Request>,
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
                process: std::process::id(),
                started_at: crate::now(),
                path: options.settings_path.display().to_string(),
                section: options.section.clone(),
                state_folder: options
                    .state
                    .as_ref()
                    .map(|it| it.path().display().to_string()),
                ..Status::default()
            },
            state: state::StateAccess::new(&mut options),
            options,
            editing: Editing::new(cell.clone(), own_commands, &reporter),
            cell,
            launched: None,
            journal: None,
            damage_found: None,
            alarm_tap: None,
            reporter,
            reports,
            campaign: JoinSet::new(),
            advertising,
            roster: Roster::default(),
            alarms: Default::default(),
            departures: HashMap::new(),
            hearing_until: 0.0,
            saving: Default::default(),
            checked: Default::default(),
            logger_heard_at: Instant::now(),
            counted_at: Instant::now(),
            processes: Default::default(),
            silent_seconds: 0,
            key_problems: Vec::new(),
            revoked: Vec::new(),
            trial_ends_at: 0.0,
        };
        this.roster.clock = Clock::start();
        this.restore_history();
        this.follow_watched();
        this.roster.own_name = host::name();
        if this.options.starts_stopped {
            this.release_state();
            this.follow_file(Settings::read(&this.options.settings_path));
            this.status.state = State::Stopped;
        } else {
            let _shown_in_the_status = this.start();
        }
        let second = Duration::from_secs(1);
        let mut tick = tokio::time::interval_at(tokio::time::Instant::now() + second, second);
        tick.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            this.post();
            tokio::select! {
                command = commands.recv() => match command {
                    Some(request) => this.answer(request),
                    None => return this.stop(),
                },
                Some(file) = file_news.recv() => this.follow_file(file),
                Ok(()) = advertising_news.changed() => this.follow_advertising(),
                Some(report) = this.reports.recv() => {
                    this.follow_report(report);
                    tokio::select! {
                        () = tokio::time::sleep(REPORT_DELAY) => {}
                        Some(request) = commands.recv() => this.answer(request),
                    }
                }
                _ = tick.tick() => {
                    this.tick();
                    this.follow_keys().await;
                    this.follow_editing();
                    this.follow_state();
                    this.check_journal();
                    this.tend_alarms();
                    this.follow_encryption();
                    this.save_history(false);
                }
            }
        }
    }

    fn answer(&mut self, (command, reply): Request) {
        let outcome = self.handle(command);
        self.post();
        let _ = reply.send(outcome);
    }

    fn handle(&mut self, command: Command) -> Result<Reply, Failure> {
        if let Command::Publish(frames) = &command {
            self.prepare_for(frames);
        }
        match (command, &mut self.launched) {
            (Command::Start | Command::Relaunch, None) => self.start()?,
            (Command::Relaunch, Some(_)) => self.relaunch()?,
            (Command::Start, Some(_)) | (Command::Stop | Command::Refresh, None) => {}
            (Command::Refresh, Some(launched)) => launched.carry_out(Order::Report),
            (Command::Stop, Some(_)) => {
                self.stop();
                self.log(Level::Info, "Stopped");
            }
            (Command::HandOver, _) => {
                self.hand_plan_over();
                return self.handle(Command::Stop);
            }
            (Command::Plan(order), _) => self.order_plan(order)?,
            (Command::Alarms(request), _) => {
                return self.answer_about_alarms(request).map(Reply::Alarms);
            }
            (Command::ReadOutput { process, after }, _) => {
                let output = self.read_output(process.as_deref(), after)?;
                return Ok(Reply::Output(output));
            }
            (Command::Pause | Command::Resume | Command::Publish(_) | Command::Tell(..), None) => {
                return Err(Failure::new("the broker is not running"));
            }
            (Command::Pause, Some(launched)) if self.status.state == State::Running => {
                launched.carry_out(Order::Pause);
                self.status.state = State::Paused;
                self.log(Level::Info, "Paused: messages are held until you resume");
            }
            (Command::Resume, Some(launched)) if self.status.state == State::Paused => {
                launched.carry_out(Order::Resume);
                self.status.state = State::Running;
                self.log(Level::Info, "Resumed");
            }
            (Command::Pause | Command::Resume, Some(_)) => {}
            (Command::Publish(frames), Some(launched)) => {
                let (reply, receivers) = crossbeam_channel::bounded(1);
                launched.carry_out(Order::Publish(frames, reply));
                return receivers
                    .try_recv()
                    .map(Reply::Published)
                    .map_err(|_| Failure::new("the broker has failed"));
            }
            (Command::Watch(watched), launched) => {
                if let Some(launched) = launched {
                    launched.carry_out(Order::Watch(watched.clone().into()));
                }
                self.options.watched = watched;
                self.follow_watched();
            }
            (Command::SetRoom(room), _) => {
                self.status.room.clone_from(&room);
                self.options.room = room;
                self.advertise();
            }
            (Command::AllowListeningWidely, _) => {
                self.options.may_listen_widely = true;
                self.describe_launch();
            }
            (Command::SetEncryption(encryption), _) => self.set_encryption(encryption)?,
            (Command::TryEncryption(key), _) => {
                return self.try_encryption(&key).map(Reply::Encrypting);
            }
            (Command::KeepEncryption, _) => self.keep_encryption()?,
            (Command::Reload, _) => {
                self.follow_file(Settings::read(&self.options.settings_path));
                self.reload_keys();
                self.follow_editing();
            }
            (Command::Enrol(key), _) => self.enrol(&key)?,
            (Command::Revoke(key), _) => self.revoke(key)?,
            (Command::Forget(target), _) => {
                self.roster.forget(&target);
                self.saving.is_due = true;
            }
            (Command::Tell(instruction, targets), Some(_)) => {
                let targets = self.tell_processes(instruction, targets)?;
                if !targets.is_empty() {
                    return self.tell(instruction, &targets);
                }
            }
            #[cfg(test)]
            (Command::Panic, launched) => {
                if let Some(launched) = launched {
                    launched.send(Order::Panic);
                }
            }
        }
        Ok(Reply::Done)
    }

    fn start(&mut self) -> Result<(), Failure> {
        self.status.relaunch_problem = None;
        self.hold_state();
        let outcome = self
            .restore_encryption()
            .and_then(|()| self.read_config())
            .and_then(|config| self.launch(config));
        self.settle_alarms();
        outcome.map_err(|failure| self.fail(failure))
    }

    /// Goes on with the addresses that it has, whatever the file says by this time.
    fn restart(&mut self) -> Result<(), Failure> {
        let Some(config) = self
            .launched
            .as_ref()
            .map(|launched| launched.config.clone())
        else {
            return self.start();
        };
        if self
            .launched
            .take_if(|launched| launched.is_broken())
            .is_some()
        {
            self.count_what_a_crash_lost();
        }
        self.launch(config).map_err(|failure| self.fail(failure))
    }

    fn count_what_a_crash_lost(&mut self) {
        let meters = &self.cell.meters;
        let held = meters.held.swap(0, Relaxed);
        meters.dropped.fetch_add(held, Relaxed);
        self.log(
            Level::Error,
            format!(
                "{held} messages held by a pause are lost, and any that waited for subscribers"
            ),
        );
    }

    fn relaunch(&mut self) -> Result<(), Failure> {
        self.log(Level::Info, "Relaunching");
        self.hold_state();
        self.note_occurrence(Severity::Note, "The broker was relaunched.");
        let outcome = self.read_config().and_then(|config| self.launch(config));
        self.status.relaunch_problem = outcome.as_ref().err().map(ToString::to_string);
        let Err(failure) = outcome else { return Ok(()) };
        let earlier = self
            .launched
            .as_ref()
            .filter(|it| !it.has_its_addresses())
            .map(|it| it.config.clone());
        if earlier.is_some_and(|config| self.launch(config).is_err()) {
            self.status.relaunch_problem = None;
            return Err(self.fail(failure));
        }
        self.log(
            Level::Error,
            format!("Relaunch failed, so the earlier addresses stay: {failure}"),
        );
        Err(failure)
    }

    /// Reads the file now, since the watcher may not have seen the latest save yet.
    fn read_config(&mut self) -> Result<BrokerConfig, Failure> {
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
            BrokerConfig::of(self.status.served.as_ref().ok_or_else(problem)?, &section)
                .map_err(Failure::new)?;
        for warning in warnings {
            self.log(Level::Warning, warning);
        }
        Ok(config)
    }

    fn launch(&mut self, config: BrokerConfig) -> Result<(), Failure> {
        let served = self
            .status
            .served
            .clone()
            .ok_or_else(|| Failure::new("there are no settings"))?;
        let fps = config.timecode_fps;
        let is_paused = self.status.state == State::Paused;
        match &mut self.launched {
            Some(launched) => launched.change_to(&self.options, config, &served)?,
            None => {
                let meters = &self.cell.meters;
                let reporter = &self.reporter;
                self.launched = Some(Launched::new(
                    &self.options,
                    config,
                    &served,
                    is_paused,
                    meters,
                    reporter,
                )?);
            }
        }
        self.status.state = if is_paused {
            State::Paused
        } else {
            State::Running
        };
        self.describe_launch();
        self.read_revoked();
        let now = self.now();
        self.roster.expect_agents(now);
        self.launch_journal();
        self.open_alarms();
        self.restore_alarm_tap();
        self.follow_editing();
        if let Some(launched) = &mut self.launched {
            launched.accept_peers();
        }
        self.log(Level::Banner, format!("Timecode FPS: {fps}"));
        if let Some(encryption) = &self.options.encryption {
            let count = self.status.authorised.len();
            let folder = encryption.folder.path().display();
            self.log(
                Level::Banner,
                format!("Encryption is on: the {count} keys in {folder} are allowed"),
            );
        }
        for entry in self.status.settings_uris.clone() {
            self.log(
                Level::Banner,
                format!("Settings are provided on {} ({})", entry.uri, entry.label),
            );
        }
        self.advertise();
        self.begin_plan();
        Ok(())
    }

    fn fail(&mut self, failure: Failure) -> Failure {
        self.stop();
        self.log(Level::Error, format!("Cannot start: {failure}"));
        self.status.state = State::Failed(failure.clone());
        self.describe_launch();
        failure
    }

    fn stop(&mut self) {
        self.end_plan();
        self.close_alarms();
        self.launched = None;
        self.end_journal();
        self.advertise();
        self.follow_editing();
        self.follow_reports();
        self.follow_agents();
        self.roster.disconnect_all(crate::now(), true);
        self.saving.is_due |= !self.status.history.is_empty();
        self.save_history(true);
        self.release_state();
        self.status.state = State::Stopped;
        self.describe_launch();
    }

    fn follow_editing(&mut self) {
        self.editing.follow(self.launched.as_ref(), &self.options);
        let has_moved =
            std::mem::replace(&mut self.status.edit_address, self.editing.address.clone())
                != self.editing.address;
        let offer = Offer {
            started_at: self.status.started_at,
            ..self.editing.offer.clone()
        };
        if let Some((launched, served)) = self.launched.as_mut().zip(self.status.served.as_ref())
            && launched.offer != offer
        {
            launched.offer = offer;
            launched.serve(served, &self.options);
        }
        if has_moved && self.status.advertising != Advertising::Off {
            self.advertise();
        }
    }

    /// Brings into the status what depends on the launch, the file and the interfaces.
    fn describe_launch(&mut self) {
        let launched = self.launched.as_ref();
        let status = &mut self.status;
        let interfaces = host::interfaces();
        self.roster.own_addresses = interfaces.iter().map(|own| own.ip.into()).collect();
        status.bound = launched.map(|launched| launched.bound.clone());
        status.encrypted = self.options.encryption.is_some();
        status.authorised = launched
            .map(|launched| launched.authorised())
            .unwrap_or_default();
        status.settings_uris = launched.map_or_else(Vec::new, |launched| {
            let bound = &launched.bound.settings;
            let file = launched.settings_file.as_ref();
            status::settings_uris(bound, file, &interfaces, &host::name())
        });
        let served = status.served.as_ref();
        let section = &self.options.section;
        status.needs_relaunch = launched
            .zip(served)
            .is_some_and(|(it, served)| it.config.needs_relaunch_for(served, section));
        status.own_key = launched
            .and_then(Launched::own_pair)
            .map(|pair| pair.public);
        let wanted = served.and_then(|it| Addresses::of(it, section).ok());
        status.moving_ports = launched
            .zip(wanted)
            .map(|(it, wanted)| it.bound.moves_to(&wanted))
            .unwrap_or_default();
        status.served_tag = served.map(Settings::tag);
        status.unconsented = match served {
            Some(served) if !self.options.may_listen_widely => Exposure::of(served, section),
            _ => None,
        };
    }

    fn follow_file(&mut self, file: Result<Settings, LoadError>) {
        let problem = file.as_ref().err().map(LoadError::to_string);
        let earlier = std::mem::replace(&mut self.status.file_problem, problem.clone());
        self.status.broken_tag = match &file {
            Err(LoadError::Syntax { version, .. }) => Some(*version),
            _ => None,
        };
        if earlier != problem && self.status.relaunch_problem == earlier {
            self.status.relaunch_problem = None;
        }
        let settings = match file {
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
        let needed_relaunch = self.status.needs_relaunch;
        self.describe_launch();
        if let Some(launched) = &self.launched {
            launched.serve(&settings, &self.options);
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
        self.follow_journal();
        self.follow_reports();
        self.follow_agents();
        self.follow_plan();
        self.follow_alarms();
        self.list_problems();
        self.tell_of_errors();
        self.cell.post(&self.status);
    }

    /// Goes the same way as the workers' lines, so that all stay in order.
    fn log(&self, level: Level, text: impl AsRef<str>) {
        self.reporter.log(level, text);
    }
}
