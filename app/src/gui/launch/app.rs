//! `Studio`, with what it needs from the system while it runs.

use std::io;
use std::path::PathBuf;

use eframe::egui;
use mads_core::{Cancel, OnCancel};

use crate::awake::Wakefulness;
use crate::gui::app::Studio;
#[cfg(target_os = "macos")]
use crate::gui::desktop::macos;
use crate::gui::desktop::notification;
use crate::gui::desktop::size::Placing;
use crate::gui::model::args::Args;

pub struct DesktopApp {
    studio: Studio,
    wakefulness: Wakefulness,
    #[cfg(target_os = "macos")]
    no_nap: Option<macos::NoNap>,
    placing: Placing,
    _on_signal: OnCancel,
}

impl DesktopApp {
    /// The window closes once `signalled` is cancelled.
    pub fn new(
        context: &egui::Context,
        args: Args,
        preferences: Option<PathBuf>,
        placing: Placing,
        signalled: &Cancel,
    ) -> io::Result<Self> {
        let wakefulness = Wakefulness::start(|warning| log::warn!("{warning}"))?;
        let studio = Studio::new(context, args, preferences, crate::folders::indexes())?;
        let _on_signal = signalled.on_cancel(studio.quitter());
        Ok(Self {
            studio,
            wakefulness,
            #[cfg(target_os = "macos")]
            no_nap: None,
            placing,
            _on_signal,
        })
    }
}

impl eframe::App for DesktopApp {
    fn logic(&mut self, context: &egui::Context, frame: &mut eframe::Frame) {
        self.placing.proceed(context);
        self.studio.logic(context, frame);
        for text in self.studio.take_alerts() {
            notification::show(text, context);
        }
        let need = self.studio.need_to_stay_awake();
        self.wakefulness.set_need(need);
        #[cfg(target_os = "macos")]
        if need.is_some() || self.studio.runs_a_broker() {
            self.no_nap.get_or_insert_with(macos::NoNap::begin);
        } else {
            self.no_nap = None;
        }
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        self.studio.ui(ui, frame);
    }

    fn raw_input_hook(&mut self, context: &egui::Context, input: &mut egui::RawInput) {
        #[cfg(target_os = "macos")]
        macos::drop_opened_files(input);
        self.studio.raw_input_hook(context, input);
    }
}
