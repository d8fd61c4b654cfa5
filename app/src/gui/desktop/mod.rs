//! The window as a program on somebody's desktop: how it starts and ends.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::time::Duration;

use eframe::egui;

use super::{Args, ICON_PNG, NAME, Studio};
use crate::cli;
use crate::threads::Threads;

pub fn main() -> ExitCode {
    cli::run(|args: Args| {
        let signalled = cli::stop_flag()?;
        let folder = directories::ProjectDirs::from("", "", NAME).filter(|_| !args.demo);
        let folder: Option<PathBuf> = folder.map(|dirs| dirs.config_dir().to_owned());
        let mut threads = Threads::default();
        let create = |context: &eframe::CreationContext<'_>| {
            let studio = Studio::new(&context.egui_ctx, args, folder)?;
            let quit = studio.quitter();
            threads.spawn("signals", move |has_ended| {
                while !has_ended.load(Ordering::Relaxed) {
                    if signalled.load(Ordering::Relaxed) {
                        return quit();
                    }
                    std::thread::sleep(Duration::from_millis(100));
                }
            })?;
            Ok(Box::new(studio) as Box<dyn eframe::App>)
        };
        eframe::run_native(NAME, window_options()?, Box::new(create)).map_err(|error| {
            let text: String = error.to_string();
            let cause: &str = text
                .rsplit(": ")
                .next()
                .unwrap_or_default()
                .trim_end_matches('.');
            anyhow::anyhow!(
                "cannot open a window ({cause}). mads-broker is the same broker without one."
            )
        })
    })
}

fn window_options() -> anyhow::Result<eframe::NativeOptions> {
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("mads-studio")
        .with_icon(eframe::icon_data::from_png_bytes(ICON_PNG)?)
        .with_inner_size([1360.0, 840.0])
        .with_clamp_size_to_monitor_size(true)
        .with_min_inner_size([860.0, 520.0]);
    Ok(eframe::NativeOptions {
        viewport,
        centered: true,
        ..eframe::NativeOptions::default()
    })
}
