//! Notices that offer to start the plan, or to restart what has changed.

use std::path::Path;
use std::sync::Arc;

use mads_core::broker::{Command, Status};
use mads_core::plan::{Order, ProcessStatus};
use mads_core::text::list;

use crate::gui::kit::format;
use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::{Banner, Pane, PlanIntent, ShellIntent};

/// Each is made once, and withdrawn when it no longer holds.
#[derive(Default)]
pub struct Offers {
    made: Vec<String>,
    made_for: Arc<[ProcessStatus]>,
    /// The user knows of the plan.
    is_start_withheld: bool,
}

impl Offers {
    pub fn withhold_start(&mut self) {
        self.is_start_withheld = true;
    }

    pub fn refresh(&mut self, broker: &BrokerModel, effects: &mut Effects) {
        let status = &broker.status;
        if Arc::ptr_eq(&self.made_for, &status.processes) || !broker.rights.control {
            return;
        }
        self.made_for = status.processes.clone();
        self.is_start_withheld |= status.processes.iter().any(ProcessStatus::is_active);
        let mut offers = Vec::from_iter(offer_after_rebuild(status));
        offers.extend(offer_after_edit(status));
        if !self.is_start_withheld {
            offers.extend(offer_to_start(status));
        }
        let earlier = std::mem::take(&mut self.made);
        for offer in offers {
            self.made.push(offer.text.clone());
            if !earlier.contains(&offer.text) {
                effects.request(ShellIntent::Notify(offer));
            }
        }
        for text in earlier.into_iter().filter(|it| !self.made.contains(it)) {
            effects.request(ShellIntent::DismissNotice(text));
        }
    }
}

fn offer_to_start(status: &Status) -> Option<Banner> {
    let file = format::file_name(Path::new(&status.plan.as_ref()?.path));
    let enabled = status.processes.iter().filter(|it| it.is_enabled);
    let names = list(enabled.map(|it| &it.name), 4);
    let buttons = [
        ("Show the plan", ShellIntent::Show(Pane::Agents).into()),
        ("Start the plan", Command::Plan(Order::StartAll).into()),
    ];
    let text = format!("The plan {file} can start {names}.");
    (!names.is_empty()).then(|| Banner::new(Tone::Info, text, buttons))
}

fn offer_after_rebuild(status: &Status) -> Option<Banner> {
    let concerned = restartable(status, |it| it.rebuilt.is_some());
    let mut files = Vec::from_iter(concerned.iter().filter_map(|it| it.rebuilt.as_ref()));
    files.sort();
    files.dedup();
    let verb = if files.len() == 1 { "has" } else { "have" };
    let cause = format!("{} {verb} changed", list(files, 3));
    offer_to_restart(&cause, &concerned)
}

fn offer_after_edit(status: &Status) -> Option<Banner> {
    let concerned = restartable(status, |it| it.has_older_command);
    offer_to_restart("The command in the plan has changed", &concerned)
}

fn restartable(status: &Status, is_outdated: fn(&ProcessStatus) -> bool) -> Vec<&ProcessStatus> {
    let listed = status.processes.iter().filter(|it| !it.is_unlisted);
    listed
        .filter(|it| !it.is_ending && is_outdated(it))
        .collect()
}

fn offer_to_restart(cause: &str, processes: &[&ProcessStatus]) -> Option<Banner> {
    let names = Vec::from_iter(processes.iter().map(|it| it.name.clone()));
    let label = match names.len() {
        0 => return None,
        1 => "Restart it",
        _ => "Restart them",
    };
    let text = format!("{cause} since {} started.", list(&names, 4));
    let restart = (label, PlanIntent::Restart(names).into());
    Some(Banner::new(Tone::Info, text, [restart]))
}
