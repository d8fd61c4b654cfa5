//! The simulation runs that an exchange has announced.

use eframe::egui::{RichText, Ui};
use mads_core::simulation::{MANAGEMENT_EXCHANGE, Run};
use mads_core::store::SourceHistory;
use mads_core::text::excerpt;

use crate::gui::action::SourceAction;
use crate::gui::state::{Bound, Session};
use crate::gui::widgets;
use crate::units;

pub fn runs_ui(
    ui: &mut Ui,
    session: &Session,
    bound: &Bound,
    history: &SourceHistory,
    asked: &mut Vec<SourceAction>,
) {
    if history.runs().is_empty() && bound.exchange.name != MANAGEMENT_EXCHANGE {
        return;
    }
    widgets::heading(ui, "Simulation runs");
    let mut opens_runs: bool = bound.opens_runs_since.is_some();
    if ui.checkbox(&mut opens_runs, "Open each new run").changed() {
        asked.push(SourceAction::OpenNewRuns(opens_runs));
    }
    for run in history.runs().iter().rev() {
        let (name, id): (String, String) = (
            excerpt(&run.name, 80),
            bound.exchange.of_run(&run.exchange).to_string(),
        );
        let is_open: bool = session.source(&id.as_str().into()).is_some();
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
        asked.extend(is_clicked.then(|| SourceAction::OpenRun(run.exchange.clone())));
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
    asked.extend(
        typed
            .filter(|name| !name.is_empty())
            .map(SourceAction::OpenRun),
    );
    ui.label(
        RichText::new("A run is announced once, so one that began earlier is joined by its id.")
            .small()
            .weak(),
    );
}
