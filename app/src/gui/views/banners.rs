//! News that must not be missed, under the toolbar.

use std::time::Duration;

use eframe::egui::{Frame, Margin, Panel, Ui};
use mads_core::broker::{Command, State as BrokerState};
use mads_core::text;
use mads_core::text::counted;

use crate::gui::action::Action;
use crate::gui::dock::Pane;
use crate::gui::preferences::SavedConnection;
use crate::gui::state::{Hosted, OpenSource, State};
use crate::gui::theme::{Tone, palette};
use crate::gui::{format, icons, widgets};
use crate::units;

/// A task that is done this soon is not worth a banner.
const QUICK_TASK: Duration = Duration::from_millis(400);

struct Banner {
    tone: Tone,
    text: String,
    buttons: Vec<(&'static str, Action)>,
    can_dismiss: bool,
}

pub fn banners_ui(ui: &mut Ui, state: &State, actions: &mut Vec<Action>) {
    let session = state.session.as_ref();
    let mut banners: Vec<Banner> =
        (session.and_then(|session| session.hosted())).map_or_else(Vec::new, of_broker);
    banners.extend(
        session
            .iter()
            .flat_map(|session| &session.sources)
            .flat_map(of_source),
    );
    for task in state
        .tasks
        .running()
        .filter(|task| !task.progress.cancel.is_cancelled())
    {
        ui.ctx().request_repaint_after_secs(0.2);
        if task.started_at.elapsed() > QUICK_TASK {
            let text: String = format!("{}: {:.0} %", task.title, 100.0 * task.progress.share());
            banners.push(banner(
                Tone::Info,
                text,
                [("Cancel", Action::Cancel(task.progress.clone()))],
            ));
        }
    }
    banners.extend(state.notices.iter().map(|(tone, text)| Banner {
        can_dismiss: true,
        ..banner(*tone, text.clone(), [])
    }));
    if banners.is_empty() {
        return;
    }
    let margin = Margin {
        left: 8,
        right: 8,
        top: if state.session.is_some() { 0 } else { 8 },
        bottom: 7,
    };
    let frame = Frame::new()
        .fill(palette(ui.visuals()).frame)
        .inner_margin(margin);
    Panel::top("banners")
        .frame(frame)
        .show_separator_line(false)
        .show(ui, |ui| {
            for Banner {
                tone,
                text,
                buttons,
                can_dismiss,
            } in banners
            {
                widgets::notice(ui, tone, &text, |ui| {
                    if can_dismiss && widgets::icon_button(ui, icons::X, "Dismiss").clicked() {
                        actions.push(Action::DismissNotice(text.clone()));
                    }
                    actions.extend(widgets::notice_buttons(ui, buttons));
                });
            }
        });
}

fn banner<const N: usize>(
    tone: Tone,
    text: String,
    buttons: [(&'static str, Action); N],
) -> Banner {
    Banner {
        tone,
        text,
        buttons: buttons.into(),
        can_dismiss: false,
    }
}

fn of_source(source: &OpenSource) -> Vec<Banner> {
    let mut banners: Vec<Banner> = Vec::new();
    banners.extend(
        source
            .problem()
            .map(|problem| banner(Tone::Warning, problem, [])),
    );
    if let Some(running) = source
        .recorder
        .as_ref()
        .filter(|running| running.status.missing > 0)
    {
        let when = running
            .status
            .gap_at
            .map(|at| units::local_time(at, ", the latest before %H:%M:%S"));
        let text: String = format!(
            "{} lacks {}{}: the disk did not keep up.",
            format::file_name(&running.path),
            counted(running.status.missing as usize, "message"),
            when.unwrap_or_default()
        );
        banners.push(banner(Tone::Error, text, []));
    }
    banners
}

fn of_broker(hosted: &Hosted) -> Vec<Banner> {
    let status = &hosted.status;
    let edit = || ("Edit the settings", Action::ShowPane(Pane::Settings));
    let mut banners: Vec<Banner> = Vec::new();
    match &status.state {
        BrokerState::Paused => {
            let held: String = counted(status.counters.held as usize, "message");
            let (tone, fate): (Tone, String) = match status.counters.dropped {
                0 => (
                    Tone::Warning,
                    "They are delivered, in order, when you resume.".to_owned(),
                ),
                lost => (
                    Tone::Error,
                    format!("Lost in pauses so far: {}.", text::count(lost)),
                ),
            };
            let text: String = format!("Forwarding is paused, with {held} held. {fate}");
            banners.push(banner(
                tone,
                text,
                [("Resume forwarding", Action::Broker(Command::Resume))],
            ));
        }
        BrokerState::Failed(failure) => {
            let retry = ("Try again", Action::Broker(Command::Start));
            let mut failed: Banner = banner(
                Tone::Error,
                format!("The broker did not start: {failure}"),
                [edit(), retry],
            );
            if let Some(uri) = hosted
                .running_rival
                .clone()
                .filter(|_| failure.occupant.is_some())
            {
                let keys = hosted.memory.client_keys();
                failed.text += ". A MADS broker is running there.";
                failed.buttons.push((
                    "Attach to it",
                    Action::Attach(SavedConnection::new(uri.to_string(), keys)),
                ));
            }
            return vec![failed];
        }
        _ => {}
    }
    if let Some(problem) = &status.file_problem {
        banners.push(banner(
            Tone::Warning,
            format!("Agents get the last good settings, because {problem}"),
            [],
        ));
    }
    if let Some(problem) = &status.relaunch_problem {
        banners.push(banner(
            Tone::Error,
            format!("The relaunch failed, so the earlier addresses stay: {problem}"),
            [edit()],
        ));
    }
    if status.counters.overflows > hosted.overflows_seen {
        let text = "A subscriber fell too far behind and was disconnected, so it lost messages. \
                    The log names it.";
        let show = Action::Sequence(vec![Action::OverflowsSeen, Action::ShowPane(Pane::Broker)]);
        banners.push(banner(
            Tone::Error,
            text.to_owned(),
            [("Show the log", show)],
        ));
    }
    banners
}
