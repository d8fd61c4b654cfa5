//! What is done with the runs that an exchange announces, and those that can be opened.

use eframe::egui::{Button, Checkbox, RichText, Ui};
use mads_core::simulation::exchange_of;
use mads_core::store::SourceId;
use mads_core::text::excerpt;

use crate::gui::kit::theme::palette;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{FileIntent, Intent, Purpose, RunsIntent, SourcesIntent};
use crate::gui::model::preferences::RunChoices;
use crate::gui::model::runs::{Runs, listed_runs};
use crate::gui::model::sources::{OpenSource, Sources};
use crate::units;

const MAX_LISTED: usize = 50;

pub fn run_list_ui(
    ui: &mut Ui,
    source: &OpenSource,
    sources: &Sources,
    runs: &Runs,
    intents: &mut Vec<Intent>,
) {
    let Some((known, heard)) = runs.choices(&source.id).zip(sources.simulations(source)) else {
        return;
    };
    choices_ui(ui, &source.id, known, intents);
    let announced = heard
        .announcements()
        .iter()
        .rev()
        .map(|it| (&*it.exchange, &*it.name, Some(it.message.received_at())));
    let is_unannounced = |name: &&str| heard.announcements().iter().all(|it| it.exchange != *name);
    let earlier = listed_runs(source)
        .filter(is_unannounced)
        .map(|name| (name, name, None));
    let closed = announced
        .chain(earlier)
        .take(MAX_LISTED)
        .filter(|(exchange, ..)| sources.run_named(source, exchange).is_none());
    let open = |exchange: &str| {
        Intent::from(SourcesIntent::OpenRun(
            source.id.clone(),
            exchange.to_owned(),
        ))
    };
    for (exchange, name, at) in closed {
        let name = excerpt(name, 80);
        let when = at.map_or(" earlier".to_owned(), |at| {
            units::local_time(at, "%H:%M:%S")
        });
        let (is_clicked, _) = widgets::sides(
            ui,
            |ui| {
                widgets::button(ui, "", "Open")
                    .accessible_name(format!("Open the run {name}"))
                    .clicked()
            },
            |ui| {
                ui.label(RichText::new(when).monospace().weak());
                widgets::cell(ui, &name)
            },
        );
        intents.extend(is_clicked.then(|| open(exchange)));
    }
    let exchange = |text: &str| Ok::<String, String>(exchange_of(text));
    let typed = widgets::typed_value(
        ui,
        "Run to join",
        "",
        "Join a run by its simulation id, or its exchange",
        f32::INFINITY,
        exchange,
    );
    intents.extend(
        typed
            .filter(|name| !name.is_empty())
            .map(|name| open(&name)),
    );
    if source.survey().is_some_and(Result::is_err) {
        ui.label(
            RichText::new(
                "Runs that began earlier are not listed, because the server's management API \
                 cannot be used.",
            )
            .small()
            .weak(),
        );
    }
}

fn choices_ui(ui: &mut Ui, source: &SourceId, known: &RunChoices, intents: &mut Vec<Intent>) {
    let (mut choices, mut keeps) = (known.clone(), known.keeps_in.is_some());
    ui.horizontal_wrapped(|ui| {
        let mut opens = choices.opens || keeps;
        if ui
            .add_enabled(!keeps, Checkbox::new(&mut opens, "Open each new run"))
            .changed()
        {
            choices.opens = opens;
        }
        ui.checkbox(&mut choices.plots, "Add it to the plots")
            .on_hover_text("Each plot of a run's results gets the new run's lines too");
        if ui
            .checkbox(&mut keeps, "Record it")
            .on_hover_text(keeping_help(known))
            .changed()
        {
            intents.push(keep_intent(source, known));
        }
    });
    if choices != *known {
        intents.push(RunsIntent::Choose(source.clone(), choices).into());
    }
}

/// The toolbar's button for an exchange that announces runs, and has little to record itself.
pub fn keep_ui(ui: &mut Ui, source: &SourceId, choices: &RunChoices, intents: &mut Vec<Intent>) {
    let colours = palette(ui.visuals());
    let button = |icon: &str, text: &str| {
        Button::new((RichText::new(icon).color(colours.error), text)).gap(6.0)
    };
    let button = match choices.keeps_in {
        Some(_) => ui
            .add(button(icons::STOP, "Recording each run").fill(colours.tint(colours.error)))
            .accessible_name("Stop recording each run"),
        None => ui
            .add(button(icons::RECORD, "Record each run"))
            .accessible_name("Record each run"),
    };
    if button.on_hover_text(keeping_help(choices)).clicked() {
        intents.push(keep_intent(source, choices));
    }
}

/// Asks for a folder, or stops.
pub fn keep_intent(source: &SourceId, choices: &RunChoices) -> Intent {
    match choices.keeps_in {
        Some(_) => RunsIntent::Keep(source.clone(), None).into(),
        None => FileIntent::Browse(Purpose::KeepRuns(source.clone())).into(),
    }
}

fn keeping_help(choices: &RunChoices) -> String {
    match &choices.keeps_in {
        Some(folder) => format!(
            "Each run gets a bag file in {}. Click to stop.",
            folder.display()
        ),
        None => "Choose a folder, in which each run gets a bag file of its own".to_owned(),
    }
}
