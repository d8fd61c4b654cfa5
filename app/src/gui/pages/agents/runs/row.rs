//! The row of a run or an exchange. It grows as high as its texts need.

use eframe::egui::{
    Align, Button, Frame, Layout, Margin, RichText, Sense, Ui, UiBuilder, Vec2, vec2,
};
use mads_core::source::Link;
use mads_core::text::counted;

use super::progress::progress_ui;
use super::queues;
use crate::gui::kit::theme::palette;
use crate::gui::kit::{icons, theme, widgets};
use crate::gui::model::intent::{Intent, SourcesIntent};
use crate::gui::model::session::Session;
use crate::gui::model::sources::OpenSource;
use crate::gui::parts::record::record_ui;

const BUTTONS_WIDTH: f32 = 114.0;

/// Returns whether it was clicked.
pub fn row_ui(
    ui: &mut Ui,
    source: &OpenSource,
    session: &Session,
    is_chosen: bool,
    intents: &mut Vec<Intent>,
) -> bool {
    let colours = palette(ui.visuals());
    let mut frame = Frame::new()
        .fill(colours.stripe)
        .stroke((1.0, colours.stripe));
    if is_chosen {
        frame = frame.stroke((1.0, colours.accent));
    }
    let frame = frame
        .corner_radius(6)
        .inner_margin(Margin::symmetric(10, 6));
    let row = ui.scope_builder(UiBuilder::new().sense(Sense::CLICK), |ui| {
        let cells = |ui: &mut Ui| cells_ui(ui, source, session, intents);
        frame.show(ui, |ui| ui.horizontal_top(cells).inner).inner
    });
    row.inner || row.response.clicked()
}

/// Returns whether the name was pressed.
fn cells_ui(
    ui: &mut Ui,
    source: &OpenSource,
    session: &Session,
    intents: &mut Vec<Intent>,
) -> bool {
    let sources = &session.sources;
    let room = ui.available_width() - BUTTONS_WIDTH - 2.0 * ui.spacing().item_spacing.x;
    let name_width = (room * 0.32).min(220.0);
    let is_pressed = cell(ui, name_width, |ui| {
        let name = source.name();
        let title = Button::new(RichText::new(&name).font(theme::bold(13.0)));
        ui.add(title.frame(false).wrap())
            .accessible_name(format!("Show {name}"))
            .clicked()
    });
    cell(ui, room - name_width, |ui| {
        ui.add_space(4.0);
        match sources.run_of(source) {
            Some(run) => never_shrinking(ui, |ui| progress_ui(ui, run)),
            None => {
                widgets::hint(ui, summary(source, session));
            }
        }
    });
    cell(ui, BUTTONS_WIDTH, |ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        widgets::sides(ui, |ui| buttons_ui(ui, source, session, intents), |_| {});
    });
    is_pressed
}

fn cell<R>(ui: &mut Ui, width: f32, add: impl FnOnce(&mut Ui) -> R) -> R {
    let width = width.max(0.0);
    let filled = |ui: &mut Ui| {
        ui.set_width(width);
        ui.spacing_mut().item_spacing.y = 3.0;
        add(ui)
    };
    ui.allocate_ui_with_layout(vec2(width, 0.0), Layout::top_down(Align::Min), filled)
        .inner
}

/// Who is awaited changes in every epoch, and the rows below must not jump with that.
fn never_shrinking(ui: &mut Ui, add: impl FnOnce(&mut Ui)) {
    let id = ui.scope_id().with("largest");
    let width = ui.available_width();
    let largest: Vec2 = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let drawn = ui.scope(|ui| {
        if largest.x == width {
            ui.set_min_height(largest.y);
        }
        add(ui);
    });
    let size = vec2(width, drawn.response.rect.height());
    ui.data_mut(|data| data.insert_temp(id, size));
}

fn buttons_ui(ui: &mut Ui, source: &OpenSource, session: &Session, intents: &mut Vec<Intent>) {
    if widgets::icon_button(ui, icons::X, &format!("Close {}", source.name())).clicked() {
        intents.push(SourcesIntent::Close(source.id.clone()).into());
    }
    // An exchange that announces runs has little to record itself.
    if source.is_live() && session.runs.choices(&source.id).is_none() {
        record_ui(ui, source, &session.recorders, true, intents);
    }
}

/// Of a source that has no run.
fn summary(source: &OpenSource, session: &Session) -> String {
    if let Link::Ended(reason) = &source.link {
        return format!("Ended: {reason}.");
    }
    if source.is_run() {
        return "Nothing has been heard from this run yet.".to_owned();
    }
    if session.runs.choices(&source.id).is_some() {
        return "It announces the runs.".to_owned();
    }
    match queues::of(source) {
        Ok(queues) => format!("{} bound to it.", counted(queues.len(), "queue")),
        Err(_) => "Its queues cannot be seen.".to_owned(),
    }
}
