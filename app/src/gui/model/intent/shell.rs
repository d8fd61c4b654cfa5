//! What can be asked of the window itself: dialogs, questions and notices.

use mads_core::settings::review::DiffLine;
use mads_core::store::SourceId;

use super::Intent;
use super::files::Purpose;
use super::places::Page;
use super::places::{Pane, PaneCommand};
use crate::gui::kit::theme::Tone;
use crate::gui::model::layout::PlotId;
use crate::gui::model::preferences::ThemeChoice;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskId(pub u64);

#[derive(Clone, Debug, PartialEq)]
pub enum ShellIntent {
    Open(Dialog),
    CloseDialog,
    /// Chooses among the answers of the question on show.
    Answer(usize),
    Notify(Banner),
    DismissNotice(String),
    Show(Pane),
    /// Shows that page as it was left.
    GoTo(Page),
    /// Shows the command's pane, which then carries it out.
    Tell(PaneCommand),
    /// Opens that page beside the other, or with none goes back to one page.
    ShowBeside(Option<Page>),
    ToggleDrawer,
    ResetLayout,
    SetTheme(ThemeChoice),
    CancelTask(TaskId),
    Quit,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Banner {
    pub tone: Tone,
    pub text: String,
    pub buttons: Vec<(&'static str, Intent)>,
}

impl Banner {
    pub fn new<const N: usize>(
        tone: Tone,
        text: String,
        buttons: [(&'static str, Intent); N],
    ) -> Self {
        Self {
            tone,
            text,
            buttons: buttons.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Dialog {
    Question(Box<Question>),
    /// For a path, where the system has no dialog of its own.
    TypePath(Purpose),
    Connect,
    Commands,
    Help,
    /// The signal of that name, or a new formula.
    Signal(Option<String>),
    Alarm(Option<String>),
    /// Where the broker posts problems.
    Webhook,
    /// A note on that source, at that time.
    Note(SourceId, f64),
    /// A picture of that plot, or of all.
    Report(Option<PlotId>),
    Condition(PlotId),
    /// A Python agent for the section of that name.
    PythonAgent(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub title: String,
    pub paragraphs: Vec<String>,
    /// What a save would change.
    pub diff: Vec<DiffLine>,
    /// The likeliest last. Cancel is always offered too.
    pub answers: Vec<Answer>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub label: &'static str,
    /// They are carried out in order, with no further question.
    pub intents: Vec<Intent>,
}
