//! The first screen: three ways to begin.

use std::path::PathBuf;

use eframe::egui::{self, Button, Frame, Image, RichText, ScrollArea, TextureHandle, Ui, Vec2};
use mads_core::file::IfExists;

use super::connect::{ConnectForm, ConnectInputs};
use crate::folders::NAME;
use crate::gui::desktop::ICON_PNG;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::palette;
use crate::gui::kit::{icons, theme, widgets};
use crate::gui::model::intent::{Dialog, FileIntent, Intent, Purpose, SessionIntent, ShellIntent};
use crate::gui::model::preferences::FileMemory;

const WIDTH: f32 = 560.0;

const RECENT_FILES: usize = 4;

pub fn welcome_ui(
    ui: &mut Ui,
    recent: &[FileMemory],
    installed: &[PathBuf],
    inputs: ConnectInputs<'_>,
    connect: &mut ConnectForm,
    intents: &mut Vec<Intent>,
) {
    ScrollArea::vertical()
        .auto_shrink(false)
        .follow_focus(ui, |ui| {
            ui.add_space(((ui.available_height() - 600.0) / 2.5).max(16.0));
            ui.vertical_centered(|ui| {
            ui.set_max_width(WIDTH);
            logo_ui(ui);
            ui.label(RichText::new(NAME).font(theme::bold(24.0)));
            ui.weak("Run a MADS network, or look into one.");
            ui.add_space(14.0);
            let demo = "A broker and some simulated agents, on this computer only. It touches none \
                        of your files.";
            choice_ui(ui, icons::CHART_LINE, "See it at work", demo, |ui| {
                if widgets::primary_button(ui, true, icons::PLAY, "Try the demo").clicked() {
                    intents.push(SessionIntent::StartDemo.into());
                }
            });
            let file = "This window becomes the broker, and serves the file to your agents.";
            choice_ui(
                ui,
                icons::HARD_DRIVES,
                "Open or create a mads.ini",
                file,
                |ui| files_ui(ui, recent, installed, intents),
            );
            let network = "Watch a running broker or a RabbitMQ exchange, or open a database.";
            choice_ui(
                ui,
                icons::PLUGS_CONNECTED,
                "Connect to a network",
                network,
                |ui| connect.ui(ui, inputs, intents),
            );
            if ui.link("Open a recording…").clicked() {
                intents.push(FileIntent::Browse(Purpose::OpenRecording).into());
            }
            ui.add_space(16.0);
        });
        });
}

fn logo_ui(ui: &mut Ui) {
    let id = egui::Id::unique("logo");
    let load = || {
        let icon = eframe::icon_data::from_png_bytes(ICON_PNG).ok()?;
        let options =
            egui::TextureOptions::LINEAR.with_mipmap_mode(Some(egui::TextureFilter::Linear));
        Some(
            ui.ctx()
                .load_texture("logo", egui::ColorImage::from(&icon), options),
        )
    };
    if let Some(texture) = ui
        .data(|data| data.get_temp::<TextureHandle>(id))
        .or_else(load)
    {
        ui.add(
            Image::new(&texture)
                .fit_to_exact_size(Vec2::splat(64.0))
                .alt_text("Logo"),
        );
        ui.data_mut(|data| data.insert_temp(id, texture));
    }
}

fn choice_ui(ui: &mut Ui, icon: &str, title: &str, text: &str, add: impl FnOnce(&mut Ui)) {
    let colours = palette(ui.visuals());
    Frame::new()
        .fill(colours.pane)
        .stroke((1.0, colours.line))
        .corner_radius(10)
        .inner_margin(16)
        .show(ui, |ui| {
            ui.horizontal_top(|ui| {
                ui.label(RichText::new(icon).size(24.0).color(colours.accent));
                ui.add_space(4.0);
                ui.vertical(|ui| {
                    ui.set_width(ui.available_width());
                    ui.label(RichText::new(title).font(theme::bold(15.0)));
                    widgets::hint(ui, text);
                    ui.add_space(2.0);
                    add(ui);
                });
            });
        });
    ui.add_space(4.0);
}

fn files_ui(ui: &mut Ui, recent: &[FileMemory], installed: &[PathBuf], intents: &mut Vec<Intent>) {
    ui.horizontal(|ui| {
        if widgets::button(ui, icons::FOLDER_OPEN, "Open…").clicked() {
            intents.push(FileIntent::Browse(Purpose::Open).into());
        }
        if widgets::button(ui, icons::FILE_PLUS, "Create…").clicked() {
            intents.push(FileIntent::Browse(Purpose::Create).into());
        }
        if ui.link("Type a path").clicked() {
            intents.push(ShellIntent::Open(Dialog::TypePath(Purpose::Open)).into());
        }
    });
    let recent = recent.iter().take(RECENT_FILES).map(|file| &file.path);
    let installed = installed
        .iter()
        .filter(|path| recent.clone().all(|known| known != *path));
    for (path, origin) in recent
        .clone()
        .map(|path| (path, ""))
        .chain(installed.map(|path| (path, "The installed MADS: ")))
    {
        let text = RichText::new(format!("{origin}{}", path.display()))
            .color(ui.visuals().hyperlink_color);
        if ui
            .add(Button::new(text).frame(false).truncate())
            .on_hover_text("Open this file")
            .clicked()
        {
            intents.push(Purpose::Open.intent(path.clone(), IfExists::Refuse));
        }
    }
}
