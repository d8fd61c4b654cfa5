//! Where the broker posts problems: a row among the alarms, and its form.

use eframe::egui::{RichText, Ui};
use mads_core::alarm::{NotifierStatus, WebhookTest};
use mads_core::signal::Webhook;

use crate::gui::kit::theme::palette;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{AlarmsIntent, Dialog, Intent, ShellIntent};

pub(super) fn webhook_row_ui(ui: &mut Ui, status: &NotifierStatus, intents: &mut Vec<Intent>) {
    let colours = palette(ui.visuals());
    let (text, colour) = match (&status.test, &status.failure) {
        _ if !status.is_set => ("The broker has no webhook.".to_owned(), colours.weak),
        (Some(WebhookTest::Sending), _) => ("Sending the test…".to_owned(), colours.weak),
        (_, Some(cause)) => (format!("Posts fail: {cause}."), colours.warning),
        (Some(WebhookTest::Failed(cause)), _) => {
            (format!("The test failed: {cause}."), colours.warning)
        }
        (Some(WebhookTest::Taken), _) => ("The server took the test.".to_owned(), colours.good),
        (None, None) => ("Problems go to the webhook.".to_owned(), colours.weak),
    };
    let buttons = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        let edit = if status.is_set {
            widgets::icon_button(ui, icons::PENCIL_SIMPLE, "Change the webhook")
        } else {
            widgets::button(ui, "", "Set a webhook…")
        };
        if edit.clicked() {
            intents.push(ShellIntent::Open(Dialog::Webhook).into());
        }
        let is_free = status.test != Some(WebhookTest::Sending);
        if status.is_set && widgets::button_if(ui, is_free, "", "Send a test").clicked() {
            intents.push(AlarmsIntent::TestWebhook.into());
        }
    };
    ui.add_space(4.0);
    widgets::sides(ui, buttons, |ui| {
        ui.spacing_mut().item_spacing.x = 6.0;
        ui.label(
            RichText::new(icons::PAPER_PLANE_TILT)
                .size(15.0)
                .color(colour),
        );
        widgets::cell(ui, RichText::new(text).color(colour));
    });
}

/// `address` is what is being typed.
pub fn webhook_form_ui(ui: &mut Ui, address: &mut String, is_set: bool, intents: &mut Vec<Intent>) {
    ui.heading("Post problems to a webhook");
    ui.label(
        "The broker posts each raised or blind alarm, and each new error, to this address. It does \
         so also while no window is open.",
    );
    let hint = "such as https://ntfy.example/lab";
    let field = widgets::text_field(ui, address, "Address of the webhook", hint, f32::INFINITY);
    let was_entered = widgets::entered(&field);
    if ui.memory(|memory| memory.focused().is_none()) {
        field.request_focus();
    }
    widgets::hint(
        ui,
        "The address is a secret. The broker keeps it, and never shows it again.",
    );
    let webhook = address.parse::<Webhook>();
    let cause = match webhook {
        Err(cause) if !address.trim().is_empty() => cause,
        _ => "",
    };
    widgets::error_text(ui, cause);
    widgets::dialog_buttons(ui, |ui| {
        let is_chosen = widgets::primary_button(ui, webhook.is_ok(), "", "Post there").clicked();
        if let Ok(webhook) = webhook
            && (is_chosen || was_entered)
        {
            intents.push(AlarmsIntent::SetWebhook(Some(webhook)).into());
        }
        if is_set && ui.button("Stop posting").clicked() {
            intents.push(AlarmsIntent::SetWebhook(None).into());
        }
    });
}
