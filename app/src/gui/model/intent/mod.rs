//! What a user can ask for. Views, menus and keys all push these plain values.
//!
//! They import no model, so any part of the window can ask anything of another.

mod alarms;
mod broker;
mod controls;
mod files;
mod message;
mod places;
mod plan;
mod plots;
mod recording;
mod rejected;
mod session;
mod settings;
mod shell;
mod sources;

pub use alarms::{AlarmsIntent, ProblemsIntent};
pub use broker::{BrokerIntent, SecurityIntent};
pub use controls::{ControlsIntent, TrialsIntent};
use derive_more::From;
pub use files::{Contents, FileIntent, Purpose};
use mads_core::broker::Command;
use mads_core::settings::Edit;
pub use message::{MessageIntent, Outgoing, PublishIntent, Selected, Sent, Sought};
pub use places::{Page, Pane, PaneCommand};
pub use plan::PlanIntent;
pub use plots::{
    Goal, Medium, PlotsIntent, Report, SaveReport, SignalsIntent, Subject, TableColumn,
    TableContents, TabsIntent,
};
pub use recording::{NotesIntent, RecordingIntent, ReplayOptions, RunsIntent};
pub use rejected::{Refusal, Rejected};
pub use session::{NetworkIntent, OpeningId, PasswordUse, SessionIntent};
pub use settings::{Review, SettingsIntent};
pub use shell::{Answer, Banner, Dialog, Question, ShellIntent, TaskId};
pub use sources::{PlaybackIntent, SourcesIntent};

use crate::gui::kit::theme::Tone;
use crate::gui::model::layout::Change;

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
    #[from(ControlsIntent)]
    Controls(ControlsIntent),
    #[from(MessageIntent)]
    Message(MessageIntent),
    #[from(NetworkIntent)]
    Network(NetworkIntent),
    #[from(NotesIntent)]
    Notes(NotesIntent),
    #[from(PlanIntent)]
    Plan(PlanIntent),
    #[from(PlotsIntent, Change, TabsIntent)]
    Plots(PlotsIntent),
    #[from(ProblemsIntent)]
    Problems(ProblemsIntent),
    #[from(PublishIntent)]
    Publish(PublishIntent),
    #[from(RecordingIntent)]
    Recording(RecordingIntent),
    #[from(SaveReport)]
    Report(SaveReport),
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
    #[from(TrialsIntent)]
    Trials(TrialsIntent),
}

impl Intent {
    pub fn notify(tone: Tone, text: impl ToString) -> Self {
        ShellIntent::Notify(Banner::new(tone, text.to_string(), [])).into()
    }
}
