//! What can be asked for by name or by key, from anywhere in the window.

use eframe::egui::{Context, Event, Key, KeyboardShortcut, Modifiers, Popup};
use mads_core::admin::Rights;
use mads_core::broker::Command;
use mads_core::settings::Edit;

use crate::gui::kit::theme::Tone;
use crate::gui::model::intent::{
    AlarmsIntent, BrokerIntent, Dialog, FileIntent, Intent, Page, Pane, PaneCommand, PlotsIntent,
    ProblemsIntent, Purpose, RecordingIntent, SessionIntent, SettingsIntent, ShellIntent,
    TabsIntent,
};
use crate::gui::model::layout::{Change, Choice, Target};
use crate::gui::model::plots::{PlotsModel, Plotted};
use crate::gui::model::preferences::ThemeChoice;
use crate::gui::model::recording::Recorders;
use crate::gui::model::runs::Runs;
use crate::gui::model::session::Session;
use crate::gui::model::sources::OpenSource;
use crate::gui::pages::agents::{export_intent, keep_intent};
use crate::gui::pages::plots::{table_exports, view_kinds};
use crate::gui::parts::record::record_intent;

pub const SAVE: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::S);

/// Keys that belong to one pane, which handles them.
pub const OTHER_KEYS: [(&str, &str); 6] = [
    (
        "Tab, Shift+Tab, arrows",
        "Move between controls; Enter or Space presses one",
    ),
    ("Space", "Play a recording, or freeze the plots"),
    ("Shift+F10", "The menu of a value in a message"),
    ("Ctrl+F", "Find in the settings"),
    ("Ctrl+Enter", "Publish"),
    ("Esc", "Close a form, or remove the cursors"),
];

pub struct MenuItem {
    pub label: String,
    /// More words by which the palette finds it.
    pub keywords: &'static str,
    pub keys: Option<KeyboardShortcut>,
    /// Whether its keys work in a text field too.
    pub interrupts_typing: bool,
    pub intent: Intent,
}

impl MenuItem {
    pub fn new(label: impl Into<String>, intent: impl Into<Intent>) -> Self {
        Self {
            label: label.into(),
            keywords: "",
            keys: None,
            interrupts_typing: false,
            intent: intent.into(),
        }
    }

    pub fn found_by(self, keywords: &'static str) -> Self {
        Self { keywords, ..self }
    }

    fn on(self, modifiers: Modifiers, key: Key) -> Self {
        Self {
            keys: Some(KeyboardShortcut::new(modifiers, key)),
            ..self
        }
    }

