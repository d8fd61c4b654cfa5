//! Keeps a window's signals file in step with a broker's.
//!
//! The window works on its own file, so it has its signals for recordings and while the broker is
//! away. A copy of what both last had tells which side has changed an entry since.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::alarms::wrong_answer;
use super::{Admin, ask_about_alarms};
use crate::broker::{AlarmAnswer, AlarmRequest, Failure};
use crate::file::{self, Access, IfExists};
use crate::settings::Tag;
use crate::signal::Signals;
use crate::signal::file::{edited, new_text, text_if_any};
use crate::source::Identity;

/// The copy of what both last had, beside the window's file.
const BASE_FILE: &str = "signals.shared.toml";
const ATTEMPTS: usize = 5;

/// A window's files of one network's signals.
#[derive(Clone, Debug)]
pub struct SignalCopies {
    /// They are shared with no broker of another.
    pub network: Identity,
    /// The one that the window keeps itself.
    pub own: PathBuf,
    /// One that the user has chosen in its place. It is only read.
    pub chosen: Option<PathBuf>,
}

/// How a window's signals stand to a broker's.
#[derive(Debug, Default, PartialEq)]
pub struct Shared {
    /// What the broker has.
    pub brokers: Signals,
    /// Whether the window's own file has the same now.
    pub is_in_step: bool,
    /// The signals and alarms that the broker would gain, if the user agreed.
    pub offer: Option<Signals>,
    /// Why the two could not be brought into step.
    pub fault: Option<String>,
    /// The window's signals that have got new names, by their old ones.
    pub renamed: BTreeMap<String, String>,
    /// The entries that another desk has changed first.
    pub overruled: Vec<String>,
}

impl SignalCopies {
    /// What the broker had when it was last in step with the window's own file, which is at `own`.
    pub fn last_shared(own: &Path) -> Option<Signals> {
        Signals::read(&own.with_file_name(BASE_FILE)).ok()
    }

    /// Gives each side the other's changes. What the window had before they first met goes to the
    /// broker only if `is_agreed`. It fails if the broker's signals cannot be learnt.
    pub fn share(&self, admin: &dyn Admin, is_agreed: bool) -> Result<Shared, Failure> {
        for _ in 0..ATTEMPTS {
            let (text, fault) = self.read(admin)?;
            let mut shared = Shared {
                brokers: Signals::parse(text.as_deref().unwrap_or_default())
                    .map_err(Failure::new)?,
                fault,
                ..Shared::default()
            };
            if shared.fault.is_some() {
                return Ok(shared);
            }
            match self.try_sharing(admin, text, is_agreed, &mut shared) {
                Ok(Attempt::Conflict) => continue,
                Ok(Attempt::Done) => {}
                Err(cause) => shared.fault = Some(cause),
            }
            return Ok(shared);
        }
        Err(Failure::new("another desk keeps changing the signals"))
    }

    /// The broker's text, and why that is not what its file has now.
    fn read(&self, admin: &dyn Admin) -> Result<(Option<String>, Option<String>), Failure> {
        match ask_about_alarms(admin, AlarmRequest::ReadSignals)? {
            AlarmAnswer::Signals {
                network,
                text,
                fault,
            } if network == self.network => Ok((text, fault)),
            AlarmAnswer::Signals { .. } => Err(Failure::new("another network answers")),
            _ => Err(wrong_answer()),
        }
    }

    fn try_sharing(
        &self,
        admin: &dyn Admin,
        text: Option<String>,
        is_agreed: bool,
        shared: &mut Shared,
    ) -> Result<Attempt, String> {
        // A broker that has lost its file must not take the last copy with it.
        let is_lost = |base: &Signals| text.is_none() && *base != Signals::default();
        let base = Self::last_shared(&self.own);
        let base = base.filter(|it| !is_lost(it) && self.chosen.is_none());
        let has_met = base.is_some();
        let base = base.unwrap_or_default();
        let own = read_if_any(self.chosen.as_ref().unwrap_or(&self.own))?;
        // On the broker's computer the two may be one file, which has changed between the readings.
        let differs = own.as_ref().is_some_and(|it| *it != shared.brokers);
        if differs && self.read(admin).map_err(|it| it.message)?.0 != text {
            return Ok(Attempt::Conflict);
        }
        let merged = shared
            .brokers
            .merged_with(own.as_ref().unwrap_or(&base), &base);
        let edits = shared.brokers.edits_to(&merged.signals);
        if !has_met && !is_agreed && (!edits.is_empty() || self.chosen.is_some()) {
            shared.offer = (!edits.is_empty()).then(|| Signals::default().with_edits(&edits));
            return Ok(Attempt::Done);
        }
        if !edits.is_empty() {
            let request = AlarmRequest::SaveSignals {
                base: Tag::of(text.as_deref().unwrap_or_default()),
                text: edited(&text.unwrap_or_else(new_text), &edits)?,
            };
            if ask_about_alarms(admin, request).map_err(|it| it.message)? == AlarmAnswer::Conflict {
                return Ok(Attempt::Conflict);
            }
            shared.brokers = merged.signals.clone();
        }
        let own = if self.chosen.is_some() {
            self.set_own_aside()?
        } else {
            own
        };
        self.write_own(&own.unwrap_or_default(), &merged.signals)?;
        if !has_met || base != merged.signals {
            self.write_base(&merged.signals)?;
        }
        shared.is_in_step = true;
        shared.renamed = merged.renamed;
        shared.overruled = merged.overruled;
        Ok(Attempt::Done)
    }

    /// Keeps a copy of what the window had before another file was chosen, and gives that.
    fn set_own_aside(&self) -> Result<Option<Signals>, String> {
        let own = read_if_any(&self.own)?;
        if own.is_some() {
            let aside = self.own.with_extension("old.toml");
            std::fs::copy(&self.own, &aside).map_err(|error| unwritable(&aside, &error))?;
        }
        Ok(own)
    }

    /// Only the differences are written, so that an edit which was made meanwhile stays.
    fn write_own(&self, earlier: &Signals, signals: &Signals) -> Result<(), String> {
        let edits = earlier.edits_to(signals);
        if !edits.is_empty() {
            self.make_folder()?;
            Signals::edit_file(&self.own, &edits).map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    fn write_base(&self, signals: &Signals) -> Result<(), String> {
        let text = edited(&new_text(), &Signals::default().edits_to(signals))?;
        self.make_folder()?;
        file::write(
            &self.base(),
            text.as_bytes(),
            IfExists::Replace,
            Access::Private,
        )
        .map_err(|error| unwritable(&self.base(), &error))
    }

    fn make_folder(&self) -> Result<(), String> {
        let folder = self.own.parent().unwrap_or(Path::new("."));
        file::create_private_folder(folder).map_err(|error| unwritable(folder, &error))
    }

    fn base(&self) -> PathBuf {
        self.own.with_file_name(BASE_FILE)
    }
}

enum Attempt {
    Done,
    /// The broker's file has changed since it was read.
    Conflict,
}

fn read_if_any(path: &Path) -> Result<Option<Signals>, String> {
    let read = text_if_any(path).and_then(|text| text.as_deref().map(Signals::parse).transpose());
    read.map_err(|cause| format!("{}: {cause}", path.display()))
}

fn unwritable(path: &Path, error: &std::io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}
