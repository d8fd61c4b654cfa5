//! `Studio`, with what it needs from the system while it runs.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use eframe::egui;

use super::awake::Wakefulness;
use crate::gui::{Args, Studio};
use crate::threads::Threads;

pub struct DesktopApp {
    studio: Studio,
    /// None for the demo, whose agents are no reason to stay awake.
    wakefulness: Option<Wakefulness>,
    #[cfg(target_os = "macos")]
    no_nap: Option<super::macos::NoNap>,
    _signals: Threads,
}

impl DesktopApp {
    /// The window closes once `signalled` is raised.
    pub fn new(
        context: &egui::Context,
        args: Args,
        preferences: Option<PathBuf>,
        signalled: Arc<AtomicBool>,
    ) -> io::Result<Self> {
        let wakefulness = (!args.demo).then(Wakefulness::start).transpose()?;
        let studio = Studio::new(context, args, preferences)?;
        let quit = studio.quitter();
        let mut signals = Threads::default();
        signals.spawn("signals", move |has_ended| {
            while !has_ended.load(Ordering::Relaxed) {
                if signalled.load(Ordering::Relaxed) {
                    return quit();
                }
                std::thread::sleep(Duration::from_millis(100));
            }
        })?;
        Ok(Self {
            studio,
            wakefulness,
            #[cfg(target_os = "macos")]
            no_nap: None,
            _signals: signals,
        })
    }
}

impl eframe::App for DesktopApp {
    fn logic(&mut self, context: &egui::Context, frame: &mut eframe::Frame) {
        self.studio.logic(context, frame);
        let agents: Option<usize> = self.studio.agents_served();
        if let Some(wakefulness) = &mut self.wakefulness {
            wakefulness.set_needed(agents.is_some_and(|count| count > 0));
        }
        #[cfg(target_os = "macos")]
        if agents.is_some() != self.no_nap.is_some() {
            self.no_nap = agents.map(|_| super::macos::NoNap::begin());
        }
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        self.studio.ui(ui, frame);
    }

    fn raw_input_hook(&mut self, context: &egui::Context, input: &mut egui::RawInput) {
        #[cfg(target_os = "macos")]
        super::macos::drop_opened_files(input);
        self.studio.raw_input_hook(context, input);
    }
}
