//! The help: the basic jobs, in a few lines each.

use eframe::egui::{Label, Ui};

use crate::gui::kit::widgets;

const JOBS: [(&str, &str); 7] = [
    (
        "Connect an agent",
        "Start it with -s and the settings address in the toolbar. For agents on other computers, first tick Open to other computers in the Broker pane.",
    ),
    (
        "Edit the settings",
        "Choose a section in the Settings pane, change it, and save. Agents read their settings only when they start.",
    ),
    (
        "Plot a sensor",
        "Click its topic, and then a number in its message.",
    ),
    (
        "Measure, or set an alarm",
        "Right-click a plot, for formulas, spectra, alarms and notes.",
    ),
    (
        "Test a topic",
        "Type it in the Tester pane, to see which agents receive it and why.",
    ),
    (
        "See whether all is well",
        "The number in the toolbar counts the problems. The Agents pane shows who is running.",
    ),
    (
        "Pause and resume",
        "F6 holds all messages, and F5 delivers them in order.",
    ),
];

pub fn help_ui(ui: &mut Ui) {
    ui.heading("Help");
    for (job, steps) in JOBS {
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            widgets::heading(ui, job);
            ui.add(Label::new(steps).wrap());
        });
    }
    widgets::hint(
        ui,
        "The whole manual is the docs folder of the source code. Linux packages install it in /usr/share/doc/mads-studio.",
    );
}
