//! The window as a program: how it starts and ends.

mod app;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::anyhow;
use app::DesktopApp;
use eframe::egui;
use mads_core::Cancel;

use crate::cli;
use crate::folders::NAME;
use crate::gui::desktop::logfile::{self, LogFile};
#[cfg(target_os = "macos")]
use crate::gui::desktop::macos;
use crate::gui::desktop::renderer::Renderer;
#[cfg(windows)]
use crate::gui::desktop::windows;
use crate::gui::desktop::{ICON_PNG, alert, panics, size};
use crate::gui::model::args::Args;
use crate::gui::model::preferences::{PreferencesFile, WindowMemory};

pub fn main() -> ExitCode {
    crate::allocator::tune();
    #[cfg(windows)]
    windows::attach_to_terminal();
    cli::run(|args: Args| {
        let folders = if args.demo {
            None
        } else {
            crate::folders::of_user()
        };
        let log = folders.as_ref().and_then(|folders| {
            LogFile::install(&logfile::folder(folders))
                .inspect_err(|error| cli::complain(&format!("mads-studio: no log: {error:#}")))
                .ok()
        });
        let log_path = log.as_ref().map(|log| log.path().to_owned());
        panics::report_from_now(log_path.clone());

        let preferences = folders.map(|folders| folders.config_dir().to_owned());
        if let Some(path) = PreferencesFile::in_folder(preferences.clone()).broker_log() {
            // One that is there already may be open to all, and no hand-over may come to mend that.
            let _ = mads_core::file::make_private(&path);
        }
        let signalled = Cancel::default();
        cli::signals::stop_on_signals(&signalled)?;
        show_window(args, preferences, &signalled).inspect_err(|error| {
            if !error.is::<cli::Exit>() {
                // Nothing is left to close cleanly, so a signal need not wait for the dialog.
                cli::signals::end_at_the_next_signal();
                log::error!("{error:#}");
                alert::show(&format!("{error:#}"), log_path.as_deref());
            }
        })
    })
}

/// Returns when the window has closed.
fn show_window(args: Args, preferences: Option<PathBuf>, signalled: &Cancel) -> anyhow::Result<()> {
    let renderer = Renderer::chosen()?;
    log::info!(
        "{NAME} {} starts, with the {renderer} renderer",
        env!("CARGO_PKG_VERSION")
    );
    let memory = PreferencesFile::in_folder(preferences.clone()).window();
    let options = window_options(renderer, memory)?;
    let placing = size::Placing::new(memory.is_some_and(|it| it.is_maximised));
    #[cfg(target_os = "macos")]
    let requests = macos::Requests::listen();

    let mut has_opened: bool = false;
    let create = |context: &eframe::CreationContext<'_>| {
        has_opened = true;
        #[cfg(target_os = "macos")]
        let args = Args {
            opened: macos::take_opened_file(),
            ..args
        };
        let app = DesktopApp::new(&context.egui_ctx, args, preferences, placing, signalled)?;
        #[cfg(target_os = "macos")]
        requests.deliver_to(&context.egui_ctx);
        Ok(Box::new(app) as Box<dyn eframe::App>)
    };
    let error = match panics::catch(|| eframe::run_native(NAME, options, Box::new(create))) {
        Ok(Ok(())) => return Ok(()),
        Ok(Err(error @ eframe::Error::WinitEventLoop(_))) if !has_opened => {
            // With no display, another renderer would do no better.
            return Err(no_window(&cause(&error)));
        }
        Ok(Err(error)) => anyhow!(cause(&error)),
        Err(panic) => anyhow!(panic),
    };
    if has_opened {
        return Err(error.context("the window had to close"));
    }
    match renderer.fallback() {
        Some(fallback) => {
            log::warn!("the {renderer} renderer failed: {error}");
            fallback.start_again()
        }
        None => Err(no_window(&error.to_string())),
    }
}

fn no_window(cause: &str) -> anyhow::Error {
    anyhow!("cannot open a window ({cause}). mads-broker is the same broker without one.")
}

/// The last part of eframe's message. The parts before it are only locations in source code.
fn cause(error: &eframe::Error) -> String {
    let text = error.to_string();
    let last = text.rsplit(": ").next().unwrap_or_default();
    last.trim_end_matches('.').to_owned()
}

fn window_options(
    renderer: Renderer,
    memory: Option<WindowMemory>,
) -> anyhow::Result<eframe::NativeOptions> {
    let viewport = egui::ViewportBuilder::default()
        .with_maximized(memory.is_some_and(|it| it.is_maximised))
        .with_app_id("mads-studio")
        .with_icon(eframe::icon_data::from_png_bytes(ICON_PNG)?);
    Ok(eframe::NativeOptions {
        viewport: size::sized(viewport, memory.map(|it| it.size)),
        centered: true,
        // There are no gradients, and dithering is slow without a graphics card.
        dithering: false,
        renderer: renderer.of_eframe(),
        ..eframe::NativeOptions::default()
    })
}
