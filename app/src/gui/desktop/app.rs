//! `Studio`, with what it needs from the system while it runs.

use std::io;
use std::path::PathBuf;

use eframe::egui;
use mads_core::{Cancel, OnCancel};

use super::awake::Wakefulness;
use crate::gui::{Args, Studio};

pub struct DesktopApp {
    studio: Studio,
    /// None for the demo, whose agents are no reason to stay awake.
    wakefulness: Option<Wakefulness>,
    #[cfg(target_os = "macos")]
    no_nap: Option<super::macos::NoNap>,
    is_fitted: bool,
    _on_signal: OnCancel,
}

impl DesktopApp {
    /// The window closes once `signalled` is cancelled.
    pub fn new(
        context: &egui::Context,
        args: Args,
        preferences: Option<PathBuf>,
        signalled: &Cancel,
    ) -> io::Result<Self> {
        let wakefulness = (!args.demo).then(Wakefulness::start).transpose()?;
        let studio = Studio::new(context, args, preferences, crate::folders::indexes())?;
        let _on_signal = signalled.on_cancel(studio.quitter());
        Ok(Self {
            studio,
            wakefulness,
            #[cfg(target_os = "macos")]
            no_nap: None,
            is_fitted: false,
            _on_signal,
        })
    }
}

impl eframe::App for DesktopApp {
    fn logic(&mut self, context: &egui::Context, frame: &mut eframe::Frame) {
        self.is_fitted = self.is_fitted || super::size::fit_to_screen(context);
        self.studio.logic(context, frame);
        for text in self.studio.take_alerts() {
            super::notification::show(text, context);
        }
        let agents = self.studio.agents_served();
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
