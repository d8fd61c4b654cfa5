//! News that must not be missed, under the toolbar.

use eframe::egui::{Frame, Margin, Panel, Ui};
use mads_core::broker::{Command, State as BrokerState};
use mads_core::source::Link;

use crate::gui::action::Action;
use crate::gui::dock::Pane;
use crate::gui::state::{Hosted, Role, State};
use crate::gui::theme::{Tone, palette};
use crate::gui::{icons, widgets};
use crate::units;

struct Banner {
    tone: Tone,
    text: String,
    buttons: Vec<(&'static str, Action)>,
    can_dismiss: bool,
}

pub fn banners_ui(ui: &mut Ui, state: &State, actions: &mut Vec<Action>) {
    let mut banners: Vec<Banner> = match state.session.as_ref().map(|session| &session.role) {
        Some(Role::Hosted(hosted)) => of_broker(hosted),
        Some(Role::Attached(attached)) => match &attached.link {
            Link::Down(reason) => vec![banner(
                Tone::Warning,
                format!("Not connected, and still trying: {reason}"),
                [],
            )],
            _ => Vec::new(),
        },
        None => Vec::new(),
    };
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

fn of_broker(hosted: &Hosted) -> Vec<Banner> {
    let status = &hosted.status;
    let edit = || ("Edit the settings", Action::ShowPane(Pane::Settings));
    let mut banners: Vec<Banner> = Vec::new();
    match &status.state {
        BrokerState::Paused => {
            let held: String = units::counted(status.counters.held as usize, "message");
            let (tone, fate): (Tone, String) = match status.counters.dropped {
                0 => (
                    Tone::Warning,
                    "They are delivered, in order, when you resume.".to_owned(),
                ),
                lost => (
                    Tone::Error,
                    format!("Lost in pauses so far: {}.", units::count(lost)),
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
                failed.text += ". A MADS broker is running there.";
                failed
                    .buttons
                    .push(("Attach to it", Action::Attach(uri.into(), None)));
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
