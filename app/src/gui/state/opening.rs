//! How sessions end and begin. Files are read in a job first, so a failure leaves the old session.

use std::io::Write as _;
use std::path::PathBuf;

use anyhow::Context as _;
use mads_core::broker::{Addresses, Broker, Options};
use mads_core::keys::KeyFolder;
use mads_core::settings::{self, Endpoint, Settings};
use mads_core::source::{Address, Attachment, JoinOptions, Link};
use mads_core::store::{Field, SourceId};

use super::memory::{Choice, first_memory, with_flags};
use super::{Attached, Editor, Hosted, Plots, Role, Session, State, waker};
use crate::demo;
use crate::gui::action::{Action, KeyAction};
use crate::gui::dock::{Dock, Pane};
use crate::gui::preferences::FileMemory;
use crate::gui::theme::Tone;
use crate::gui::vault::{Snapshot, Vault};

const STARTER: &str = include_str!("../../../../assets/starter.ini");
/// The topic and the path of each field that the demo plots.
const DEMO_PLOTS: [(&str, &[&str]); 5] = [
    ("imu", &["accel", "x"]),
    ("imu", &["accel", "y"]),
    ("imu", &["accel", "z"]),
    ("vibration", &["samples", "*"]),
    ("sensor", &["temperature"]),
];

/// All that a session needs, read and ready.
#[derive(Debug)]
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
    Attach {
        address: Address,
        keys: Option<(KeyFolder, String, String)>,
        options: JoinOptions,
    },
}

impl State {
    pub(super) fn open_from_args(&mut self) {
        let named: Option<PathBuf> = self.args.file.clone().or(self.args.broker.settings.clone());
        if let Some(address) = self.args.attach.clone() {
            self.prepare_attachment(address, self.args.keys.client_keys());
        } else if self.args.demo {
            self.prepare_demo(named);
        } else if let Some(path) = named {
            self.prepare_file(path, Choice::Named);
        } else if let Some(path) = self.args.keys.prefix().find_settings() {
            self.prepare_file(path, Choice::Found);
        }
    }

    pub(super) fn prepare_file(&mut self, path: PathBuf, choice: Choice) {
        let (args, preferences) = (self.args.clone(), self.preferences_file.clone());
        let earlier_problem: Option<String> = self.preferences_problem.clone();
        self.prepare(move || {
            if choice == Choice::Created {
                let create = || std::fs::File::create_new(&path)?.write_all(STARTER.as_bytes());
                create().with_context(|| format!("Cannot create {}", path.display()))?;
            }
            let path: PathBuf = std::path::absolute(path)?;
            let text: String = settings::read_text(&path)?;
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

    pub(super) fn prepare_attachment(
        &mut self,
        address: Address,
        keys: Option<(KeyFolder, String, String)>,
    ) {
        self.prepare(move || {
            let mut options = JoinOptions::default();
            options.name = "studio".to_owned();
            if let Some((folder, own, broker)) = &keys {
                options.credentials = Some(folder.credentials(own, broker)?);
            }
            Ok(Opening::Attach {
                address,
                keys,
                options,
            })
        });
    }

    fn prepare(&mut self, job: impl FnOnce() -> anyhow::Result<Opening> + Send + 'static) {
        self.is_opening = true;
        self.jobs.run(move || {
            Some(match job() {
                Ok(opening) => Action::Switch(Some(Box::new(opening))),
                Err(error) => Action::NotOpened(format!("{error:#}")),
            })
        });
    }

    /// Stopping a broker waits for its sockets, so that is a job too.
    pub(super) fn switch(&mut self, next: Option<Box<Opening>>) {
        let ended: Option<Session> = self.end_session();
        self.is_opening = next.is_some();
        self.jobs.run(move || {
            drop(ended);
            next.map(Action::Begin)
        });
    }

    pub(super) fn end_session(&mut self) -> Option<Session> {
        self.session
            .take()
            .inspect(|session| self.store.close(session.source.clone()))
    }

    pub(super) fn begin(&mut self, opening: Opening, dock: &mut Dock) {
        // Two sessions may have been asked for in quick succession.
        if self.session.is_some() {
            return self.switch(Some(Box::new(opening)));
        }
        self.is_opening = false;
        self.notices.retain(|(tone, _)| *tone != Tone::Error);
        self.sessions_begun += 1;
        match self.start_session(opening) {
            Ok(session) => self.session = Some(session),
            Err(error) => return self.apply(Action::error(format!("Cannot start: {error}")), dock),
        }
        let Some(session) = &self.session else { return };
        match session.hosted() {
            Some(hosted) if hosted.is_demo() => {
                let source: SourceId = session.source.clone();
                for (topic, path) in DEMO_PLOTS {
                    let path: Vec<String> = path.iter().map(|&step| step.to_owned()).collect();
                    self.toggle_plot(Field::new(source.clone(), topic.into(), path));
                }
                self.select("imu".into());
                dock.show(Pane::Plots);
            }
            Some(_) if session.editor.is_unsaved() => {
                let text = "Edits that were not saved last time are back in the Settings. Revert \
                            drops them.";
                self.notices.push((Tone::Info, text.to_owned()));
                dock.show(Pane::Settings);
            }
            Some(_) if session.editor.settings().is_err() => dock.show(Pane::Settings),
            _ => dock.show(Pane::Broker),
        }
        if let Some(memory) = self
            .hosted()
            .filter(|hosted| !hosted.is_demo())
            .map(|hosted| hosted.memory.clone())
        {
            self.remember(move |preferences| preferences.remember(memory.clone()));
        }
        self.manage_keys(KeyAction::Refresh);
        self.list_versions();
    }

    fn start_session(&self, opening: Opening) -> std::io::Result<Session> {
        let (source, editor, role): (SourceId, Editor, Role) = match opening {
            Opening::Host {
                text,
                memory,
                vault,
                draft,
                demo,
                ..
            } => {
                let source = SourceId::from("broker");
                let mut options = Options::new(&memory.path);
                options.prefix = self.args.keys.prefix();
                options.room = memory.room.clone();
                options.discovery = !self.args.broker.no_discovery;
                options.encryption = memory.encryption();
                options.tap = Some(self.store.open(source.clone()));
                options.waker = waker(&self.context);
                let broker = Broker::start(options)?;
                let agents = demo
                    .as_ref()
                    .map(|(_, uri)| demo::start(uri, &JoinOptions::default()));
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
                    draft_kept: (0, 0.0),
                };
                let editor: Editor = match draft {
                    Some(draft) => Editor::restored(draft.base, draft.text, &text),
                    None => Editor::new(text),
                };
                (source, editor, Role::Hosted(Box::new(hosted)))
            }
            Opening::Attach {
                address,
                keys,
                options,
            } => {
                let source = SourceId::from(address.to_string().as_str());
                let inlet = self.store.open(source.clone());
                let attached = Attached {
                    attachment: Attachment::start(
                        address.clone(),
                        options,
                        inlet,
                        waker(&self.context),
                    )?,
                    address,
                    keys,
                    link: Link::Connecting,
                };
                (
                    source,
                    Editor::new(String::new()),
                    Role::Attached(Box::new(attached)),
                )
            }
        };
        Ok(Session {
            number: self.sessions_begun,
            source,
            role,
            editor,
            section: String::new(),
            live_topics: Vec::new(),
            plots: Plots::default(),
            selected: None,
            is_examining: false,
            checks: None,
        })
    }
}
