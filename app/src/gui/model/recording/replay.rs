//! Publishes a recording on a network.

use std::time::Duration;

use mads_core::source::{Replay, Replayed};
use mads_core::text::counted;

use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::ReplayOptions;
use crate::gui::model::sources::{OpenSource, Playback};
use crate::units;

pub fn start(
    playback: &Playback,
    from: f64,
    options: ReplayOptions,
    commands: Vec<String>,
    network: &OpenSource,
    broker: &BrokerModel,
    effects: &mut Effects,
) {
    let mut replay = Replay::new(playback.recording.location().clone());
    replay.speed = playback.speed;
    replay.commands = commands;
    replay.loops = options.loops;
    replay.restamps = options.restamps;
    replay.from = Some(from - playback.span.start()).filter(|it| *it > 0.0);
    let destination = broker.destination_on(network);
    let name = replay.recording.name();
    let manner = if options.loops { " in a loop" } else { "" };
    let title = format!("Publishing {name}{manner}");
    effects.spawn_shown(title, move |outbox, progress| {
        let announce = |wait: Duration| {
            let wait = units::duration(wait.as_secs_f64().round());
            outbox.notify(
                Tone::Info,
                format!("The recording has a gap: its next message is published in {wait}."),
            );
        };
        let run = || -> anyhow::Result<Replayed> {
            let (destination, options) = destination()?;
            Ok(replay.run(&destination, &options, progress, &announce)?)
        };
        match run() {
            Ok(Replayed { sent, warnings, .. }) => {
                outbox.done(
                    format!("Published {} of {name}.", counted(sent as usize, "message")),
                    &warnings,
                );
            }
            Err(error) => outbox.notify(
                Tone::Error,
                format!("Publishing {name} has stopped: {error:#}"),
            ),
        }
    });
}
