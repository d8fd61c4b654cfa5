//! The topic and the subscription that are typed, and whether they match.

use eframe::egui::{ComboBox, Label, RichText, TextStyle, Ui};
use mads_core::text::excerpt;
use mads_core::topic::{Subscription, Syntax};

use super::marks;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::widgets;

const MAX_VERDICTS: usize = 6;
const MAX_FIELD_WIDTH: f32 = 340.0;
const MENU_WIDTH: f32 = 100.0;

struct Rules {
    syntax: Syntax,
    name: &'static str,
    example: &'static str,
    summary: &'static str,
}

const RULES: [Rules; 3] = [
    Rules {
        syntax: Syntax::Mads,
        name: "MADS",
        example: "room/+/temp",
        summary: "A subscription catches every topic that begins with it. With + (one level) or # \
                  (the rest), it matches by levels between slashes.",
    },
    Rules {
        syntax: Syntax::Prefix,
        name: "ZeroMQ",
        example: "sens",
        summary: "A subscription catches every topic that begins with it. There are no wildcards, \
                  as for agents before MADS 2.4.1.",
    },
    Rules {
        syntax: Syntax::Amqp,
        name: "AMQP",
        example: "room.*.temp",
        summary: "A pattern matches the whole topic, by words between dots: * is one word, and # \
                  any number of them.",
    },
];

/// What the user has typed and chosen.
#[derive(Clone, Default, PartialEq)]
pub struct Trial {
    pub topic: String,
    pub subscription: String,
    /// That of the typed subscription. Each agent has its own.
    pub syntax: Syntax,
}

impl Trial {
    /// Commas separate several. With none typed, it is the empty one.
    pub fn subscriptions(&self) -> Vec<Subscription> {
        let parted = |text| Subscription::new(self.syntax, text);
        if self.subscription.contains(',') {
            widgets::listed(&self.subscription).map(parted).collect()
        } else {
            vec![parted(&self.subscription)]
        }
    }

    pub fn ui(&mut self, ui: &mut Ui) {
        let chosen = RULES.iter().find(|it| it.syntax == self.syntax);
        let rules = chosen.unwrap_or(&RULES[0]);
        let gaps = 3.0 * ui.spacing().item_spacing.x;
        let width = ((ui.available_width() - MENU_WIDTH - gaps) / 2.0).min(MAX_FIELD_WIDTH);
        ui.horizontal_top(|ui| {
            field_ui(ui, "Topic", "sensor_1", &mut self.topic, width);
            let text = &mut self.subscription;
            field_ui(ui, "Subscription", rules.example, text, width);
            titled(ui, "Rules of", |ui| self.syntax_ui(ui, rules.name));
        });
        ui.add(Label::new(RichText::new(rules.summary).small().weak()).wrap());
        if !self.topic.is_empty() && !self.subscription.is_empty() {
            self.verdicts_ui(ui);
        }
    }

    fn syntax_ui(&mut self, ui: &mut Ui, chosen: &str) {
        let menu = ComboBox::from_id_salt("syntax")
            .width(MENU_WIDTH)
            .selected_text(chosen)
            .show_ui(ui, |ui| {
                for rules in &RULES {
                    if widgets::option(ui, self.syntax == rules.syntax, rules.name) {
                        self.syntax = rules.syntax;
                    }
                }
            });
        menu.response.accessible_name("Syntax");
    }

    fn verdicts_ui(&self, ui: &mut Ui) {
        let subscriptions = self.subscriptions();
        for subscription in subscriptions.iter().take(MAX_VERDICTS) {
            let miss = subscription.miss(&self.topic);
            let tone = miss.as_ref().map_or(Tone::Good, |_| Tone::Error);
            ui.horizontal(|ui| {
                widgets::tone_icon(ui, tone);
                if subscriptions.len() > 1 {
                    ui.monospace(excerpt(subscription.text(), 30));
                }
                if let Some(miss) = miss {
                    let text = format!("No match: {}.", excerpt(&miss.reason, 200));
                    ui.add(Label::new(text).wrap());
                } else {
                    ui.label("They match:");
                    marks::topic_ui(ui, &self.topic, subscription);
                }
            });
        }
        if subscriptions.len() > MAX_VERDICTS {
            ui.weak(format!("… and {} more", subscriptions.len() - MAX_VERDICTS));
        }
    }
}

fn field_ui(ui: &mut Ui, title: &str, example: &str, text: &mut String, width: f32) {
    titled(ui, title, |ui| {
        let field = widgets::text_edit(text, &format!("such as {example}"), width)
            .id_salt(title)
            .font(TextStyle::Monospace);
        ui.add(field).accessible_name(format!("{title} to test"));
    });
}

fn titled(ui: &mut Ui, title: &str, add: impl FnOnce(&mut Ui)) {
    ui.vertical(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.label(RichText::new(title).small().weak());
        add(ui);
    });
}
