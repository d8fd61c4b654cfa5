//! Saving, going back, and what a save leaves to be done.

use std::collections::BTreeSet;
use std::path::Path;

use eframe::egui::{Frame, Margin, Panel, Popup, RichText, ScrollArea, Ui};
use mads_core::broker::Command;
use mads_core::settings::{Edit, StoredText};
use mads_core::text::{counted, list};

use super::editor::has_pending_item;
use super::inputs::Inputs;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::intent::{Banner, Intent, SettingsIntent};
use crate::units;

/// They take the rest of a row, from its right.
pub fn buttons_ui(ui: &mut Ui, inputs: Inputs<'_>, intents: &mut Vec<Intent>) {
    widgets::right_aligned(ui, |ui| {
        if !inputs.is_editable {
            widgets::cell(
                ui,
                RichText::new("Read-only: these are another broker's settings").weak(),
            );
            return;
        }
        let draft = inputs.draft;
        let status = &inputs.session.broker.status;
        let has_edits = draft.is_unsaved() || !inputs.rejected.is_empty();
        let can_save = (has_edits || has_pending_item(ui) || status.file_problem.is_some())
            && draft.settings().is_ok()
            && !draft.has_conflict();
        if widgets::primary_button(ui, can_save, icons::FLOPPY_DISK, "Save")
            .on_hover_text(
                "Shows what changes, and then saves. The broker serves the file at once.",
            )
            .clicked()
        {
            intents.push(SettingsIntent::Save.into());
        }
        if widgets::button_if(ui, has_edits, "", "Revert")
            .on_hover_text("Go back to the saved file")
            .clicked()
        {
            intents.push(Edit::Revert.into());
        }
        ui.spacing_mut().item_spacing.x = 4.0;
        versions_ui(ui, &inputs.session.settings.versions, intents);
        if widgets::icon_button_if(ui, draft.can_redo(), icons::ARROW_U_UP_RIGHT, "Redo").clicked()
        {
            intents.push(Edit::Redo.into());
        }
        if widgets::icon_button_if(ui, draft.can_undo(), icons::ARROW_U_UP_LEFT, "Undo").clicked() {
            intents.push(Edit::Undo.into());
        }
        ui.spacing_mut().item_spacing.x = 10.0;
        ui.add_space(6.0);
        let state = state(ui, inputs);
        widgets::cell(ui, state);
        if ui.available_width() > 50.0 {
            let name = format::file_name(Path::new(&status.path));
            widgets::cell(ui, RichText::new(name).weak()).on_hover_text(&status.path);
        }
    });
}

fn state(ui: &Ui, inputs: Inputs<'_>) -> RichText {
    let broker = &inputs.session.broker;
    let served = broker.status.served.as_ref();
    let is_served =
        broker.status.state.is_up() && served.is_some_and(|it| it.text() == inputs.draft.saved());
    let colours = palette(ui.visuals());
    let (text, colour) = if !inputs.rejected.is_empty() {
        ("An entry is rejected", colours.error)
    } else if inputs.draft.is_unsaved() {
        ("Edited, not saved", colours.warning)
    } else if broker.is_stale() {
        ("As last read", colours.weak)
    } else if broker.status.file_problem.is_some() {
        ("The file cannot be used", colours.error)
    } else if is_served {
        ("Saved, in use", colours.good)
    } else {
        ("Saved, not in use", colours.weak)
    };
    RichText::new(text).color(colour)
}

fn versions_ui(ui: &mut Ui, versions: &[StoredText], intents: &mut Vec<Intent>) {
    let button = widgets::icon_button(ui, icons::CLOCK_COUNTER_CLOCKWISE, "Earlier versions");
    Popup::menu(&button).show(|ui| {
        ui.set_width(280.0);
        widgets::hint(
            ui,
            if versions.is_empty() {
                "None yet. Each save here keeps the version that it replaces."
            } else {
                "Load a version as the draft. Nothing changes until you save it."
            },
        );
        ScrollArea::vertical()
            .max_height(300.0)
            .follow_focus(ui, |ui| {
                for (number, version) in (1..).zip(versions) {
                    let label =
                        units::local_time(version.time, "Before the save of %b %d, %H:%M:%S");
                    if ui
                        .button(label)
                        .accessible_name(format!(
                            "Restore the version of {} ago",
                            counted(number, "save")
                        ))
                        .clicked()
                    {
                        intents.push(Edit::Replace(version.text.clone()).into());
                    }
                }
            });
    });
}

/// They are at the bottom, so that the graph and the form stay in place.
pub fn consequences_ui(ui: &mut Ui, inputs: Inputs<'_>, intents: &mut Vec<Intent>) {
    let notices = consequences(inputs);
    if notices.is_empty() || !inputs.is_editable {
        return;
    }
    Panel::bottom("consequences")
        .frame(Frame::new().inner_margin(Margin::symmetric(10, 4)))
        .resizable(false)
        .show(ui, |ui| {
            for notice in notices {
                widgets::notice(ui, notice.tone, &notice.text, |ui| {
                    intents.extend(widgets::notice_buttons(ui, notice.buttons))
                });
            }
        });
}

fn consequences(inputs: Inputs<'_>) -> Vec<Banner> {
    let status = &inputs.session.broker.status;
    let mut notices = Vec::new();
    if inputs.draft.has_conflict() {
        let text = "Something else has changed the file while you were editing. Saving your edits \
                    would replace that change.";
        let buttons = [
            ("Load the file", Edit::Revert.into()),
            ("Keep my edits", Edit::KeepMine.into()),
        ];
        notices.push(Banner::new(Tone::Warning, text.to_owned(), buttons));
    }
    if status.needs_relaunch {
        let text = "The broker's own settings have changed. It reads them only when it starts.";
        let buttons = [("Relaunch to apply", Command::Relaunch.into())];
        notices.push(Banner::new(Tone::Info, text.to_owned(), buttons));
    }
    let broker = &inputs.session.broker;
    let outdated = BTreeSet::from_iter(broker.outdated_agents().into_iter().map(|it| &it.name));
    if !outdated.is_empty() {
        let text = format!(
            "Agents read their settings only when they start. These still use the old settings: {}.",
            list(&outdated, 8)
        );
        let label = if outdated.len() == 1 {
            "Restart it"
        } else {
            "Restart them"
        };
        let mut notice = Banner::new(Tone::Info, text, []);
        notice
            .buttons
            .extend(broker.restart_of_outdated().map(|it| (label, it)));
        notices.push(notice);
    }
    notices
}
