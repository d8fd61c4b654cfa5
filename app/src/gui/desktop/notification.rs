//! News for a user who is not looking at the window.

use std::sync::Once;

use eframe::egui::{Context, UserAttentionType, ViewportCommand};
use mads_core::Worker;

use crate::folders::NAME;

/// The bundle's identifier on macOS, and the AppUserModelID on Windows.
#[cfg(any(windows, target_os = "macos", test))]
const APP_ID: &str = "org.mads-studio.Studio";

/// It also marks the window in the taskbar, for a desktop that shows no notifications.
pub fn show(text: String, context: &Context) {
    context.send_viewport_cmd(ViewportCommand::RequestUserAttention(
        UserAttentionType::Critical,
    ));
    // Freedesktop's servers read markup in the body, and a name must stay text. They read none in
    // the summary.
    let show = move |_| {
        static INTRODUCTION: Once = Once::new();
        INTRODUCTION.call_once(|| {
            if let Err(error) = introduce_program() {
                log::warn!("Notifications may not come from {NAME}: {error:#}");
            }
        });
        let mut notification = notify_rust::Notification::new();
        notification
            .appname(NAME)
            .icon("mads-studio")
            .summary(&text);
        #[cfg(windows)]
        notification.app_id(APP_ID);
        if let Err(error) = notification.show() {
            log::warn!("Cannot show a notification: {error}");
        }
    };
    // Nothing can cancel the wait for a desktop that does not answer.
    if let Ok(worker) = Worker::spawn("notification", show) {
        worker.detach();
    }
}

/// Without this, the first notification asks the user to choose an application.
#[cfg(target_os = "macos")]
fn introduce_program() -> anyhow::Result<()> {
    Ok(notify_rust::set_application(APP_ID)?)
}

/// Windows shows the toasts of a registered program only. One from a zip has had no installer.
#[cfg(windows)]
fn introduce_program() -> anyhow::Result<()> {
    let key = windows_registry::CURRENT_USER
        .create(format!(r"Software\Classes\AppUserModelId\{APP_ID}"))?;
    key.set_string("DisplayName", NAME)?;
    if let Some(folders) = crate::folders::of_user() {
        let icon = folders.data_local_dir().join("mads-studio.png");
        std::fs::create_dir_all(folders.data_local_dir())?;
        std::fs::write(&icon, super::ICON_PNG)?;
        key.set_string("IconUri", icon.to_string_lossy())?;
    }
    Ok(())
}

/// Each of freedesktop's notifications names its program itself.
#[cfg(not(any(windows, target_os = "macos")))]
fn introduce_program() -> anyhow::Result<()> {
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_installers_know_the_program_by_the_same_id() {
        let bundle = include_str!("../../../../packaging/macos/Info.plist");
        assert!(bundle.contains(&format!("CFBundleIdentifier</key><string>{APP_ID}<")));
        let setup = include_str!("../../../../packaging/windows/setup.nsi");
        assert!(setup.contains(&format!(r#"AppUserModelId\{APP_ID}""#)));
    }
}
