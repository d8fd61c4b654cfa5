//! How sessions end and begin. Files are read in a job first, so a failure leaves the old session.

use std::path::PathBuf;

use anyhow::Context as _;
use mads_core::broker::{Broker, Options};
use mads_core::file::{self, Access, IfExists};
use mads_core::settings::{
    self, Addresses, DraftStore as Vault, Endpoint, Settings, StoredText as Snapshot,
};
use mads_core::source::{JoinOptions, Source};
use mads_core::store::SourceId;

use super::memory::{Choice, first_memory, with_flags};
use super::sources::subscriptions;
use super::{Editor, Guest, Hosted, Kind, OpenSource, Selected, Session, State, installed, waker};
use crate::demo;
use crate::gui::action::{Action, KeyAction};
use crate::gui::board::Board;
use crate::gui::dock::{Dock, Pane};
use crate::gui::preferences::{FileMemory, SavedConnection};
use crate::gui::theme::Tone;

/// The name of its source, which layouts store.
const OWN_BROKER: &str = "broker";
const STARTER: &str = include_str!("../../../../assets/starter.ini");
const DEMO_PLOTS: &str = include_str!("../../../../assets/demo-plots.json");

/// All that a session needs, read and ready.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "it travels in a box")]
pub enum Opening {
    Host {
        text: String,
        memory: FileMemory,
        vault: Option<Vault>,
        /// Edits that an earlier run did not save.
        draft: Option<Snapshot>,
        /// Why it is not known whether the file was served encrypted.
        doubt: Option<String>,
        /// For the demo: the folder of its file, and where its agents connect.
        demo: Option<(tempfile::TempDir, Endpoint)>,
    },
    Guest(Guest),
}

impl State {
    pub(super) fn open_from_args(&mut self) {
        let named: Option<PathBuf> = self.args.file.clone().or(self.args.broker.settings.clone());
        if let Some(Source::Recording(path)) = self
            .args
            .attach
            .clone()
            .or(named.as_deref().and_then(Source::recording))
        {
            self.prepare_recording(path);
        } else if let Some(Source::Exchange(exchange)) = self.args.attach.clone() {
            let connection = SavedConnection::new(exchange.to_string(), None);
            self.prepare(|| {
                Ok(Opening::Guest(Guest::Exchange(
                    Box::new(exchange),
                    connection,
                )))
            });
        } else if let Some(address) = self.args.attach.as_ref().map(Source::to_string) {
            self.prepare_attachment(SavedConnection::new(address, self.args.keys.client_keys()));
        } else if self.args.demo {
            self.prepare_demo(named);
        } else if let Some(path) = named {
            self.prepare_file(path, Choice::Named);
        } else if let Some(path) = self
            .args
            .keys
            .own
            .prefix()
            .find_settings()
            .or(self.preferences.reopens.clone())
        {
            self.prepare_file(path, Choice::Found);
        }
        self.jobs.run_aside("installed", || {
            Some(Action::Installed(installed::settings_files()))
        });
    }

    pub(super) fn prepare_file(&mut self, path: PathBuf, choice: Choice) {
        let (mut args, preferences) = (self.args.clone(), self.preferences_file.clone());
        let earlier_problem: Option<String> = self.preferences_problem.clone();
        self.prepare(move || {
            if choice == Choice::Created {
                let create = || {
                    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
                    file::write(&path, STARTER.as_bytes(), IfExists::Refuse, Access::Usual)
                };
                create().with_context(|| format!("Cannot create {}", path.display()))?;
            }
            let path: PathBuf = std::path::absolute(path)?;
            let text: String = settings::read_text(&path)?;
            args.keys.own.prefix = args.keys.own.prefix.or_else(|| installed::prefix_of(&path));
            let fresh: FileMemory = first_memory(path)?;
            let (files, doubt): (Vec<FileMemory>, Option<String>) = match preferences.read() {
                Ok(preferences) => (preferences.files, earlier_problem),
                Err(problem) => (Vec::new(), Some(problem)),
            };
            let known = files
                .into_iter()
                .filter(|known| known.is_of_same_file(&fresh));
            let known: Option<FileMemory> = known.min_by_key(|known| !known.encrypted);
            let doubt: Option<String> =
                doubt.filter(|_| known.is_none() && choice != Choice::Created);
            let memory: FileMemory = with_flags(known, fresh, &args, choice)?;
            let vault: Option<Vault> = preferences
                .folder()
                .map(|folder| Vault::new(folder, &memory.path));
            let draft: Option<Snapshot> = vault
                .as_ref()
                .and_then(Vault::draft)
                .filter(|draft| draft.text != text);
            Ok(Opening::Host {
                text,
                memory,
                vault,
                draft,
                doubt,
                demo: None,
            })
        });
    }

