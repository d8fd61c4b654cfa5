//! The row of tabs. It is there only while there are several dashboards.

use eframe::egui::{Button, Grid, Ui};
use mads_core::text::excerpt;

use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, TabsIntent};
use crate::gui::model::layout::MAX_NAME_CHARS;
use crate::gui::model::plots::{PlotsModel, Tabs};

pub fn tabs_ui(ui: &mut Ui, model: &PlotsModel, intents: &mut Vec<Intent>) {
    let tabs = &model.shown;
    if !tabs.are_several() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = [2.0, 2.0].into();
        for dashboard in tabs.iter() {
            let label = excerpt(dashboard.label(), MAX_NAME_CHARS);
            let tab = Button::selectable(dashboard.name == tabs.name, &label);
            let tab = ui.add(tab).accessible_name(format!("Dashboard {label}"));
            if tab.clicked() {
                intents.push(TabsIntent::Show(dashboard.name.clone()).into());
            }
        }
        if model.is_locked {
            return;
        }
        if widgets::icon_button(ui, icons::PLUS, "Add a dashboard").clicked() {
            intents.push(TabsIntent::New.into());
        }
        let edit = widgets::icon_button(ui, icons::PENCIL_SIMPLE, "Rename or close this dashboard");
        widgets::form_popup(&edit).show(|ui| form_ui(ui, tabs, intents));
    });
    ui.separator();
}

fn form_ui(ui: &mut Ui, tabs: &Tabs, intents: &mut Vec<Intent>) {
    ui.set_width(320.0);
    Grid::new("tab").num_columns(2).show(ui, |ui| {
        widgets::form_row(ui, "Name", |ui| {
            let name = |text: &str| match text.trim() {
                "" => Err("a dashboard needs a name"),
                name => Ok(name.to_owned()),
            };
            let typed =
                widgets::typed_value(ui, "Name of the dashboard", tabs.label(), "", 220.0, name);
            intents.extend(typed.map(|it| TabsIntent::Rename(it).into()));
        });
        widgets::form_row(ui, "Tab", |ui| {
            let is_first = tabs.iter().next().is_some_and(|it| it.name == tabs.name);
            let commands = [
                (true, "Duplicate", TabsIntent::Duplicate),
                (!is_first, "Move left", TabsIntent::MoveLeft),
                (true, "Close", TabsIntent::Close(tabs.name.clone())),
            ];
            for (is_enabled, label, intent) in commands {
                if widgets::button_if(ui, is_enabled, "", label).clicked() {
                    intents.push(intent.into());
                    ui.close();
                }
            }
        });
    });
}
