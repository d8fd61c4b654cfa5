//! News for a user who is not looking at the window.

use eframe::egui::{Context, UserAttentionType, ViewportCommand};
use mads_core::Worker;

use crate::gui::NAME;

/// It also marks the window in the taskbar, for a desktop that shows no notifications.
pub fn show(text: String, context: &Context) {
    context.send_viewport_cmd(ViewportCommand::RequestUserAttention(
        UserAttentionType::Critical,
    ));
    // Freedesktop's servers read markup in the body, and a name must stay text. They read none in
    // the summary.
    let show = move |_| {
        if let Err(error) = notify_rust::Notification::new()
            .appname(NAME)
            .icon("mads-studio")
            .summary(&text)
            .show()
        {
            log::warn!("Cannot show a notification: {error}");
        }
    };
    // Nothing can cancel the wait for a desktop that does not answer.
    if let Ok(worker) = Worker::spawn("notification", show) {
        worker.detach();
    }
}
