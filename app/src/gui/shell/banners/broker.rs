//! What the user must not miss about the broker.

use mads_core::admin::Contact;
use mads_core::broker::{Command, State};
use mads_core::settings::Draft;
use mads_core::source::{JoinError, Link};
use mads_core::text::{self, counted};

use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::{BrokerModel, Rival};
use crate::gui::model::intent::{
    Banner, BrokerIntent, Pane, SessionIntent, SettingsIntent, ShellIntent,
};
use crate::gui::model::preferences::SavedConnection;
use crate::gui::model::sources::OpenSource;
use crate::units;

pub fn broker_banners(broker: &BrokerModel, draft: &Draft) -> Vec<Banner> {
    let status = &broker.status;
    let edit = || match draft.settings() {
        Err(error) => ("Show the line", SettingsIntent::OpenLine(error.line).into()),
        Ok(_) => (
            "Edit the settings",
            ShellIntent::Show(Pane::Settings).into(),
        ),
    };
    let is_mended = status.file_problem.is_some() && draft.is_unsaved() && draft.flaw().is_none();
    let mut banners: Vec<Banner> = Vec::new();
    if let Contact::Stale { since, reason } = &broker.contact {
        let text = format!(
            "What is shown of the broker is from {}, and may no longer be true. Still trying: {reason}",
            units::local_time(*since, "%H:%M:%S")
        );
        return vec![Banner::new(Tone::Error, text, [])];
    }
    if broker.needs_password() {
        let text = "This window is not signed in. It sees the messages, but not the broker's \
                    agents, alarms or log.";
        let sign_in = ("Sign in…", ShellIntent::Show(Pane::Broker).into());
        return vec![Banner::new(Tone::Warning, text.to_owned(), [sign_in])];
    }
    match &status.state {
        State::Paused => {
            let held = counted(status.counters.held as usize, "message");
            let (tone, fate) = match status.counters.dropped {
                0 => (
                    Tone::Warning,
                    "They are delivered, in order, when you resume.".to_owned(),
                ),
                lost => (
                    Tone::Error,
                    format!("Lost in pauses so far: {}.", text::count(lost)),
                ),
            };
            let text = format!("Forwarding is paused, with {held} held. {fate}");
            banners.push(Banner::new(
                tone,
                text,
                [("Resume forwarding", Command::Resume.into())],
            ));
        }
        State::Failed(_) if is_mended => {
            let text = "The broker starts once you save the corrected settings.";
            return vec![Banner::new(Tone::Info, text.to_owned(), [])];
        }
        State::Failed(failure) => {
            let retry = ("Try again", Command::Start.into());
            let mut failed = Banner::new(
                Tone::Error,
                format!("The broker did not start: {failure}"),
                [edit(), retry],
            );
            if failure.occupant.is_some()
                && let Some(Rival { uri, process }) = broker.rival.clone()
            {
                let keys = broker.client_keys();
                failed.text += ". A MADS broker is running there.";
                if process.is_some() {
                    failed.buttons = vec![("Take over", BrokerIntent::TakeOver.into())];
                }
                failed.buttons.push((
                    "Connect to it",
                    SessionIntent::Attach(SavedConnection::new(uri.to_string(), keys)).into(),
                ));
            }
            return vec![failed];
        }
        _ => {}
    }
    if is_mended {
        let text = "Agents get the last good settings until you save yours.";
        banners.push(Banner::new(Tone::Info, text.to_owned(), []));
    } else if let Some(problem) = &status.file_problem {
        // The cause comes before the path, which can be longer than the banner.
        let cause = match draft.settings() {
            Err(error) if !draft.is_unsaved() => format!("the file has a fault in {error}"),
            _ => problem.clone(),
        };
        banners.push(Banner::new(
            Tone::Warning,
            format!("Agents get the last good settings, because {cause}"),
            [edit()],
        ));
    }
    if let Some(problem) = &status.relaunch_problem
        && status.relaunch_problem != status.file_problem
    {
        banners.push(Banner::new(
            Tone::Error,
            format!("The relaunch failed, so the earlier addresses stay: {problem}"),
            [edit()],
        ));
    }
    if let Some(call) = broker.open_call() {
        banners.push(Banner::new(Tone::Info, call.summary(), []));
    }
    if status.counters.overflows > broker.overflows_seen {
        let text = "A subscriber fell too far behind and was disconnected, so it lost messages. \
                    The log names it.";
        let show = BrokerIntent::ShowOverflows.into();
        banners.push(Banner::new(
            Tone::Error,
            text.to_owned(),
            [("Show the log", show)],
        ));
    }
    banners
}

/// The window never drops a connection's keys unasked, since anybody could answer in plain text.
pub fn plain_text_banner(source: &OpenSource) -> Option<Banner> {
    let saved = &source.attached()?.saved;
    if !matches!(&source.link, Link::Down(reason) if reason.ends_with(JoinError::TAKES_NO_KEYS)) {
        return None;
    }
    let text = format!(
        "The broker at {} does not encrypt now. Its own user may have turned that off.",
        saved.address
    );
    let plain = SessionIntent::Attach(SavedConnection {
        keys: None,
        ..saved.clone()
    });
    let connect = ("Connect without encryption", plain.into());
    Some(Banner::new(Tone::Error, text, [connect]))
}
