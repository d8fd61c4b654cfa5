//! The filter on what a topic's messages hold, and the list of its hits.

use eframe::egui::{Atom, Button, RichText, ScrollArea, TextStyle, Ui};
use mads_core::store::{Inspected, Which};
use mads_core::text::{count, counted};

use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, MessageIntent};
use crate::gui::model::message::{MessageModel, Search};
use crate::units;

const HINT: &str = "Filter: words, or `/force` > 100";
const HELP: &str = "Shows only the messages that have these words, or for which a formula holds. \
                    In a formula, a name such as `/state` is that place in the message. Press Enter.";
const MOST_ROWS_IN_VIEW: usize = 6;

#[derive(Default)]
pub struct FilterView {
    text: String,
    /// The text of the filter that is in force.
    applied: String,
    is_folded: bool,
    /// The hit that the list was last scrolled to.
    in_view: Option<usize>,
}

impl FilterView {
    pub fn ui(&mut self, ui: &mut Ui, model: &MessageModel, intents: &mut Vec<Intent>) {
        let search = model.search();
        if search.is_none() && !self.applied.is_empty() {
            *self = Self::default();
        }
        let (is_cleared, field) = widgets::sides(
            ui,
            |ui| {
                widgets::icon_button_if(ui, search.is_some(), icons::X, "Clear the filter")
                    .clicked()
            },
            |ui| {
                widgets::text_field(
                    ui,
                    &mut self.text,
                    "Filter the messages",
                    HINT,
                    f32::INFINITY,
                )
            },
        );
        let field = field.on_hover_text(HELP);
        if is_cleared {
            self.text.clear();
        }
        let is_emptied = field.changed() && self.text.is_empty();
        if is_cleared || is_emptied || widgets::entered(&field) {
            self.applied = self.text.trim().to_owned();
            intents.push(MessageIntent::Filter(self.text.clone()).into());
        }
        let Some(search) = search else {
            return;
        };
        if let Some(failure) = &search.failure {
            return widgets::error_text(ui, &format!("Cannot filter: {failure}."));
        }
        let is_held = model.selected().is_some_and(|it| it.found.is_some());
        self.count_ui(ui, search, model.shown_hit(), is_held, intents);
        if !self.is_folded {
            self.hits_ui(ui, search, model.shown_hit(), intents);
        }
    }

    fn count_ui(
        &mut self,
        ui: &mut Ui,
        search: &Search,
        shown: Option<usize>,
        is_held: bool,
        intents: &mut Vec<Intent>,
    ) {
        let hits = counted(search.count as usize, "hit");
        let text = match search.progress {
            Some(share) => format!("{hits} at {:.0} %", (100.0 * share).floor()),
            None => format!("{hits} in {}", count(search.searched)),
        };
        let show =
            |place: Option<usize>| Some(MessageIntent::ShowHit(search.hits.get(place?)?.which));
        widgets::sides(
            ui,
            |ui| {
                ui.spacing_mut().item_spacing.x = 2.0;
                let hold = ui.add(Button::selectable(is_held, "Hold"));
                match hold
                    .on_hover_text("Keep this hit on show while newer ones arrive")
                    .clicked()
                {
                    true if is_held => intents.push(MessageIntent::ForgetFound.into()),
                    true => intents.extend(show(shown).map(Intent::from)),
                    false => {}
                }
                let after = show(shown.map(|it| it + 1));
                let before = show(shown.and_then(|it| it.checked_sub(1)));
                for (step, icon, name) in [
                    (after, icons::CARET_RIGHT, "The hit after"),
                    (before, icons::CARET_LEFT, "The hit before"),
                ] {
                    if widgets::icon_button_if(ui, step.is_some(), icon, name).clicked() {
                        intents.extend(step.map(Intent::from));
                    }
                }
            },
            |ui| {
                if widgets::fold_button(ui, !self.is_folded, "", "the hits").clicked() {
                    self.is_folded = !self.is_folded;
                }
                widgets::cell(ui, text);
            },
        );
    }

    fn hits_ui(
        &mut self,
        ui: &mut Ui,
        search: &Search,
        shown: Option<usize>,
        intents: &mut Vec<Intent>,
    ) {
        let row_height = ui.text_style_height(&TextStyle::Small) + 4.0;
        let pitch = row_height + ui.spacing().item_spacing.y;
        // Its height is fixed, so that the message below stays where it is as hits come.
        let height = (MOST_ROWS_IN_VIEW as f32 * pitch).min(ui.available_height() / 3.0);
        let mut area = ScrollArea::vertical()
            .id_salt("hits")
            .auto_shrink(false)
            .min_scrolled_height(height)
            .max_height(height);
        let is_pointed_at =
            ui.rect_contains_pointer(ui.cursor().with_max_y(ui.cursor().top() + height));
        if std::mem::replace(&mut self.in_view, shown) != shown
            && !is_pointed_at
            && let Some(place) = shown
        {
            area =
                area.vertical_scroll_offset(((place as f32 + 0.5) * pitch - height / 2.0).max(0.0));
        }
        area.show_rows(ui, row_height, search.hits.len(), |ui, places| {
            ui.spacing_mut().button_padding.y = 0.0;
            ui.spacing_mut().interact_size.y = row_height;
            for place in places {
                let hit = &search.hits[place];
                let time = units::local_time(hit.time, "%H:%M:%S%.3f");
                let text = RichText::new(format!("{time}  {}", hit.summary)).small();
                let row = Button::selectable(shown == Some(place), (text, Atom::grow()))
                    .truncate()
                    .min_size([ui.available_width(), row_height].into());
                let name = format!("Hit {}: {}", place + 1, hit.summary);
                if ui.add(row).accessible_name(name).clicked() {
                    intents.push(MessageIntent::ShowHit(hit.which).into());
                }
            }
        });
        if search.count > search.hits.len() as u64 {
            let listed = count(search.hits.len() as u64);
            widgets::cell(
                ui,
                RichText::new(format!("{listed} are listed."))
                    .small()
                    .weak(),
            );
        }
        ui.separator();
    }
}

/// What to say in place of a message that the filter has not chosen.
pub fn why_not_shown(model: &MessageModel, inspected: &Inspected) -> Option<&'static str> {
    let search = model.search()?;
    let selected = model.selected()?;
    match selected.found.or(selected.latest_hit) {
        None if search.progress.is_some() => Some("Searching…"),
        None => Some("No message of this topic passes the filter."),
        Some(Which::Exactly(time, _)) if time != inspected.message.received_at() => {
            Some("Click a hit to read it.")
        }
        Some(Which::Number(number)) if number != inspected.number => {
            let is_hit = search.place_of(Which::Number(inspected.number)).is_some();
            (!is_hit).then_some("Click a hit to read it.")
        }
        Some(_) => None,
    }
}
