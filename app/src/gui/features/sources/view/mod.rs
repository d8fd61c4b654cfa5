//! The Sources pane: where messages come from, how much of them is watched, and how much is kept.

mod chooser;
mod connect;
mod player;
mod toolbar;

pub use chooser::chooser_ui;
pub use connect::{ConnectForm, ConnectInputs, ExchangeList};
use eframe::egui::{CollapsingHeader, ProgressBar, RichText, ScrollArea, Ui};
use mads_core::simulation::RunState;
use mads_core::source::Link;
use mads_core::store::{MAX_TOPICS, SourceHistory};
use mads_core::text;
use mads_core::text::counted;
use mads_core::wire::Format;
pub use player::player_ui;
pub use toolbar::source_toolbar_ui;

use super::source::Kind;
use super::{OpenSource, Sources, SourcesIntent};
use crate::gui::features::recording::{Recorders, record_ui};
use crate::gui::features::runs::{Runs, export_intent, progress_ui, run_list_ui};
use crate::gui::intent::Intent;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{format, icons, theme, widgets};
use crate::gui::shell::{Dialog, FileIntent, Purpose, ShellIntent};
use crate::units;

pub fn sources_ui(
    ui: &mut Ui,
    sources: &Sources,
    recorders: &Recorders,
    runs: &Runs,
    budget: usize,
    intents: &mut Vec<Intent>,
) {
    ScrollArea::vertical()
        .auto_shrink(false)
        .follow_focus(ui, |ui| {
            ui.horizontal_wrapped(|ui| {
                if widgets::button(ui, icons::PLUS, "Network…")
                    .accessible_name("Add a network")
                    .clicked()
                {
                    intents.push(ShellIntent::Open(Dialog::Connect).into());
                }
                if widgets::button(ui, icons::PLUS, "Recording…")
                    .accessible_name("Add a recording")
                    .clicked()
                {
                    intents.push(FileIntent::Browse(Purpose::OpenRecording).into());
                }
            });
            // The latest run is what the user came for, so its card must not need scrolling to.
            let (of_runs, others): (Vec<_>, Vec<_>) = sources.iter().partition(|it| it.is_run());
            for source in of_runs.into_iter().rev().chain(others) {
                ui.push_id(&source.id, |ui| {
                    widgets::card(ui, |ui| {
                        source_ui(ui, source, sources, recorders, runs, intents)
                    })
                });
            }
            widgets::card(ui, |ui| {
                budget_ui(ui, sources.history.used_bytes(), budget, intents)
            });
        });
}

fn source_ui(
    ui: &mut Ui,
    source: &OpenSource,
    sources: &Sources,
    recorders: &Recorders,
    runs: &Runs,
    intents: &mut Vec<Intent>,
) {
    let (name, run) = (source.name(), sources.run_of(source));
    let is_platform = runs.choices(&source.id).is_some();
    widgets::sides(
        ui,
        |ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            if !source.is_own()
                && widgets::icon_button(ui, icons::X, &format!("Close {name}")).clicked()
            {
                intents.push(SourcesIntent::Close(source.id.clone()).into());
            }
            if source.is_live() {
                if widgets::icon_button(ui, icons::BROOM, &format!("Clear the history of {name}"))
                    .clicked()
                {
                    intents.push(SourcesIntent::Clear(source.id.clone()).into());
                }
                if !is_platform {
                    record_ui(ui, source, recorders, true, intents);
                }
            }
            if let Some(run) = run
                && widgets::icon_button(ui, icons::TABLE, &format!("Export the results of {name}"))
                    .clicked()
            {
                intents.push(export_intent(run));
            }
        },
        |ui| widgets::cell(ui, RichText::new(&name).font(theme::bold(13.5))),
    );
    match &source.kind {
        Kind::Recording(playback) => {
            let (from, to) = (*playback.span.start(), *playback.span.end());
            let count = counted(playback.recording.messages() as usize, "message");
            let began = units::local_time(from, "%Y-%m-%d %H:%M");
            widgets::hint(
                ui,
                format!(
                    "{count} over {}, from {began}.",
                    format::interval(to - from)
                ),
            );
            if let Some(part) = playback.part_remark() {
                widgets::hint(
                    ui,
                    format!(
                        "{part} are loaded, around the position. The plots have the whole file."
                    ),
                );
            }
            for text in playback.recording.warnings() {
                widgets::statement(ui, Tone::Warning, text);
            }
        }
        Kind::Exchange(_) if matches!(source.link, Link::Up { is_full: true, .. }) => {
            widgets::statement(ui, Tone::Warning, "Its queue on the server is full.")
        }
        _ if source.problem().is_some() => widgets::statement(ui, Tone::Warning, "Not connected."),
        Kind::Exchange(bound) => match source.link {
            Link::Ended(_) if run.is_some_and(|it| it.run.state() != RunState::Running) => {}
            Link::Ended(reason) => widgets::statement(ui, Tone::Info, &format!("Ended: {reason}.")),
            Link::Up {
                backlog: backlog @ 1..,
                ..
            } => {
                widgets::hint(
                    ui,
                    format!(
                        "{} waiting on the server.",
                        counted(backlog as usize, "message")
                    ),
                );
            }
            _ if source.is_run() => {}
            _ => {
                widgets::cell(ui, RichText::new(bound.exchange.account()).small().weak());
            }
        },
        _ => {}
    }
    if let Some(run) = run {
        ui.spacing_mut().item_spacing.y = 3.0;
        progress_ui(ui, run);
    }
    run_list_ui(ui, source, sources, runs, intents);
    let mut options_ui = |ui: &mut Ui| {
        if source.is_live() && !source.has_ended() {
            intents.extend(watch_ui(ui, source, &name));
        }
        intents.extend(format_ui(ui, source));
    };
    if is_platform || source.is_run() {
        if !source.has_ended() {
            CollapsingHeader::new(RichText::new("Options").weak()).show_unindented(ui, options_ui);
        }
    } else {
        options_ui(ui);
    }
    if let Some(history) = sources.history.source(&source.id) {
        losses_ui(
            ui,
            history,
            source
                .playback()
                .map_or(sources.now, |playback| *playback.span.end()),
        );
    }
}