    /// A function key never types, so it works in a text field too.
    fn on_function_key(self, key: Key) -> Self {
        Self {
            interrupts_typing: true,
            ..self.on(Modifiers::NONE, key)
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
pub fn of_menu() -> [Vec<MenuItem>; 3] {
    [
        vec![
            MenuItem::new("Open a settings file…", FileIntent::Browse(Purpose::Open))
                .always_on(Key::O),
            MenuItem::new(
                "Create a settings file…",
                FileIntent::Browse(Purpose::Create),
            ),
            MenuItem::new("Connect to a network…", ShellIntent::Open(Dialog::Connect)),
            MenuItem::new(
                "Open a recording…",
                FileIntent::Browse(Purpose::OpenRecording),
            ),
            MenuItem::new(
                "Open a folder as one recording…",
                FileIntent::Browse(Purpose::OpenFolder),
            ),
            MenuItem::new("Try the demo", SessionIntent::StartDemo),
            MenuItem::new("Back to the start screen", SessionIntent::Leave),
        ],
        vec![
            MenuItem::new(
                "Commands and shortcuts…",
                ShellIntent::Open(Dialog::Commands),
            )
            .always_on(Key::K),
            MenuItem::new("Help", ShellIntent::Open(Dialog::Help))
                .found_by("manual")
                .on_function_key(Key::F1),
            MenuItem::new("Reset the layout", ShellIntent::ResetLayout),
        ],
        vec![MenuItem::new("Quit", ShellIntent::Quit).always_on(Key::Q)],
    ]
}

pub fn themes() -> [(ThemeChoice, &'static str); 3] {
    [
        (ThemeChoice::System, "Theme of the system"),
        (ThemeChoice::Light, "Light theme"),
        (ThemeChoice::Dark, "Dark theme"),
    ]
}

/// Pushes the intents of the shortcuts that were pressed.
pub fn take_keys(
    context: &Context,
    session: Option<&Session>,
    on_show: &[Page],
    intents: &mut Vec<Intent>,
) {
    let is_press = |event: &Event| matches!(event, Event::Key { pressed: true, .. });
    if !context.input(|input| input.events.iter().any(is_press)) {
        return;
    }
    let is_typing = context.text_edit_focused() || Popup::is_any_open(context);
    // Undo is for what the user sees, and the settings come first.
    let undoes_plots = on_show.contains(&Page::Plots) && !on_show.contains(&Page::Settings);
    let is_meant = |item: &MenuItem| match item.intent {
        Intent::Plots(PlotsIntent::Undo | PlotsIntent::Redo) => undoes_plots,
        Intent::Settings(SettingsIntent::Edit(Edit::Undo | Edit::Redo)) => !undoes_plots,
        _ => true,
    };
    for item in all(session).into_iter().filter(is_meant) {
        if let Some(keys) = item.keys
            && (item.interrupts_typing || !is_typing)
            && context.input_mut(|input| input.consume_shortcut(&keys))
        {
            intents.push(item.intent);
        }
    }
}

/// All that can be done now. Of two with one key, that with more modifiers comes first.
pub fn all(session: Option<&Session>) -> Vec<MenuItem> {
    let mut items = Vec::new();
    if let Some(
        session @ Session {
            broker,
            recorders,
            runs,
            sources,
            ..
        },
    ) = session
    {
        items.extend(of_broker(broker.rights));
        items.extend(
            sources
                .iter()
                .filter(|it| it.is_live())
                .map(|it| recording(it, recorders, runs)),
        );
        items.extend(sources.runs().map(|run| {
            MenuItem::new(
                format!("Export the results: {}…", run.name()),
                export_intent(run),
            )
        }));
        items.extend(of_dashboards(&session.plots));
        items.extend(of_plots(session.plots_inputs().plotted()));
        items.extend(
            session
                .alarms
                .is_running()
                .then(|| MenuItem::new("New alarm…", ShellIntent::Open(Dialog::Alarm(None)))),
        );
        if session.alarms.knows_the_past() {
            let name = "Show what has happened in the last seven days";
            items.push(MenuItem::new(name, AlarmsIntent::ShowRecap));
        }
        if session.broker.alarms().is_some() {
            items.push(MenuItem::new(
                "Post problems to a webhook…",
                ShellIntent::Open(Dialog::Webhook),
            ));
        }
        items.push(MenuItem::new(
            "Test the connection",
            ProblemsIntent::Examine,
        ));
        items.extend(of_panes(session));
    }
    items.extend(of_menu().into_iter().flatten());
    items.extend(themes().map(|(theme, label)| MenuItem::new(label, ShellIntent::SetTheme(theme))));
    if session.is_some_and(|it| it.plots.is_locked) {
        items.retain(|item| works_while_locked(&item.intent));
    }
    items
}

fn works_while_locked(intent: &Intent) -> bool {
    match intent {
        Intent::Plots(intent) => !intent.is_edit(),
        Intent::Shell(ShellIntent::Tell(PaneCommand::Enter(_))) => false,
        Intent::Shell(ShellIntent::Tell(command)) => command.pane() == Pane::Plots,
        Intent::Shell(ShellIntent::Quit) => true,
        _ => false,
    }
}

fn of_dashboards(plots: &PlotsModel) -> Vec<MenuItem> {
    let full_screen = PlotsIntent::FullScreen(!plots.is_locked);
    let mut items = vec![
        MenuItem::new("Full screen", full_screen)
            .found_by("lock kiosk dashboard")
            .on_function_key(Key::F11),
        MenuItem::new("New dashboard", TabsIntent::New).found_by("tab"),
    ];
    for kind in view_kinds().into_iter().filter(|it| it.features.is_panel) {
        let label = format!("Add {} to the dashboard", kind.label.to_lowercase());
        let choice = Choice {
            view: kind.view,
            traces: Vec::new(),
        };
        items.push(MenuItem::new(label, Change::Add(choice, Target::New)));
    }
    let names = Vec::from_iter(plots.shown.iter().map(|it| &it.name));
    if let Some(shown) = names.iter().position(|it| **it == plots.shown.name)
        && names.len() > 1
    {
        let show = |step: usize| TabsIntent::Show(names[(shown + step) % names.len()].clone());
        items.extend([
            MenuItem::new("Next dashboard", show(1)).always_on(Key::PageDown),
            MenuItem::new("Previous dashboard", show(names.len() - 1)).always_on(Key::PageUp),
        ]);
    }
    items
}

/// Each pane with its name, the words that also find it, and its digit.
const PANES: [(Pane, &str, &str, Option<Key>); 15] = [
    (Pane::Plots, "the plots", "pane page", Some(Key::Num1)),
    (
        Pane::Broker,
        "the broker",
        "pane page log addresses",
        Some(Key::Num2),
    ),
    (
        Pane::Settings,
        "the settings",
        "pane page mads.ini edit",
        Some(Key::Num3),
    ),
    (
        Pane::Tester,
        "the tester",
        "pane page match",
        Some(Key::Num4),
    ),
    (
        Pane::Routing,
        "the routing graph",
        "pane mads.ini",
        Some(Key::Num5),
    ),
    (
        Pane::Security,
        "the security",
        "pane keys encryption",
        Some(Key::Num6),
    ),
    (
        Pane::Problems,
        "the problems",
        "pane drawer",
        Some(Key::Num7),
    ),
    (
        Pane::Agents,
        "the agents",
        "pane page runs queues",
        Some(Key::Num8),
    ),
    (Pane::Topics, "the topics", "pane tree", None),
    (Pane::Signals, "the signals", "pane tree formulas", None),
    (Pane::Sources, "the source", "pane sources history", None),
    (Pane::Message, "the message", "pane", None),
    (Pane::Publish, "the form to publish", "pane send", None),
    (Pane::Events, "the events", "pane timeline", None),
    (Pane::Alarms, "the alarms", "pane drawer", None),
];

fn of_panes(session: &Session) -> impl Iterator<Item = MenuItem> {
    let offered = PANES
        .into_iter()
        .filter(|(pane, ..)| session.has_pane(*pane));
    offered.map(|(pane, name, keywords, digit)| {
        let enter = ShellIntent::Tell(PaneCommand::Enter(pane));
        let item = MenuItem::new(format!("Show {name}"), enter).found_by(keywords);
        match digit {
            Some(digit) => item.always_on(digit),
            None => item,
        }
    })
}

fn recording(source: &OpenSource, recorders: &Recorders, runs: &Runs) -> MenuItem {
    if let Some(choices) = runs.choices(&source.id) {
        let label = if choices.keeps_in.is_some() {
            "Stop recording each run"
        } else {
            "Record each run…"
        };
        return MenuItem::new(label, keep_intent(&source.id, choices));
    }
    match recorders.get(&source.id) {
        Some(_) => MenuItem::new(
            format!("Stop recording: {}", source.name()),
            RecordingIntent::Stop(source.id.clone()),
        ),
        None => MenuItem::new(format!("Record: {}…", source.name()), record_intent(source)),
    }
}

fn of_broker(rights: Rights) -> impl Iterator<Item = MenuItem> {
    let shifted = Modifiers::COMMAND | Modifiers::SHIFT;
    let control = vec![
        MenuItem::new("Pause the broker", Command::Pause).on_function_key(Key::F6),
        MenuItem::new("Resume the broker", Command::Resume).on_function_key(Key::F5),
        MenuItem::new("Relaunch the broker", Command::Relaunch),
    ];
    let configure = vec![
        MenuItem::new("Stop the broker", Command::Stop),
        MenuItem::new("Start the broker", Command::Start),
    ];
    let observe = vec![
        MenuItem::new("Show the next settings address", BrokerIntent::NextUri),
        MenuItem::new("Show the broker's figures", ShellIntent::Show(Pane::Broker)),
    ];
    let edit = vec![
        MenuItem::new("Save the settings", SettingsIntent::Save).always_on(SAVE.logical_key),
        MenuItem::new("New agent…", ShellIntent::Tell(PaneCommand::NewAgent)),
        MenuItem::new("Redo in the settings", Edit::Redo).on(shifted, Key::Z),
        MenuItem::new("Undo in the settings", Edit::Undo).on(Modifiers::COMMAND, Key::Z),
    ];
    let groups = [
        (rights.control, control),
        (rights.configure, configure),
        (rights.observe, observe),
        (rights.edit, edit),
    ];
    groups
        .into_iter()
        .filter(|(is_allowed, _)| *is_allowed)
        .flat_map(|(_, items)| items)
}

fn of_plots(plotted: Plotted<'_>) -> Vec<MenuItem> {
    let layout = plotted.layout;
    let tell = |label: &str, command| MenuItem::new(label, ShellIntent::Tell(command));
    let mut commands: Vec<MenuItem> = Vec::new();
    if !layout.plots.is_empty() {
        let sides = [
            ("earlier", Key::ArrowLeft, -1.0),
            ("later", Key::ArrowRight, 1.0),
        ];
        let cursors = [
            (1, "B", Modifiers::ALT | Modifiers::SHIFT),
            (0, "A", Modifiers::ALT),
        ];
        if layout.time.cursors.is_some() {
            for (index, name, modifiers) in cursors {
                commands.extend(sides.map(|(side, key, sign)| {
                    let command = PaneCommand::MoveCursor(index, sign / 100.0);
                    tell(&format!("Move cursor {name} {side}"), command).on(modifiers, key)
                }));
            }
        }
        commands.extend(sides.map(|(side, key, sign)| {
            tell(
                &format!("Pan the plots {side}"),
                PaneCommand::Pan(sign / 4.0),
            )
            .on(Modifiers::SHIFT, key)
        }));
        commands.extend([
            MenuItem::new(
                "Save a picture of the plots…",
                ShellIntent::Open(Dialog::Report(None)),
            )
            .found_by("export report image png svg screenshot"),
            tell("Zoom the plots in", PaneCommand::Zoom(0.5)).on(Modifiers::NONE, Key::Plus),
            tell("Zoom the plots out", PaneCommand::Zoom(2.0)).on(Modifiers::NONE, Key::Minus),
            tell(
                "Freeze the plots, or follow again",
                PaneCommand::FreezeOrFollow,
            ),
        ]);
    }
    let first = layout.of_series().next();
    // With no plot they are still found, and say what to do first.
    let advice = || Intent::notify(Tone::Info, "Plot a field first: double-click a topic.");
    let search = first.map_or_else(advice, |it| {
        ShellIntent::Open(Dialog::Condition(it.id)).into()
    });
    commands
        .push(MenuItem::new("Search the plots for a condition…", search).found_by("find go to"));
    for (label, export) in table_exports(plotted) {
        let intent = if first.is_some() { export } else { advice() };
        commands.push(MenuItem::new(label, intent).found_by("save table data excel spreadsheet"));
    }
    commands.extend([
        MenuItem::new("Redo in the plots", PlotsIntent::Redo)
            .on(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z),
        MenuItem::new("Undo in the plots", PlotsIntent::Undo).on(Modifiers::COMMAND, Key::Z),
        MenuItem::new("New formula…", ShellIntent::Open(Dialog::Signal(None)))
            .found_by("signal filter"),
        MenuItem::new(
            "Statistics of the plots",
            Change::Statistics(!layout.shows_statistics),
        )
        .found_by("mean minimum maximum rms"),
        MenuItem::new(
            "Open a layout of plots…",
            FileIntent::Browse(Purpose::OpenLayout),
        ),
    ]);
    commands
}
