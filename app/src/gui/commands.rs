//! What can be asked for by name or by key, from anywhere in the window.

use eframe::egui::{Key, KeyboardShortcut, Modifiers};
use mads_core::broker::Command as BrokerCommand;

use super::action::{Action, Cue, Output, Purpose, SourceAction};
use super::board::Change;
use super::dock::Pane;
use super::preferences::ThemeChoice;
use super::state::{Dialog, Edit, OpenSource, Session, State};
use crate::units;

pub const SAVE: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::S);

/// Keys that belong to one pane, which handles them.
pub const OTHER_KEYS: [(&str, &str); 5] = [
    (
        "Tab, Shift+Tab, arrows",
        "Move between controls; Enter or Space presses one",
    ),
    ("Space", "Play a recording, or freeze the plots"),
    ("Shift+F10", "The menu of a value in a message"),
    ("Ctrl+Enter", "Publish"),
    ("Esc", "Close a form, or remove the cursors"),
];

pub struct Command {
    pub label: String,
    pub keys: Option<KeyboardShortcut>,
    /// Whether its keys work in a text field too.
    pub interrupts_typing: bool,
    pub action: Action,
}

impl Command {
    pub fn new(label: impl Into<String>, action: Action) -> Self {
        Self {
            label: label.into(),
            keys: None,
            interrupts_typing: false,
            action,
        }
    }

    fn on(self, modifiers: Modifiers, key: Key) -> Self {
        Self {
            keys: Some(KeyboardShortcut::new(modifiers, key)),
            ..self
        }
    }

    fn always_on(self, key: Key) -> Self {
        Self {
            interrupts_typing: true,
            ..self.on(Modifiers::COMMAND, key)
        }
    }
}

/// Those of the menu, in its groups.
pub fn of_menu() -> [Vec<Command>; 3] {
    [
        vec![
            Command::new("Open a settings file…", Action::Browse(Purpose::Open)).always_on(Key::O),
            Command::new("Create a settings file…", Action::Browse(Purpose::Create)),
            Command::new(
                "Connect to a network…",
                Action::ShowDialog(Some(Dialog::Connect)),
            ),
            Command::new("Open a recording…", Action::Browse(Purpose::OpenRecording)),
            Command::new("Try the demo", Action::StartDemo),
            Command::new("Back to the start screen", Action::Switch(None)),
        ],
        vec![
            Command::new(
                "Commands and shortcuts…",
                Action::ShowDialog(Some(Dialog::Commands)),
            )
            .always_on(Key::K),
            Command::new("Reset the layout", Action::ResetLayout),
        ],
        vec![Command::new("Quit", Action::Quit).always_on(Key::Q)],
    ]
}

