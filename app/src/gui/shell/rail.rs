//! The rail at the left, which names the pages.

use eframe::egui::{
    Align, Align2, FontId, Frame, Layout, Margin, Panel, Popup, Response, Role, Sense, Ui,
    WidgetInfo, vec2,
};

use super::pages::Offered;
use crate::gui::kit::icons;
use crate::gui::kit::theme::palette;
use crate::gui::model::intent::{Dialog, Intent, Page, ShellIntent};

const BUTTON_SIZE: [f32; 2] = [62.0, 52.0];
const MARGIN: i8 = 5;

/// `has_edits` marks the page of the settings.
pub fn rail_ui(
    ui: &mut Ui,
    offered: &[Offered],
    shown: &[Page],
    has_edits: bool,
    intents: &mut Vec<Intent>,
) {
    let frame = Frame::new()
        .fill(palette(ui.visuals()).frame)
        .inner_margin(Margin::symmetric(MARGIN, 0));
    let panel = Panel::left("rail")
        .frame(frame)
        .resizable(false)
        .exact_size(BUTTON_SIZE[0] + 2.0 * f32::from(MARGIN))
        .show_separator_line(false);
    panel.show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 3.0;
        for item in offered {
            let is_edited = has_edits && item.page == Page::Settings;
            page_button_ui(ui, item, shown, is_edited, intents);
        }
        ui.with_layout(Layout::bottom_up(Align::Min), |ui| {
            let help = button(ui, icons::QUESTION, "Help", false);
            if help
                .on_hover_text("The manual, at this page's topic (F1)")
                .clicked()
            {
                intents.push(ShellIntent::Open(Dialog::Help).into());
            }
            let split = button(ui, icons::COLUMNS, "Split", shown.len() > 1);
            Popup::menu(&split.on_hover_text("Show a second page beside this one"))
                .show(|ui| split_menu_ui(ui, offered, shown, intents));
        });
    });
}

fn page_button_ui(
    ui: &mut Ui,
    item: &Offered,
    shown: &[Page],
    is_edited: bool,
    intents: &mut Vec<Intent>,
) {
    let mut response = button(ui, item.icon, item.title, shown.contains(&item.page))
        .accessible_name(format!("{} page", item.title));
    if is_edited {
        let place = response.rect.center_top() + vec2(17.0, 10.0);
        ui.painter()
            .circle_filled(place, 3.5, palette(ui.visuals()).warning);
        response = response.on_hover_text("It has edits that are not saved");
    }
    if response.clicked() {
        intents.push(ShellIntent::GoTo(item.page).into());
    }
    response.context_menu(|ui| {
        if shown.get(1) == Some(&item.page) {
            if ui.button("Close it").clicked() {
                intents.push(ShellIntent::ShowBeside(None).into());
            }
        } else if ui.button("Open it at the right").clicked() {
            intents.push(ShellIntent::ShowBeside(Some(item.page)).into());
        }
    });
}

fn split_menu_ui(ui: &mut Ui, offered: &[Offered], shown: &[Page], intents: &mut Vec<Intent>) {
    let beside = shown.get(1).copied();
    if ui.radio(beside.is_none(), "One page").clicked() {
        intents.push(ShellIntent::ShowBeside(None).into());
    }
    for item in offered {
        let label = format!("{} at the right", item.title);
        if ui.radio(beside == Some(item.page), label).clicked() {
            intents.push(ShellIntent::ShowBeside(Some(item.page)).into());
        }
    }
}

/// An icon above a word.
fn button(ui: &mut Ui, icon: &str, word: &str, is_chosen: bool) -> Response {
    let (rect, response) = ui.allocate_exact_size(BUTTON_SIZE.into(), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_chosen, word));
    let colours = palette(ui.visuals());
    let painter = ui.painter();
    let mut colour = colours.weak;
    if is_chosen {
        painter.rect_filled(rect, 8, colours.tint(colours.accent));
        colour = colours.accent;
    } else if response.hovered() {
        painter.rect_filled(rect, 8, colours.pane);
        colour = colours.text;
    }
    for (text, size, offset) in [(icon, 20.0, -8.0), (word, 11.5, 14.0)] {
        let place = rect.center() + vec2(0.0, offset);
        painter.text(
            place,
            Align2::CENTER_CENTER,
            text,
            FontId::proportional(size),
            colour,
        );
    }
    response
}
