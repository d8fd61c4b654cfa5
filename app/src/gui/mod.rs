//! `mads-studio`: the window.
//!
//! Each frame, `views` draw from the `State` and return `Action`s, which `State::apply` carries out.

mod action;
mod dock;
mod format;
mod graph;
mod icons;
mod preferences;
mod state;
mod studio;
mod theme;
mod vault;
mod views;
mod widgets;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::time::Duration;

use eframe::egui;
use mads_core::source::Address;

use crate::cli::{self, BrokerFlags, KeyFlags};
use crate::threads::Threads;
use preferences::PreferencesFile;
pub use studio::Studio;

const NAME: &str = "MADS Studio";
const ICON_PNG: &[u8] = include_bytes!("../../../icons/mads-studio-256.png");

/// The MADS broker with a window: edit the settings, plot topics, test subscriptions.
#[derive(Clone, Debug, clap::Parser)]
#[command(name = "mads-studio")]
pub struct Args {
    /// The settings file to serve
    #[arg(conflicts_with = "settings")]
    file: Option<PathBuf>,

    #[command(flatten)]
    broker: BrokerFlags,

    /// Run a broker on loopback with simulated agents; with a file, on that file's ports
    #[arg(long, conflicts_with = "crypto")]
    demo: bool,

    /// Inspect another broker instead of running one: tcp://host:port, host or room:NAME
    #[arg(long, value_name = "SOURCE", conflicts_with_all = ["file", "settings", "demo"])]
    attach: Option<Address>,

    #[command(flatten)]
    keys: KeyFlags,
}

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
