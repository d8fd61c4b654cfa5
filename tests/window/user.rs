//! Somebody at the window, who waits for what they expect to see.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Parser as _;
use eframe::egui::{
    Event, Key, Modifiers, OutputCommand, PointerButton, Pos2, Rect, ViewportCommand, ViewportId,
};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT as _, Queryable as _};
use mads_core::broker::{Broker, Options};
use mads_core::index::IndexFolder;
use mads_studio::gui::{Args, Studio};

use crate::support::{Site, TIMEOUT};

pub struct User {
    pub window: Harness<'static, Studio>,
    pub clipboard: String,
    has_closed: bool,
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl eframe::egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

impl User {
    pub fn start(args: &[&str], preferences: Option<&Path>) -> Self {
        let args = Args::parse_from(
            [
                &["mads-studio", "--no-discovery", "--no-file-dialogs"],
                args,
            ]
            .concat(),
        );
        let create = |context: &mut eframe::CreationContext<'_>| {
            Studio::new(
                &context.egui_ctx,
                args,
                preferences.map(Path::to_owned),
                preferences
                    .map(|it| IndexFolder::at(it.join("index")))
                    .unwrap_or_default(),
            )
            .unwrap()
        };
        let window = Harness::builder()
            .with_size([1360.0, 900.0])
            .with_step_dt(0.05)
            .build_eframe(create);
        Self {
            window,
            clipboard: String::new(),
            has_closed: false,
        }
    }

    pub fn signs_in(&mut self) -> &mut Self {
        self.enters("Edit password", crate::support::agents::PASSWORD)
            .sees("Running")
    }

    /// A window whose broker is running from the site's file.
    pub fn hosting(site: &Site) -> Self {
        let mut user = Self::start(&[site.path().to_str().unwrap()], Some(site.folder.path()));
        user.sees("Running");
        user
    }

