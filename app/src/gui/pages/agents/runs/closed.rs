//! The runs that can be opened: those on a server, and those that have been recorded.

use eframe::egui::{RichText, Ui};
use mads_core::simulation::exchange_of;
use mads_core::text::excerpt;

use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::intent::{Intent, RunsIntent, SessionIntent, SourcesIntent};
use crate::gui::model::runs::{RecordedRuns, listed_runs};
use crate::gui::model::sources::{OpenSource, Sources};
use crate::units;

const MAX_ON_SERVER: usize = 50;

struct ServerRun<'a> {
    exchange: &'a str,
    name: &'a str,
    announced_at: Option<f64>,
}

pub fn on_server_ui(
    ui: &mut Ui,
    platform: &OpenSource,
    sources: &Sources,
    intents: &mut Vec<Intent>,
) {
    widgets::section(ui, "Other runs on the server");
    let open = |exchange: &str| SourcesIntent::OpenRun(platform.id.clone(), exchange.to_owned());
    for run in closed_runs(platform, sources) {
        let name = excerpt(run.name, 80);
        let when = run
            .announced_at
            .map_or("earlier".to_owned(), |at| units::local_time(at, "%H:%M:%S"));
        if row_ui(ui, &name, &when, &format!("Open the run {name}")) {
            intents.push(open(run.exchange).into());
        }
    }
    let hint = "Join a run by its simulation id, or its exchange";
    let parse = |text: &str| Ok::<String, String>(exchange_of(text));
    if let Some(exchange) = widgets::typed_value(ui, "Run to join", "", hint, f32::INFINITY, parse)
        && !exchange.is_empty()
    {
        intents.push(open(&exchange).into());
    }
    if platform.survey().is_some_and(Result::is_err) {
        let reason = "Runs that began earlier are not listed, because the server's management API \
                      cannot be used.";
        widgets::hint(ui, reason);
    }
}

/// The latest first.
fn closed_runs<'a>(platform: &'a OpenSource, sources: &'a Sources) -> Vec<ServerRun<'a>> {
    let announcements = sources
        .simulations(platform)
        .into_iter()
        .flat_map(|it| it.announcements());
    let announced = announcements.clone().rev().map(|it| ServerRun {
        exchange: &it.exchange,
        name: &it.name,
        announced_at: Some(it.message.received_at()),
    });
    let earlier = listed_runs(platform)
        .filter(|name| announcements.clone().all(|it| it.exchange != *name))
        .map(|name| ServerRun {
            exchange: name,
            name,
            announced_at: None,
        });
    announced
        .chain(earlier)
        .filter(|it| sources.run_named(platform, it.exchange).is_none())
        .take(MAX_ON_SERVER)
        .collect()
}

pub fn recorded_ui(
    ui: &mut Ui,
    recorded: &RecordedRuns,
    sources: &Sources,
    intents: &mut Vec<Intent>,
) {
    if !recorded.has_places() {
        return;
    }
    ui.add_space(4.0);
    widgets::sides(
        ui,
        |ui| {
            if widgets::icon_button(ui, icons::ARROWS_CLOCKWISE, "List the recorded runs again")
                .clicked()
            {
                intents.push(RunsIntent::ListRecorded.into());
            }
        },
        |ui| widgets::heading(ui, "Recorded runs"),
    );
    for failure in &recorded.listing.failures {
        widgets::hint(ui, failure);
    }
    if recorded.listing.runs.is_empty() {
        widgets::hint(ui, "A run is listed here once its recording is complete.");
    }
    let open = Vec::from_iter(
        sources
            .iter()
            .filter_map(|it| it.playback()?.recording.location().path()),
    );
    for run in &recorded.listing.runs {
        // A row that is out of view only takes its room.
        if !ui
            .clip_rect()
            .y_range()
            .expand(2.0 * widgets::ROW_HEIGHT)
            .contains(ui.cursor().top())
        {
            ui.allocate_space([0.0, widgets::ROW_HEIGHT].into());
            continue;
        }
        let name = format::file_name(&run.path);
        let when = units::local_time(run.ended_at, "%b %-d %H:%M");
        let remark = format!("{when}  ·  {}", units::bytes(run.bytes as f64));
        let row = |ui: &mut Ui| row_ui(ui, &name, &remark, &format!("Open the recording {name}"));
        if ui
            .add_enabled_ui(!open.contains(&run.path.as_path()), row)
            .inner
        {
            intents.push(SessionIntent::OpenRecording(run.path.clone().into()).into());
        }
    }
}

/// Returns whether its button was clicked.
fn row_ui(ui: &mut Ui, name: &str, remark: &str, button_name: &str) -> bool {
    let right = |ui: &mut Ui| {
        let button = ui.button("Open").accessible_name(button_name);
        ui.label(RichText::new(remark).small().weak());
        button.clicked()
    };
    widgets::sides(ui, right, |ui| widgets::cell(ui, name)).0
}
