//! Reads all that a session needs. These functions wait for the disk, so jobs call them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, anyhow};
use mads_core::Progress;
use mads_core::file::{self, Access, IfExists};
use mads_core::index::IndexFolder;
use mads_core::plan::Plan;
use mads_core::recording::{Database, Location};
use mads_core::settings::{self, Addresses, Draft, DraftStore, Endpoint, Exposure, Settings};
use mads_core::source::Source;

use super::installed;
use super::memory::{Choice, first_memory, with_flags};
use super::phase::SessionOutcome;
use crate::gui::kit::theme::Tone;
use crate::gui::model::args::Args;
use crate::gui::model::effects::{Outbox, key_store};
use crate::gui::model::preferences::{FileMemory, PreferencesFile, SavedConnection};
use crate::gui::model::security::OwnKeys;
use crate::gui::model::sources::{Guest, offer_to_settle};
use crate::{cli, demo};

const STARTER: &str = include_str!("../../../../../assets/starter.ini");

/// A session that is ready to begin.
pub struct Opening {
    pub(super) first: Box<First>,
    pub(super) risks: Risks,
}

/// A session's first source.
#[allow(clippy::large_enum_variant, reason = "it travels in a box")]
pub(super) enum First {
    Hosted(Hosted),
    Guest(Guest),
}

/// A settings file that the window is to serve.
pub(super) struct Hosted {
    pub draft: Draft,
    /// Why the edits that were left unsaved are not in the draft.
    pub draft_problem: Option<String>,
    pub memory: FileMemory,
    pub store: Option<DraftStore>,
    pub purpose: Purpose,
    /// For the demo: the folder of its file, and where its agents connect.
    pub demo: Option<(tempfile::TempDir, Endpoint)>,
}

/// What a settings file is opened for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Serving,
    /// A plan has named it, and is started once it is served.
    RunningPlan,
    /// It is new, so it is served and its settings are shown.
    Creating,
    /// The broker stays stopped.
    Editing,
}

/// What the user must agree to before a file is served.
#[derive(Debug, Default)]
pub struct Risks {
    /// What it opens to other computers, unless the user has agreed to that before.
    pub exposure: Option<Exposure>,
    pub is_encrypted: bool,
    /// Why it is not known whether it was served encrypted.
    pub doubt: Option<String>,
}

impl Opening {
    pub(super) fn guest(guest: Guest) -> Self {
        Self {
            first: Box::new(First::Guest(guest)),
            risks: Risks::default(),
        }
    }

    pub(super) fn hosted(hosted: Hosted, risks: Risks) -> Self {
        Self {
            first: Box::new(First::Hosted(hosted)),
            risks,
        }
    }

    pub(super) fn stay_stopped(&mut self) {
        if let First::Hosted(hosted) = &mut *self.first {
            hosted.purpose = Purpose::Editing;
        }
    }

    pub(super) fn allow_listening_widely(&mut self) {
        if let First::Hosted(hosted) = &mut *self.first {
            hosted.memory.may_listen_widely = true;
        }
    }
}

pub(super) fn not_restored(draft: &file::Unusable) -> String {
    format!("Edits that were not saved last time are not restored: {draft}.")
}

pub(super) fn report(prepared: anyhow::Result<Opening>, outbox: &Outbox) {
    if let Err(error) = &prepared {
        outbox.notify(Tone::Error, format!("{error:#}"));
    }
    outbox.send(SessionOutcome::Prepared(prepared.ok()));
}

/// The file is one of settings, or a plan that leads to one. `earlier_problem` is why the
/// preferences could not be read at the start.
pub(super) fn file(
    mut path: PathBuf,
    choice: Choice,
    mut args: Args,
    preferences: &PreferencesFile,
    earlier_problem: Option<String>,
) -> anyhow::Result<Opening> {
    let name = path.to_string_lossy();
    if Database::is_meant(&name) {
        // An error about a file would repeat the password in a mistyped address.
        name.parse::<Database>()?;
    }
    if choice == Choice::Created {
        let create = || {
            path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            file::write(&path, STARTER.as_bytes(), IfExists::Refuse, Access::Usual)
        };
        create().with_context(|| format!("Cannot create {}", path.display()))?;
    }
    let mut plan = None;
    if args.broker.plan.as_ref() == Some(&path) || Plan::is_one(&path) {
        plan = Some(std::path::absolute(&path)?);
        path = settings_of_plan(&path, &mut args)?;
    }
    if choice == Choice::KeptLocal {
        settings::edit_file(&path, Settings::kept_to_this_computer)?;
    }
    let path = std::path::absolute(path)?;
    let text = settings::read_text(&path)?;
    args.keys.own.prefix = args.keys.own.prefix.or_else(|| installed::prefix_of(&path));
    let fresh = first_memory(path)?;
    let (files, doubt) = match preferences.read() {
        Ok(preferences) => (preferences.files, earlier_problem),
        Err(problem) => (Vec::new(), Some(problem)),
    };
    let known = files
        .into_iter()
        .filter(|known| known.is_of_same_file(&fresh));
    let known = known.min_by_key(|known| !known.encrypted);
    let is_unknown = known.is_none() && choice != Choice::Created;
    let purpose = match choice {
        Choice::Created => Purpose::Creating,
        _ if plan.is_some() => Purpose::RunningPlan,
        _ => Purpose::Serving,
    };
    // A plan's flags count even for a file that is known.
    let choice = match choice {
        Choice::Picked | Choice::KeptLocal if plan.is_some() => Choice::Found,
        other => other,
    };
    let mut memory = with_flags(known, fresh, &args, choice)?;
    memory.plan = plan.or(memory.plan.filter(|it| it.exists()));
    let mut risks = Risks {
        is_encrypted: memory.encrypted,
        ..Risks::default()
    };
    if !memory.may_listen_widely
        && let Ok(settings) = Settings::parse(text.as_str())
    {
        risks.exposure = Exposure::of(&settings, "broker");
    }
    if is_unknown && !memory.encrypted {
        risks.doubt = doubt;
    }
    let store = preferences
        .folder()
        .map(|folder| DraftStore::new(folder, &memory.path));
    let stored = store.as_ref().map_or(Ok(None), DraftStore::draft);
    let draft_problem = stored.as_ref().err().map(not_restored);
    let draft = match stored.unwrap_or_default() {
        Some(unsaved) if unsaved.text != text => Draft::restored(unsaved.base, unsaved.text, &text),
        _ => Draft::new(text),
    };
    Ok(Opening::hosted(
        Hosted {
            draft,
            draft_problem,
            memory,
            store,
            purpose,
            demo: None,
        },
        risks,
    ))
}

