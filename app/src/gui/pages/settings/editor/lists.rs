//! The fields for lists: chips for texts, and a box for each number.

use eframe::egui::{Id, RichText, TextStyle, Ui, vec2};
use mads_core::Value;
use mads_core::settings::{Edit, KeyType, toml_string};
use mads_core::text::excerpt;

use super::fields::{MAX_ITEMS, Setting, count_shown, is_number};
use super::typed::{focus_when_added, take_undo_keys};
use crate::gui::kit::theme::palette;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, SettingsIntent};

const MAX_SUGGESTIONS: usize = 6;

const PENDING: &str = "pending item";

/// Whether an item has been typed that is not in its list yet.
pub fn has_pending_item(ui: &Ui) -> bool {
    let seen_in: Option<u64> = ui.data(|data| data.get_temp(Id::unique(PENDING)));
    seen_in.is_some_and(|pass| pass + 1 >= ui.ctx().cumulative_pass_nr())
}

impl Setting<'_> {
    /// Numbers get a box each. Anything else gets rows of its own, below this one.
    pub(super) fn list_ui(&self, ui: &mut Ui, items: &[Value], intents: &mut Vec<Intent>) {
        let is_numbers = items.iter().all(is_number);
        let boxes = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing = vec2(4.0, 4.0);
            let shown = if is_numbers {
                items.len().min(MAX_ITEMS)
            } else {
                0
            };
            for index in 0..shown {
                let step = index.to_string();
                if ui.available_size_before_wrap().x < 72.0 {
                    ui.end_row();
                }
                self.child(&step).toml_ui(ui, 68.0, intents);
            }
            if !is_numbers || items.len() > MAX_ITEMS {
                ui.weak(format!("A list of {}", count_shown(items.len(), "item")));
            }
            if ui.available_size_before_wrap().x < 56.0 {
                ui.end_row();
            }
            if widgets::icon_button(ui, icons::PLUS, &format!("Add an item to {}", self.name()))
                .clicked()
            {
                intents.push(Edit::RepeatLastItem(self.owned_path()).into());
                focus_when_added(ui, self.child(&items.len().to_string()).owned_path());
            }
            // An empty list would be taken for one of texts.
            if is_numbers
                && widgets::icon_button_if(
                    ui,
                    items.len() > 1,
                    icons::MINUS_CIRCLE,
                    &format!("Remove the last item of {}", self.name()),
                )
                .clicked()
            {
                intents.push(Edit::RemoveItem(self.owned_path(), items.len() - 1).into());
            }
        };
        ui.horizontal_wrapped(boxes);
    }

    /// A list of texts, each of which a click removes.
    pub(super) fn chips_ui(&self, ui: &mut Ui, items: &[&str], intents: &mut Vec<Intent>) {
        let is_topics = self
            .key
            .is_some_and(|key| key.kind == KeyType::Subscriptions);
        let colours = palette(ui.visuals());
        if !items.is_empty() {
            ui.horizontal_wrapped(|ui| {
                ui.spacing_mut().item_spacing = vec2(4.0, 4.0);
                for (index, item) in items.iter().enumerate().take(MAX_ITEMS) {
                    let shown = if item.is_empty() && is_topics {
                        "everything".to_owned()
                    } else {
                        excerpt(item, 30)
                    };
                    let chip = widgets::chip(&shown)
                        .right_text(RichText::new(icons::X).small())
                        .fill(colours.tint(colours.accent));
                    if ui
                        .add(chip)
                        .accessible_name(format!("Remove {shown} from {}", self.name()))
                        .on_hover_text("Click to remove")
                        .clicked()
                    {
                        intents.push(Edit::RemoveItem(self.owned_path(), index).into());
                    }
                }
                if items.len() > MAX_ITEMS {
                    ui.weak(count_shown(items.len(), "item"));
                }
            });
        }
        if !self.inputs.is_editable {
            return;
        }
        let id = Id::unique(("new item", &self.path));
        let mut text: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
        if text.is_empty() && ui.memory(|memory| memory.has_focus(id)) {
            take_undo_keys(ui, intents);
        }
        let hint = if is_topics {
            "Add a topic, then Enter"
        } else {
            "Add an entry, then Enter"
        };
        let field = widgets::text_edit(&mut text, hint, f32::INFINITY)
            .id(id)
            .font(TextStyle::Monospace);
        let field = ui
            .add(field)
            .accessible_name(format!("Add to {}", self.name()));
        let (suggested, is_pointed_at) = if is_topics {
            self.suggestions_ui(ui, text.trim(), items)
        } else {
            (None, false)
        };
        // Leaving the field or saving counts as Enter, so that nothing that was typed is lost.
        let is_saving = intents.iter().any(|it| *it == SettingsIntent::Save.into());
        let is_done =
            is_saving || widgets::entered(&field) || (field.lost_focus() && !is_pointed_at);
        if let Some(item) = suggested
            .or_else(|| (is_done && !text.trim().is_empty()).then(|| text.trim().to_owned()))
        {
            intents.push(Edit::PushItem(self.owned_path(), toml_string(&item, None)).into());
            text.clear();
            if widgets::entered(&field) {
                field.request_focus();
            }
        }
        if !text.trim().is_empty() {
            let pass = ui.ctx().cumulative_pass_nr();
            ui.data_mut(|data| data.insert_temp(Id::unique(PENDING), pass));
        }
        ui.data_mut(|data| data.insert_temp(id, text));
    }

    /// Declared and live topics that have `typed` in them. Returns the one that was clicked, and
    /// whether the pointer or the focus is on any.
    fn suggestions_ui(&self, ui: &mut Ui, typed: &str, items: &[&str]) -> (Option<String>, bool) {
        let routing = self.inputs.draft.routing();
        let is_published = |agent: &&mads_core::settings::Agent| {
            agent.name != self.path[0] && (agent.subscriptions.is_empty() || agent.declares_topic)
        };
        let declared = routing
            .agents
            .iter()
            .filter(is_published)
            .filter_map(|agent| agent.publishes.as_deref());
        let own = routing
            .agent(self.path[0])
            .and_then(|agent| agent.publishes.as_deref());
        let mut offered: Vec<&str> = Vec::new();
        let word = typed.to_lowercase();
        for topic in declared.chain(self.inputs.live_topics.iter().map(String::as_str)) {
            if topic.to_lowercase().contains(&word)
                && !topic.is_empty()
                && Some(topic) != own
                && !items.contains(&topic)
                && !offered.contains(&topic)
            {
                offered.push(topic);
            }
            if offered.len() == MAX_SUGGESTIONS {
                break;
            }
        }
        if items.contains(&"") && typed.is_empty() {
            return (None, false);
        }
        offered.extend((items.is_empty() && typed.is_empty()).then_some(""));
        let mut clicked = None;
        let mut is_pointed_at = false;
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = vec2(10.0, 0.0);
            ui.spacing_mut().interact_size.y = 18.0;
            ui.style_mut().wrap_mode = Some(eframe::egui::TextWrapMode::Extend);
            for topic in offered {
                let shown = if topic.is_empty() {
                    "everything".to_owned()
                } else {
                    excerpt(topic, 28)
                };
                let text = RichText::new(format!("+ {shown}"))
                    .size(12.0)
                    .color(ui.visuals().hyperlink_color);
                let link = ui
                    .add(eframe::egui::Button::new(text).frame(false))
                    .accessible_name(format!("Subscribe it to {shown}"));
                is_pointed_at |= link.contains_pointer() || link.has_focus();
                clicked = clicked.take().or(link.clicked().then(|| topic.to_owned()));
            }
        });
        (clicked, is_pointed_at)
    }
}
