//! What the broker tells of the alarms that it runs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mads_core::admin::{ask_about_alarms, fetch_recording, report_of};
use mads_core::broker::{AlarmReport, AlarmRequest, Failure};

use super::asking::Asking;
use super::{AlarmsOutcome, News};
use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::SessionIntent;

#[derive(Default)]
pub(super) struct BrokersAlarms {
    /// The last that has come.
    pub report: Option<Arc<AlarmReport>>,
    /// Since when that may be out of date, because the broker does not say.
    pub lost_at: Option<f64>,
    /// The number of the last episode that was there before this window.
    pub last_old: u64,
    /// For when the broker started, and the revision of its report.
    asking: Asking<(f64, u64)>,
    /// Where copies of its recordings go.
    recordings: Option<PathBuf>,
}

impl BrokersAlarms {
    pub(super) fn new(recordings: Option<PathBuf>) -> Self {
        Self {
            recordings,
            ..Self::default()
        }
    }

    pub(super) fn is_current(&self) -> bool {
        self.report.is_some() && self.lost_at.is_none()
    }

    pub(super) fn refresh(&mut self, key: &str, broker: &BrokerModel, effects: &mut Effects) {
        let Some(summary) = broker.alarms() else {
            self.lost_at.get_or_insert(effects.now);
            return self.asking.forget();
        };
        let state = (broker.status.started_at, summary.report_revision);
        if self.asking.begin(state, effects) {
            let key = key.to_owned();
            broker.drive(effects, move |admin, outbox| {
                outbox.send(AlarmsOutcome(key, News::Report(report_of(admin))));
            });
        }
    }

    /// Gives the report, if one has come.
    pub(super) fn take_in(
        &mut self,
        report: Result<AlarmReport, Failure>,
        broker: &BrokerModel,
        effects: &Effects,
    ) -> Option<&AlarmReport> {
        self.asking.end(report.is_err(), effects);
        let report = report.ok()?;
        let last = report.alarms.episodes.last().map_or(0, |it| it.number);
        self.last_old = match self.report {
            Some(_) => self.last_old.min(last),
            None if broker.ends_with_window() => report.alarms.restored,
            None => last,
        };
        self.lost_at = None;
        Some(self.report.insert(Arc::new(report)))
    }

    /// Opens a copy, and returns true, if that recording is on the broker's computer.
    pub(super) fn fetch_recording(
        &self,
        path: &Path,
        broker: &BrokerModel,
        effects: &mut Effects,
    ) -> bool {
        let mut episodes = self.report.iter().flat_map(|it| &it.alarms.episodes);
        let episode = episodes.find(|it| it.recording.as_deref() == Some(path));
        let (Some(episode), Some(admin), false) = (episode, broker.admin(), broker.shares_files())
        else {
            return false;
        };
        // The name that the broker gives is not trusted to be one.
        let stem = mads_core::simulation::file_stem(&episode.alarm);
        let name = stem + &crate::units::local_time(episode.arrived_at, "-%Y%m%d-%H%M%S.bag");
        let Some(folder) = &self.recordings else {
            effects.notify(
                Tone::Error,
                "The window has no folder for a copy of that recording.",
            );
            return true;
        };
        let copy = folder.join("from-the-broker").join(&name);
        let number = episode.number;
        effects.spawn_shown(format!("Fetching {name}"), move |outbox, progress| {
            match fetch_recording(&*admin, number, &copy, progress) {
                Ok(()) => outbox.request(SessionIntent::OpenRecording(copy.into())),
                Err(_) if progress.cancel.is_cancelled() => {}
                Err(failure) => outbox.notify(
                    Tone::Error,
                    format!("The recording was not fetched: {failure}."),
                ),
            }
        });
        true
    }
}

pub(super) fn request(request: AlarmRequest, broker: &BrokerModel, effects: &mut Effects) {
    broker.drive(effects, move |admin, outbox| {
        if let Err(failure) = ask_about_alarms(admin, request) {
            outbox.notify(
                Tone::Error,
                format!("That was not done, because {failure}."),
            );
        }
    });
}
