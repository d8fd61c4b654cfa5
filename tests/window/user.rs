//! Somebody at the window, who waits for what they expect to see.

use std::path::Path;

use clap::Parser as _;
use eframe::egui::{Key, Modifiers, ViewportCommand, ViewportId};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT as _, Queryable as _};
use mads_studio::gui::{Args, Studio};

use crate::support::{Site, until};

pub struct User {
    pub window: Harness<'static, Studio>,
    has_closed: bool,
}

impl User {
    pub fn start(args: &[&str], preferences: Option<&Path>) -> Self {
        let args = Args::parse_from([&["mads-studio", "--no-discovery"], args].concat());
        let create = |context: &mut eframe::CreationContext<'_>| {
            Studio::new(&context.egui_ctx, args, preferences.map(Path::to_owned)).unwrap()
        };
        let window = Harness::builder()
            .with_size([1360.0, 900.0])
            .with_step_dt(0.05)
            .build_eframe(create);
        Self {
            window,
            has_closed: false,
        }
    }

    /// A window whose broker is running from the site's file.
    pub fn hosting(site: &Site) -> Self {
        let mut user = Self::start(&[site.path().to_str().unwrap()], Some(site.folder.path()));
        user.sees("Running");
        user
    }

    #[track_caller]
    pub fn waits(&mut self, what: &str, mut is_done: impl FnMut(&Self) -> bool) -> &mut Self {
        until(what, || {
            self.step();
            is_done(self)
        });
        self
    }

    pub fn can_see(&self, text: &str) -> bool {
        self.window
            .query_all_by_label_contains(text)
            .next()
            .is_some()
    }

    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.waits(text, |user| user.can_see(text))
    }

    #[track_caller]
    pub fn sees_no(&mut self, text: &str) -> &mut Self {
        self.waits(&format!("no {text}"), |user| !user.can_see(text))
    }

    /// Clicks with the pointer, once the control is enabled and has stopped moving.
    #[track_caller]
    pub fn clicks(&mut self, label: &str) -> &mut Self {
        let mut place = None;
        self.waits(label, |user| {
            let control = user
                .window
                .query_all_by_label(label)
                .last()
                .filter(|node| !node.accesskit_node().is_disabled());
            let earlier = std::mem::replace(&mut place, control.map(|node| node.rect()));
            place.is_some() && place == earlier
        });
        self.window
            .query_all_by_label(label)
            .last()
            .unwrap()
            .click();
        self.step();
        self
    }

    /// Replaces the text of a field.
    #[track_caller]
    pub fn types(&mut self, label: &str, text: &str) -> &mut Self {
        self.clicks(label);
        self.window.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.window
            .event(eframe::egui::Event::Paste(text.to_owned()));
        self.step();
        self
    }

    #[track_caller]
    pub fn saves(&mut self) -> &mut Self {
        self.clicks("Save").clicks("Save and serve")
    }

    #[track_caller]
    pub fn drags(&mut self, from: &str, to: &str) -> &mut Self {
        self.sees(from).sees(to);
        let [from, to] = [from, to].map(|text| {
            self.window
                .query_all_by_label_contains(text)
                .last()
                .unwrap()
                .rect()
                .center()
        });
        self.window.hover_at(from);
        self.window.drag_at(from);
        self.window.hover_at(from.lerp(to, 0.5));
        self.window.hover_at(to);
        self.window.drop_at(to);
        self.step();
        self
    }

    pub fn presses(&mut self, key: Key) -> &mut Self {
        self.presses_with(Modifiers::NONE, key)
    }

    pub fn presses_with(&mut self, modifiers: Modifiers, key: Key) -> &mut Self {
        self.window.key_press_modifiers(modifiers, key);
        self.step();
        self
    }

    pub fn text_of(&self, label: &str) -> String {
        self.window
            .query_all_by_label(label)
            .last()
            .unwrap()
            .value()
            .unwrap()
    }

    /// Clicks the window's close button.
    pub fn closes(&mut self) -> &mut Self {
        let viewport = self
            .window
            .input_mut()
            .viewports
            .entry(ViewportId::ROOT)
            .or_default();
        viewport.events.push(eframe::egui::ViewportEvent::Close);
        self.step();
        self
    }

    pub fn has_closed(&self) -> bool {
        self.has_closed
    }

    fn step(&mut self) {
        self.window.step();
        let mut commands = self
            .window
            .output()
            .viewport_output
            .values()
            .flat_map(|output| &output.commands);
        self.has_closed |= commands.any(|command| *command == ViewportCommand::Close);
    }
}