    /// The demo runs from a file of its own, with the ports of `like` if that is given.
    pub(super) fn prepare_demo(&mut self, like: Option<PathBuf>) {
        self.prepare(move || {
            let ports: [u16; 3] = match like {
                None => settings::free_ports()?,
                Some(path) => {
                    let addresses = Addresses::of(&Settings::read(&path)?, "broker")?;
                    let [Some(a), Some(b), Some(c)] = addresses.by_role().map(|(_, at)| at.port())
                    else {
                        anyhow::bail!("The demo needs three tcp ports in {}", path.display());
                    };
                    [a, b, c]
                }
            };
            let folder = tempfile::Builder::new().prefix("mads-demo-").tempdir()?;
            let path: PathBuf = folder.path().join("mads.ini");
            let heading =
                "# The demo's settings. Change what you like: this copy goes when the demo ends.";
            let text = format!(
                "{heading}\n\n{}\n{}",
                settings::loopback_sections(ports),
                demo::SECTIONS
            );
            std::fs::write(&path, &text)?;
            let memory = FileMemory {
                room: "demo".to_owned(),
                ..first_memory(path)?
            };
            let vault = Some(Vault::new(folder.path(), &memory.path));
            let demo = Some((folder, Endpoint::tcp("127.0.0.1", ports[2])));
            Ok(Opening::Host {
                text,
                memory,
                vault,
                draft: None,
                doubt: None,
                demo,
            })
        });
    }

    pub(super) fn prepare_attachment(&mut self, connection: SavedConnection) {
        self.prepare(move || Guest::network(connection).map(Opening::Guest));
    }

    fn prepare(&mut self, job: impl FnOnce() -> anyhow::Result<Opening> + Send + 'static) {
        self.is_opening = true;
        self.jobs.run(move || {
            Some(match job() {
                Ok(opening) => Action::Opened(Box::new(opening)),
                Err(error) => Action::NotOpened(Some(format!("{error:#}"))),
            })
        });
    }

    /// A guest joins the session that is there, unless that is a broker which could not start.
    pub(super) fn take_in(&mut self, opening: Opening, dock: &mut Dock) {
        let has_failed =
            |hosted: &Hosted| matches!(hosted.status.state, mads_core::broker::State::Failed(_));
        match opening {
            Opening::Guest(guest)
                if self.session.is_some() && !self.hosted().is_some_and(has_failed) =>
            {
                self.is_opening = false;
                dock.show(guest.first_pane());
                self.add_source(guest);
            }
            opening => self.apply(Action::Switch(Some(Box::new(opening))), dock),
        }
    }

    /// Stopping a broker waits for its sockets, so that is a job too.
    pub(super) fn switch(&mut self, next: Option<Box<Opening>>) {
        let ended: Option<Session> = self.end_session();
        if ended
            .as_ref()
            .and_then(Session::hosted)
            .is_some_and(|hosted| !hosted.is_demo())
        {
            self.remember(|preferences| preferences.reopens = None);
        }
        self.is_opening = next.is_some();
        self.jobs.run(move || {
            drop(ended);
            next.map(Action::Begin)
        });
    }

    pub(super) fn end_session(&mut self) -> Option<Session> {
        self.keep_board(true);
        self.tasks.cancel_all();
        let ids: Vec<SourceId> = self
            .session
            .as_ref()?
            .sources
            .iter()
            .map(|source| source.id.clone())
            .collect();
        for id in ids {
            self.stop_recording(&id);
            self.store.close(id);
        }
        self.session.take()
    }

