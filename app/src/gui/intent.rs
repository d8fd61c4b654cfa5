//! What a user can ask for. Views, menus and keys all push these plain values.

use derive_more::From;
use mads_core::broker::Command;
use mads_core::settings::Edit;

use crate::gui::features::alarms::AlarmsIntent;
use crate::gui::features::broker::BrokerIntent;
use crate::gui::features::message::MessageIntent;
use crate::gui::features::network::NetworkIntent;
use crate::gui::features::notes::NotesIntent;
use crate::gui::features::plots::{Change, PlotsIntent};
use crate::gui::features::problems::ProblemsIntent;
use crate::gui::features::publish::PublishIntent;
use crate::gui::features::recording::RecordingIntent;
use crate::gui::features::runs::RunsIntent;
use crate::gui::features::security::SecurityIntent;
use crate::gui::features::settings::SettingsIntent;
use crate::gui::features::signals::SignalsIntent;
use crate::gui::features::sources::SourcesIntent;
use crate::gui::kit::theme::Tone;
use crate::gui::session::SessionIntent;
use crate::gui::shell::{Banner, FileIntent, ShellIntent};

#[derive(Clone, Debug, PartialEq, From)]
pub enum Intent {
    #[from(ShellIntent)]
    Shell(ShellIntent),
    #[from(FileIntent)]
    Files(FileIntent),
    #[from(SessionIntent)]
    Session(SessionIntent),
    #[from(AlarmsIntent)]
    Alarms(AlarmsIntent),
    #[from(BrokerIntent, Command)]
    Broker(BrokerIntent),
    #[from(MessageIntent)]
    Message(MessageIntent),
    #[from(NetworkIntent)]
    Network(NetworkIntent),
    #[from(NotesIntent)]
    Notes(NotesIntent),
    #[from(PlotsIntent, Change)]
    Plots(PlotsIntent),
    #[from(ProblemsIntent)]
    Problems(ProblemsIntent),
    #[from(PublishIntent)]
    Publish(PublishIntent),
    #[from(RecordingIntent)]
    Recording(RecordingIntent),
    #[from(RunsIntent)]
    Runs(RunsIntent),
    #[from(SecurityIntent)]
    Security(SecurityIntent),
    #[from(SettingsIntent, Edit)]
    Settings(SettingsIntent),
    #[from(SignalsIntent)]
    Signals(SignalsIntent),
    #[from(SourcesIntent)]
    Sources(SourcesIntent),
}

impl Intent {
    pub fn notify(tone: Tone, text: impl ToString) -> Self {
        ShellIntent::Notify(Banner::new(tone, text.to_string(), [])).into()
    }

    /// Whether it keeps its meaning after the session that it came from has ended.
    pub fn outlives_its_session(&self) -> bool {
        matches!(self, Self::Shell(_) | Self::Files(_) | Self::Session(_))
    }
}
