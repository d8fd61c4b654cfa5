//! The list of runs on an exchange's card.

use eframe::egui::{RichText, Ui};
use mads_core::simulation::{MANAGEMENT_EXCHANGE, Run};
use mads_core::text::excerpt;

use super::{Runs, RunsIntent};
use crate::gui::features::sources::{OpenSource, Sources, SourcesIntent};
use crate::gui::intent::Intent;
use crate::gui::kit::widgets;
use crate::units;

pub fn runs_ui(
    ui: &mut Ui,
    source: &OpenSource,
    sources: &Sources,
    runs: &Runs,
    intents: &mut Vec<Intent>,
) {
    let Some((bound, history)) = source.bound().zip(sources.history.source(&source.id)) else {
        return;
    };
    let open = |name| Intent::from(SourcesIntent::OpenRun(source.id.clone(), name));
    if history.runs().is_empty() && bound.exchange.name != MANAGEMENT_EXCHANGE {
        return;
    }
    widgets::heading(ui, "Simulation runs");
    let mut opens_runs = runs.followed.contains_key(&source.id);
    if ui.checkbox(&mut opens_runs, "Open each new run").changed() {
        intents.push(RunsIntent::OpenNewRuns(source.id.clone(), opens_runs).into());
    }
    for run in history.runs().iter().rev() {
        let (name, id) = (
            excerpt(&run.name, 80),
            bound.exchange.of_run(&run.exchange).to_string(),
        );
        let is_open = sources.get(&id.as_str().into()).is_some();
        let (is_clicked, _) = widgets::sides(
            ui,
            |ui| {
                widgets::button_if(ui, !is_open, "", "Open")
                    .accessible_name(format!("Open the run {name}"))
                    .clicked()
            },
            |ui| {
                ui.label(
                    RichText::new(units::local_time(run.announced_at, "%H:%M:%S"))
                        .monospace()
                        .weak(),
                );
                widgets::cell(ui, &name)
            },
        );
        intents.extend(is_clicked.then(|| open(run.exchange.clone())));
    }
    let exchange = |text: &str| Ok::<String, String>(Run::exchange_of(text));
    let typed = widgets::typed_value(
        ui,
        "Run to join",
        "",
        "Join by simulation id, or exchange",
        f32::INFINITY,
        exchange,
    );
    intents.extend(typed.filter(|name| !name.is_empty()).map(open));
    ui.label(
        RichText::new("A run is announced once, so one that began earlier is joined by its id.")
            .small()
            .weak(),
    );
}
