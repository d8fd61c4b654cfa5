//! The details of a source: how much of it is watched, and how much is kept.

use eframe::egui::{ProgressBar, RichText, ScrollArea, Ui};
use mads_core::admin::Contact;
use mads_core::simulation::RunState;
use mads_core::source::Link;
use mads_core::store::{MAX_TOPICS, SourceHistory, SourceId};
use mads_core::text::{self, counted};
use mads_core::wire::Format;

use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{format, icons, theme, widgets};
use crate::gui::model::intent::{Intent, SourcesIntent};
use crate::gui::model::session::Session;
use crate::gui::model::sources::{Kind, OpenSource, Sources};
use crate::gui::parts::contact::ContactView;
use crate::gui::parts::page::PageInputs;
use crate::gui::parts::record::record_ui;
use crate::units;

pub fn source_ui(
    ui: &mut Ui,
    id: &SourceId,
    inputs: PageInputs<'_>,
    contact: &mut ContactView,
    intents: &mut Vec<Intent>,
) {
    let Session {
        broker, sources, ..
    } = inputs.session;
    let Some(source) = sources.get(id) else {
        return;
    };
    let is_first = sources.first().is_some_and(|it| it.id == *id);
    ScrollArea::vertical()
        .id_salt(id)
        .auto_shrink(false)
        .follow_focus(ui, |ui| {
            title_ui(ui, source, inputs.session, intents);
            if is_first && matches!(broker.contact, Contact::NeedsPassword { .. }) {
                contact.ui(ui, broker, intents);
            }
            state_ui(ui, source, sources);
            if source.is_live() && !source.has_ended() {
                intents.extend(watch_ui(ui, source));
            }
            intents.extend(format_ui(ui, source));
            if let Some(history) = sources.history.source(id) {
                let end = source.playback().map_or(sources.now, |it| *it.span.end());
                losses_ui(ui, history, end);
            }
            ui.add_space(8.0);
            let budget = inputs.preferences.history_bytes();
            widgets::card(ui, |ui| {
                budget_ui(ui, sources.history.used_bytes(), budget, intents)
            });
        });
}

fn title_ui(ui: &mut Ui, source: &OpenSource, session: &Session, intents: &mut Vec<Intent>) {
    let name = source.name();
    widgets::cell(ui, RichText::new(&name).font(theme::bold(13.5)));
    ui.horizontal_wrapped(|ui| {
        if source.is_live() {
            // An exchange that announces runs has little to record itself.
            if session.runs.choices(&source.id).is_none() {
                record_ui(ui, source, &session.recorders, true, intents);
            }
            let clear = widgets::button(ui, icons::BROOM, "Clear")
                .accessible_name(format!("Clear the history of {name}"));
            if clear.on_hover_text("Forget its messages so far").clicked() {
                intents.push(SourcesIntent::Clear(source.id.clone()).into());
            }
        }
        if !source.is_own() {
            let close =
                widgets::button(ui, icons::X, "Close").accessible_name(format!("Close {name}"));
            if close.clicked() {
                intents.push(SourcesIntent::Close(source.id.clone()).into());
            }
        }
    });
}

fn state_ui(ui: &mut Ui, source: &OpenSource, sources: &Sources) {
    let run = sources.run_of(source);
    match &source.kind {
        Kind::Recording(playback) => {
            let from = *playback.span.start();
            let to = *playback.span.end();
            let count = counted(playback.recording.messages() as usize, "message");
            let began = if units::is_date(from) {
                units::local_time(from, "%Y-%m-%d %H:%M")
            } else {
                units::moment(from)
            };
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
}

fn watch_ui(ui: &mut Ui, source: &OpenSource) -> Option<Intent> {
    let name = source.name();
    widgets::section(ui, "Topics to watch");
    let listed = |text: &str| Ok::<_, String>(widgets::listed(text).map(str::to_owned).collect());
    let label = format!("Topics to watch on {name}");
    let hint = if source.bound().is_some() {
        "Every key, or: Epoch, *.Load.#"
    } else {
        "Every topic, or: imu, lab/+/force"
    };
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
        let reach = units::duration(now - since);
        let gone = text::count(history.evicted());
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
        |ui| widgets::heading(ui, "History of all sources"),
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