fn watch_ui(ui: &mut Ui, source: &OpenSource, name: &str) -> Option<Intent> {
    let listed = |text: &str| Ok::<_, String>(widgets::listed(text).map(str::to_owned).collect());
    let (label, hint) = (
        format!("Topics to watch on {name}"),
        if source.bound().is_some() {
            "Every key, or: Epoch, *.Load.#"
        } else {
            "Every topic, or: imu, lab/+/force"
        },
    );
    let typed = widgets::typed_value(
        ui,
        &label,
        &source.watched.join(", "),
        hint,
        f32::INFINITY,
        listed,
    );
    let effect = if source.bound().is_some() {
        "Copies come through a queue of our own, so nobody else loses any."
    } else if source.watched.is_empty() {
        "Watching everything makes publishers send even the topics that no agent reads. Name some \
         to narrow it."
    } else {
        "Only these topics are shown and recorded. Agents get theirs as before."
    };
    ui.label(RichText::new(effect).small().weak());
    typed.map(|watched| SourcesIntent::Watch(source.id.clone(), watched).into())
}

fn format_ui(ui: &mut Ui, source: &OpenSource) -> Option<Intent> {
    let mut format = source.format;
    ui.horizontal(|ui| {
        ui.weak("Read as").on_hover_text(
            "Programs other than MADS's send plain JSON or MsgPack in a message's last frame",
        );
        let usual = if source.bound().is_some() {
            "Declared"
        } else {
            "MADS"
        };
        widgets::choice(
            ui,
            &mut format,
            &[
                (None, usual),
                (Some(Format::Json), "JSON"),
                (Some(Format::MsgPack), "MsgPack"),
            ],
        );
    });
    (format != source.format).then(|| SourcesIntent::Declare(source.id.clone(), format).into())
}

fn losses_ui(ui: &mut Ui, history: &SourceHistory, now: f64) {
    if history.skipped() > 0 {
        let text = format!(
            "{} skipped: they came too fast, or on more than {} topics. Agents still received them.",
            counted(history.skipped() as usize, "message"),
            text::count(MAX_TOPICS as u64)
        );
        widgets::statement(ui, Tone::Warning, &text);
    }
    if let Some(since) = history.whole_since() {
        let (reach, gone) = (units::duration(now - since), text::count(history.evicted()));
        widgets::hint(
            ui,
            format!(
                "The busiest topic has its last {reach}, and slower ones have more. {gone} older \
                 messages were removed."
            ),
        );
    }
    if history.forgotten_topics() > 0 {
        let count = counted(history.forgotten_topics() as usize, "silent topic");
        widgets::hint(ui, format!("{count} removed, to make room for new ones."));
    }
}

fn budget_ui(ui: &mut Ui, used: usize, budget: usize, intents: &mut Vec<Intent>) {
    let typed: Option<usize> = widgets::sides(
        ui,
        |ui| {
            let mebibytes = |text: &str| {
                text.trim()
                    .parse()
                    .ok()
                    .filter(|mib| *mib >= 16)
                    .ok_or("expected 16 or more")
            };
            ui.weak("MiB");
            widgets::typed_value(
                ui,
                "History budget",
                &(budget >> 20).to_string(),
                "",
                64.0,
                mebibytes,
            )
        },
        |ui| widgets::heading(ui, "History"),
    )
    .0;
    intents.extend(typed.map(|mib| SourcesIntent::SetHistoryMib(mib).into()));
    ui.add(ProgressBar::new(used as f32 / budget as f32).desired_height(6.0));
    let text = format!(
        "{} MiB in use. When it is full, the busiest topics lose their oldest messages; plots \
         keep theirs longer.",
        used >> 20
    );
    ui.label(RichText::new(text).small().weak());
}