pub fn themes() -> [(ThemeChoice, &'static str); 3] {
    [
        (ThemeChoice::System, "Theme of the system"),
        (ThemeChoice::Light, "Light theme"),
        (ThemeChoice::Dark, "Dark theme"),
    ]
}

/// All that can be done now. Of two with one key, that with more modifiers comes first.
pub fn all(state: &State) -> Vec<Command> {
    let mut commands: Vec<Command> = Vec::new();
    if let Some(session) = &state.session {
        commands.extend(session.hosted().map(|_| of_broker()).into_iter().flatten());
        commands.extend(
            session
                .sources
                .iter()
                .filter(|it| it.is_live())
                .map(|source| recording(source, state.now)),
        );
        commands.extend(of_plots(session));
        commands.push(Command::new(
            "Run the doctor's checks",
            Action::Sequence(vec![Action::RunDoctor, Action::ShowPane(Pane::Doctor)]),
        ));
        let digits = [
            Key::Num1,
            Key::Num2,
            Key::Num3,
            Key::Num4,
            Key::Num5,
            Key::Num6,
            Key::Num7,
        ]
        .map(Some);
        let panes = Pane::GROUPS
            .into_iter()
            .rev()
            .flatten()
            .zip(digits.into_iter().chain(std::iter::repeat(None)));
        commands.extend(panes.map(|(&pane, digit)| {
            let command = Command::new(
                format!("Show the pane {}", pane.title()),
                Action::Cue(Cue::Enter(pane)),
            );
            digit.into_iter().fold(command, Command::always_on)
        }));
    }
    commands.extend(of_menu().into_iter().flatten());
    commands.extend(themes().map(|(theme, label)| Command::new(label, Action::SetTheme(theme))));
    commands
}

pub fn start_recording(source: &OpenSource, now: f64) -> Action {
    let name: String = units::local_time(now, "mads-%Y%m%d-%H%M%S.bag");
    Action::Browse(Purpose::Write(name, Output::Recording(source.id.clone())))
}

fn recording(source: &OpenSource, now: f64) -> Command {
    match source.recorder {
        Some(_) => Command::new(
            format!("Stop recording: {}", source.name()),
            Action::Source(source.id.clone(), SourceAction::StopRecording),
        ),
        None => Command::new(
            format!("Record: {}…", source.name()),
            start_recording(source, now),
        ),
    }
}

fn of_broker() -> Vec<Command> {
    let (none, shifted) = (Modifiers::NONE, Modifiers::COMMAND | Modifiers::SHIFT);
    vec![
        Command::new("Pause the broker", Action::Broker(BrokerCommand::Pause)).on(none, Key::P),
        Command::new("Resume the broker", Action::Broker(BrokerCommand::Resume)).on(none, Key::R),
        Command::new(
            "Relaunch the broker",
            Action::Broker(BrokerCommand::Relaunch),
        )
        .on(none, Key::X),
        Command::new("Stop the broker", Action::Broker(BrokerCommand::Stop)),
        Command::new("Start the broker", Action::Broker(BrokerCommand::Start)),
        Command::new("Show the next settings URI", Action::NextUri).on(none, Key::N),
        Command::new("Show the broker's figures", Action::ShowPane(Pane::Broker)).on(none, Key::I),
        Command::new("Save the settings", Action::Save(None)).always_on(SAVE.logical_key),
        Command::new("New agent…", Action::Cue(Cue::NewAgent)),
        Command::new("Redo in the settings", Action::Edit(Edit::Redo)).on(shifted, Key::Z),
        Command::new("Undo in the settings", Action::Edit(Edit::Undo))
            .on(Modifiers::COMMAND, Key::Z),
    ]
}

fn of_plots(session: &Session) -> Vec<Command> {
    let cue = |label: &str, cue: Cue| Command::new(label, Action::Cue(cue));
    let mut commands: Vec<Command> = Vec::new();
    if !session.board.plots.is_empty() {
        let sides = [
            ("earlier", Key::ArrowLeft, -1.0),
            ("later", Key::ArrowRight, 1.0),
        ];
        let cursors = [
            (1, "B", Modifiers::ALT | Modifiers::SHIFT),
            (0, "A", Modifiers::ALT),
        ];
        for (index, name, modifiers) in cursors
            .into_iter()
            .filter(|_| session.board.time.cursors.is_some())
        {
            commands.extend(sides.map(|(side, key, sign)| {
                cue(
                    &format!("Move cursor {name} {side}"),
                    Cue::MoveCursor(index, sign / 100.0),
                )
                .on(modifiers, key)
            }));
        }
        commands.extend(sides.map(|(side, key, sign)| {
            cue(&format!("Pan the plots {side}"), Cue::Pan(sign / 4.0)).on(Modifiers::SHIFT, key)
        }));
        commands.extend([
            cue("Zoom the plots in", Cue::Zoom(0.5)).on(Modifiers::NONE, Key::Plus),
            cue("Zoom the plots out", Cue::Zoom(2.0)).on(Modifiers::NONE, Key::Minus),
            cue("Freeze the plots, or follow again", Cue::FreezeOrFollow),
        ]);
    }
    commands.extend([
        Command::new(
            "Statistics of the plots",
            Action::Plots(Change::Statistics(!session.board.shows_statistics)),
        ),
        Command::new(
            "Open a layout of plots…",
            Action::Browse(Purpose::OpenLayout),
        ),
    ]);
    commands
}