/// Also gives `args` the flags of the plan's broker.
fn settings_of_plan(plan: &Path, args: &mut Args) -> anyhow::Result<PathBuf> {
    // A settings file on the command line is only for the plan beside it there.
    args.broker.settings = if args.broker.plan.as_deref() == Some(plan) {
        args.file.take().or(args.broker.settings.take())
    } else {
        None
    };
    cli::plan::take_flags(plan, &mut args.broker, &mut args.keys.own)?;
    let installed = args.keys.own.prefix().etc().join("mads.ini");
    let installed = Some(installed).filter(|it| it.exists());
    let found = args.broker.settings.take().or(installed);
    found
        .or_else(|| installed::settings_files().into_iter().next())
        .with_context(|| {
            format!(
                "There is no mads.ini for {}. Put one beside it, or name one with -s in the command of its broker.",
                plan.display()
            )
        })
}

/// The demo runs from a file of its own, with the ports of `like` if that is given.
pub(super) fn demo(like: Option<PathBuf>) -> anyhow::Result<Opening> {
    let ports = match like {
        None => settings::free_ports()?,
        Some(path) => {
            let addresses = Addresses::of(&Settings::read(&path)?, "broker")?;
            let [Some(a), Some(b), Some(c)] = addresses.by_role().map(|(_, at)| at.port()) else {
                anyhow::bail!("The demo needs three tcp ports in {}", path.display());
            };
            [a, b, c]
        }
    };
    let folder = tempfile::Builder::new().prefix("mads-demo-").tempdir()?;
    let path = folder.path().join("mads.ini");
    let heading = "# The demo's settings. Change what you like: this copy goes when the demo ends.";
    let text = format!(
        "{heading}\n\n{}journal_mib = 64\n\n{}",
        settings::loopback_sections(ports),
        demo::SECTIONS
    );
    std::fs::write(&path, &text)?;
    let hosted = Hosted {
        draft_problem: None,
        draft: Draft::new(text),
        purpose: Purpose::Serving,
        store: Some(DraftStore::new(folder.path(), &path)),
        memory: FileMemory {
            room: "demo".to_owned(),
            ..first_memory(path)?
        },
        demo: Some((folder, Endpoint::tcp("127.0.0.1", ports[2]))),
    };
    Ok(Opening::hosted(hosted, Risks::default()))
}

/// Reads the keys or the password, if there are any.
pub(super) fn attachment(
    mut connection: SavedConnection,
    preferences: &PreferencesFile,
) -> anyhow::Result<Opening> {
    if let Source::Exchange(mut exchange) = connection.address.parse()? {
        if connection.is_password_stored {
            exchange.password = Some(key_store::read(&exchange.account())?);
        }
        return Ok(Opening::guest(Guest::Exchange(
            Box::new(exchange),
            connection,
        )));
    }
    if connection.keys.is_none()
        && let Some(folder) = preferences.folder()
    {
        let own = OwnKeys::at(folder, &connection.address);
        if own.are_needed(&connection.address.parse()?) {
            connection.keys = Some(own.for_connection());
        }
    }
    // Without it the traffic can still be watched, and the window asks for it.
    let password = connection
        .is_password_stored
        .then(|| key_store::read(&connection.address).ok())
        .flatten();
    Ok(Opening::guest(Guest::network(connection, password)?))
}

pub(super) fn recording(
    location: Location,
    indexes: &IndexFolder,
    progress: &Progress,
    outbox: &Outbox,
) {
    let location = location.clone().absolute().unwrap_or(location);
    let survey = indexes.survey(location.clone(), progress);
    if progress.cancel.is_cancelled() {
        return outbox.send(SessionOutcome::Prepared(None));
    }
    // If it were still listed, the window would ask about leaving it unfinished.
    progress.cancel.cancel();
    let prepared = match survey {
        Ok(survey) if survey.messages() == 0 => {
            Err(anyhow!("{location} has no whole message in it."))
        }
        Ok(survey) => Ok(Opening::guest(Guest::Recording(Arc::new(survey)))),
        Err(error) if let Some(offer) = offer_to_settle(&location, &error) => {
            outbox.request(offer);
            return outbox.send(SessionOutcome::Prepared(None));
        }
        Err(error) => Err(anyhow!("Not opened: {error}.")),
    };
    report(prepared, outbox);
}