    #[track_caller]
    pub fn waits(&mut self, what: &str, mut is_done: impl FnMut(&Self) -> bool) -> &mut Self {
        let start = Instant::now();
        loop {
            self.step();
            if is_done(self) {
                return self;
            }
            assert!(
                start.elapsed() < TIMEOUT,
                "timed out waiting for {what}, with {:?}",
                self.texts()
            );
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    fn texts(&self) -> Vec<String> {
        let nodes = self.window.query_all_by(|_| true);
        nodes
            .filter_map(|it| it.accesskit_node().label().or(it.value()))
            .collect()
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
        let pos = place.unwrap().center();
        let press = |pressed| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        self.does([Event::PointerMoved(pos), press(true), press(false)])
    }

    /// Clicks the way to a page, or to a part of one.
    #[track_caller]
    pub fn goes_to(&mut self, place: &str) -> &mut Self {
        match place {
            "Plots" | "Topics" | "Signals" => self.clicks("Plots page"),
            "Publish" => self.clicks("Plots page").clicks("Publish…"),
            "Sources" => self.clicks("Plots page").clicks_first("Source "),
            "Settings" => self.clicks("mads.ini page"),
            "Routing" if self.can_see("Routing page") => self.clicks("Routing page"),
            "Routing" => self.clicks("mads.ini page").clicks("Graph"),
            "Tester" => self.clicks("Tester page"),
            "Agents" | "Events" => {
                let names = ["Agents page", "Runs page", "Queues page"];
                let named = |user: &Self| names.into_iter().find(|it| user.can_see(it));
                let name = named(self.waits(place, |user| named(user).is_some())).unwrap();
                self.clicks(name)
            }
            "Broker" | "Security" => self.clicks("Broker page"),
            "Problems" | "Alarms" if self.can_see("Close the drawer") => self,
            "Problems" | "Alarms" => {
                // The count in its name may change at any moment.
                let count = " in the network";
                self.sees(count).window.get_by_label_contains(count).click();
                self.sees("Close the drawer")
            }
            _ => panic!("there is no {place}"),
        }
    }

    /// For a control of whose name only a part is known.
    #[track_caller]
    pub fn clicks_first(&mut self, part: &str) -> &mut Self {
        self.sees(part);
        let control = self
            .window
            .query_all_by_label_contains(part)
            .next()
            .unwrap();
        let label = control
            .accesskit_node()
            .label()
            .or(control.value())
            .unwrap();
        self.clicks(&label)
    }

    /// Replaces the text of a field.
    #[track_caller]
    pub fn types(&mut self, label: &str, text: &str) -> &mut Self {
        self.clicks(label);
        self.window.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.window.event(Event::Paste(text.to_owned()));
        self.step();
        self
    }

    #[track_caller]
    pub fn saves(&mut self) -> &mut Self {
        self.clicks("Save").clicks("Save and serve")
    }

    #[track_caller]
    pub fn drags(&mut self, from: &str, to: &str) -> &mut Self {
        let [from, to] = [from, to].map(|text| self.place_of(text).center());
        self.drags_with(PointerButton::Primary, from, to)
    }

    pub fn drags_with(&mut self, button: PointerButton, from: Pos2, to: Pos2) -> &mut Self {
        let press = |pos, pressed| Event::PointerButton {
            pos,
            button,
            pressed,
            modifiers: Modifiers::NONE,
        };
        let moved = Event::PointerMoved;
        let halfway = from.lerp(to, 0.5);
        self.does([
            moved(from),
            press(from, true),
            moved(halfway),
            moved(to),
            press(to, false),
            Event::PointerGone,
        ])
    }

    /// It rests first, so that an earlier click does not make it a triple one.
    pub fn double_clicks(&mut self, text: &str) -> &mut Self {
        let pos = self.place_of(text).center();
        (0..20).for_each(|_| self.step());
        let press = |pressed| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        self.does([
            Event::PointerMoved(pos),
            press(true),
            press(false),
            press(true),
            press(false),
            Event::PointerGone,
        ])
    }

    #[track_caller]
    pub fn hovers(&mut self, text: &str) -> &mut Self {
        let pos = self.place_of(text).center();
        self.does([Event::PointerMoved(pos)])
    }

    pub fn right_clicks(&mut self, text: &str) -> &mut Self {
        self.sees(text)
            .window
            .query_all_by_label_contains(text)
            .last()
            .unwrap()
            .click_secondary();
        self.step();
        self
    }

    pub fn right_clicks_at(&mut self, pos: Pos2) -> &mut Self {
        let press = |pressed| Event::PointerButton {
            pos,
            button: PointerButton::Secondary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        self.does([Event::PointerMoved(pos), press(true), press(false)])
    }

    /// One event in each frame.
    pub fn does(&mut self, events: impl IntoIterator<Item = Event>) -> &mut Self {
        for event in events {
            self.window.input_mut().events.push(event);
            self.step();
        }
        self
    }

    #[track_caller]
    pub fn place_of(&mut self, text: &str) -> Rect {
        self.sees(text).step();
        self.window
            .query_all_by_label_contains(text)
            .last()
            .unwrap()
            .rect()
    }

    /// Types in a field, and presses Enter.
    #[track_caller]
    pub fn enters(&mut self, label: &str, text: &str) -> &mut Self {
        self.types(label, text).presses(Key::Enter)
    }

    /// Answers the question for a path.
    #[track_caller]
    pub fn chooses(&mut self, path: &Path) -> &mut Self {
        self.enters("Path", path.to_str().unwrap())
    }

    /// Drops a file on the window.
    pub fn drops(&mut self, path: &Path) -> &mut Self {
        self.window
            .input_mut()
            .dropped_files
            .push(Arc::new(Dropped(path.into())));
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
        let output = self.window.output();
        for command in output
            .viewport_output
            .values()
            .flat_map(|output| &output.commands)
        {
            self.has_closed |= matches!(command, ViewportCommand::Close);
        }
        for command in &output.platform_output.commands {
            if let OutputCommand::CopyText(text) = command {
                self.clipboard.clone_from(text);
            }
        }
    }
}

/// A window that hosts a broker and has been sent these payloads on the topic `t`.
pub fn watching(payloads: impl IntoIterator<Item = impl AsRef<str>>) -> (Site, User, zmq::Socket) {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    let publisher = site.publisher("");
    let mut count = 0;
    for json in payloads {
        publisher.send_multipart(["t", json.as_ref()], 0).unwrap();
        count += 1;
    }
    user.goes_to("Plots")
        .clicks("Topic t")
        .sees(&format!("No. {count} "));
    (site, user, publisher)
}

pub fn wheel(points: f32, modifiers: Modifiers) -> Event {
    use eframe::egui::{MouseWheelSource, MouseWheelUnit, TouchPhase};
    Event::MouseWheel {
        unit: MouseWheelUnit::Point,
        delta: [0.0, points].into(),
        phase: TouchPhase::Move,
        source: MouseWheelSource::Wheel,
        modifiers,
    }
}

pub fn other_broker(site: &Site) -> Broker {
    let mut options = Options::new(site.path());
    options.discovery = false;
    let broker = Broker::start(options).unwrap();
    broker.wait_until_started().unwrap();
    broker
}

/// Runs a flow with the window's own broker, and then with one that it administers over tcp.
pub fn with_each_broker(rest: &str, flow: impl Fn(&mut Site, &mut User)) {
    let mut site = Site::new(rest);
    let mut user = User::hosting(&site);
    flow(&mut site, &mut user);
    drop(user);

    let mut site = Site::new(rest);
    site.open_to_editors();
    let _broker = other_broker(&site);
    let mut user = User::start(&["--attach", &site.uri()], Some(site.folder.path()));
    flow(&mut site, user.signs_in());
}