    pub(super) fn begin(&mut self, opening: Opening, dock: &mut Dock) {
        // Two sessions may have been asked for in quick succession.
        if self.session.is_some() {
            return self.switch(Some(Box::new(opening)));
        }
        self.is_opening = false;
        self.notices.retain(|(tone, _)| *tone != Tone::Error);
        self.sessions_begun += 1;
        if let Opening::Guest(guest) = &opening {
            dock.show(guest.first_pane());
        }
        match self.start_session(opening) {
            Ok(session) => self.session = Some(session),
            Err(error) => return self.apply(Action::error(format!("Cannot start: {error}")), dock),
        }
        self.restore_board();
        let Some(session) = &mut self.session else {
            return;
        };
        match session.hosted() {
            Some(hosted) if hosted.is_demo() => {
                session.board =
                    Board::restore(&serde_json::from_str(DEMO_PLOTS).unwrap_or_default())
                        .unwrap_or_default();
                session.selected = Some(Selected::new(&OWN_BROKER.into(), &"imu".into()));
                dock.show(Pane::Plots);
            }
            Some(_) if session.editor.is_unsaved() => {
                let text = "Edits that were not saved last time are back in the Settings. Revert \
                            drops them.";
                self.notices.push((Tone::Info, text.to_owned()));
                dock.show(Pane::Settings);
            }
            Some(_) if session.editor.settings().is_err() => dock.show(Pane::Settings),
            _ if session.board.plots.is_empty()
                && (session.hosted().is_some() || session.attached().is_some()) =>
            {
                dock.show(Pane::Broker)
            }
            _ => dock.show(Pane::Plots),
        }
        if let Some(memory) = self
            .hosted()
            .filter(|hosted| !hosted.is_demo())
            .map(|hosted| hosted.memory.clone())
        {
            self.remember(move |preferences| {
                preferences.remember(memory.clone());
                preferences.reopens = Some(memory.path.clone());
            });
        }
        self.manage_keys(KeyAction::Refresh);
        self.list_versions();
    }

    fn start_session(&mut self, opening: Opening) -> std::io::Result<Session> {
        let (hosted, source, editor): (Option<Box<Hosted>>, OpenSource, Editor) = match opening {
            Opening::Host {
                text,
                memory,
                vault,
                draft,
                demo,
                ..
            } => {
                let inlet = self.store.open(OWN_BROKER.into());
                let source = OpenSource::new(
                    OWN_BROKER.into(),
                    Kind::Own,
                    None,
                    inlet.clone(),
                    memory.watched.clone(),
                );
                let mut options = Options::new(&memory.path);
                options.prefix = memory.prefix();
                options.room = memory.room.clone();
                options.may_listen_widely = memory.may_listen_widely;
                options.discovery = !self.args.broker.no_discovery;
                options.encryption = memory.encryption();
                (options.tap, options.watched) = (Some(inlet), subscriptions(&memory.watched));
                options.waker = waker(&self.context);
                let broker = Broker::start(options)?;
                let agents = demo
                    .as_ref()
                    .map(|(_, uri)| demo::start(uri, &JoinOptions::default(), &Default::default()));
                let hosted = Hosted {
                    _demo_agents: agents.transpose()?,
                    demo_folder: demo.map(|(folder, _)| folder),
                    status: Default::default(),
                    broker,
                    memory,
                    log: Default::default(),
                    keys: Vec::new(),
                    uri_turns: 0,
                    running_rival: None,
                    overflows_seen: 0,
                    vault,
                    versions: Vec::new(),
                    draft_kept: (0, f64::NEG_INFINITY),
                    relaunched_at: f64::NEG_INFINITY,
                };
                let editor: Editor = match draft {
                    Some(draft) => Editor::restored(draft.base, draft.text, &text),
                    None => Editor::new(text),
                };
                (Some(Box::new(hosted)), source, editor)
            }
            Opening::Guest(guest) => (None, self.open_guest(guest)?, Editor::new(String::new())),
        };
        Ok(Session::new(self.sessions_begun, hosted, source, editor))
    }
}
