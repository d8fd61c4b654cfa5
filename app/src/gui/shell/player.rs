//! The bar under the pages with which a recording is played, scrubbed and published.

use eframe::egui::{
    Button, ComboBox, Frame, Id, Key, Label, Margin, Modifiers, Panel, Popup, PopupCloseBehavior,
    Rect, RichText, Slider, Ui,
};
use mads_core::text::excerpt;

use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::intent::{
    Intent, PlaybackIntent, PlotsIntent, RecordingIntent, ReplayOptions, SourcesIntent,
};
use crate::gui::model::plots::PlotsInputs;
use crate::gui::model::sources::{OpenSource, Playback};
use crate::gui::pages::plots::overview_ui;
use crate::units;

const SPEEDS: [f64; 7] = [0.1, 0.5, 1.0, 2.0, 5.0, 10.0, 100.0];

pub fn player_ui(ui: &mut Ui, inputs: PlotsInputs<'_>, intents: &mut Vec<Intent>) {
    let sources = inputs.sources;
    let has_bar = |it: &&OpenSource| !it.is_live() && !inputs.model.is_overlaid_trial(&it.id);
    if !sources.iter().any(|it| has_bar(&it)) {
        return;
    }
    let frame = Frame::new()
        .fill(palette(ui.visuals()).frame)
        .inner_margin(Margin::symmetric(8, 6));
    Panel::bottom("playback")
        .frame(frame)
        .show_separator_line(false)
        .show(ui, |ui| {
            for source in sources.iter().filter(has_bar) {
                let Some(playback) = source.playback() else {
                    continue;
                };
                ui.push_id(&source.id, |ui| {
                    ui.horizontal(|ui| bar_ui(ui, inputs, source, playback, intents))
                });
            }
        });
}

fn bar_ui(
    ui: &mut Ui,
    inputs: PlotsInputs<'_>,
    source: &OpenSource,
    playback: &Playback,
    intents: &mut Vec<Intent>,
) {
    let sources = inputs.sources;
    let control = |intent| Intent::from(SourcesIntent::Playback(source.id.clone(), intent));
    let (icon, label) = if playback.is_playing {
        (icons::PAUSE, "Pause the recording")
    } else {
        (icons::PLAY, "Play the recording")
    };
    let button = ui
        .add(Button::new(icon).min_size([34.0, 0.0].into()))
        .accessible_name(label);
    if button.on_hover_text(format!("{label} (Space)")).clicked()
        || widgets::is_free_key_pressed(ui, Modifiers::NONE, Key::Space)
    {
        intents.push(control(PlaybackIntent::Play(!playback.is_playing)));
    }
    let speeds = ComboBox::from_id_salt("speed")
        .width(58.0)
        .height(300.0)
        .selected_text(format!("{}×", playback.speed));
    let speeds = speeds.show_ui(ui, |ui| {
        for speed in SPEEDS {
            if widgets::option(ui, speed == playback.speed, format!("{speed}×")) {
                intents.push(control(PlaybackIntent::Speed(speed)));
            }
        }
    });
    speeds.response.accessible_name("Speed");
    if sources.are_several() {
        let is_visited = inputs.model.visited() == Some(&source.id);
        let name = ui
            .selectable_label(is_visited, excerpt(&source.name(), 24))
            .accessible_name(format!("The plots of {}", source.name()));
        if name
            .on_hover_text("Shows the plots of this recording")
            .clicked()
        {
            let is_first = sources.first().is_some_and(|it| it.id == source.id);
            intents.push(
                PlotsIntent::Visit((!is_visited && !is_first).then(|| source.id.clone())).into(),
            );
        }
    }
    let from = *playback.span.start();
    let to = *playback.span.end();
    let time = RichText::new(units::local_time(playback.position, "%H:%M:%S%.3f")).monospace();
    let spoken = format!(
        "At {} of {}",
        format::interval(playback.position - from),
        format::interval(to - from)
    );
    widgets::spoken_as(ui.label(time), &spoken).on_hover_text(spoken);
    widgets::right_aligned(ui, |ui| {
        replay_ui(ui, inputs, source, playback, intents);
        ui.weak(format!("{} long", format::interval(to - from)));
        ui.spacing_mut().slider_width = ui.available_width().max(40.0);
        let track = ui.available_rect_before_wrap().shrink2([6.0, 0.0].into());
        overview_ui(ui, track, inputs.plotted(), source);
        if let Some(share) = sources.history.indexing(&source.id) {
            indexing_ui(ui, track, share);
        }
        let mut elapsed = playback.position - from;
        let slider = Slider::new(&mut elapsed, 0.0..=to - from)
            .show_value(false)
            .smart_aim(false);
        let slider =
            widgets::slider_with_no_rail(ui, slider).accessible_name("Position in the recording");
        // A slider misses a tap that begins and ends within one frame.
        let tap = ui.input(|input| {
            let is_tap = input.pointer.primary_pressed() && input.pointer.primary_released();
            if is_tap {
                input.pointer.latest_pos()
            } else {
                None
            }
        });
        if let Some(tap) = tap
            && slider.contains_pointer()
        {
            let share = (tap.x - slider.rect.left()) / slider.rect.width();
            intents.push(control(PlaybackIntent::Seek(
                from + f64::from(share) * (to - from),
            )));
        } else if slider.changed() {
            intents.push(control(PlaybackIntent::Seek(from + elapsed)));
        }
    });
}

/// It lies on the track, which so keeps its length when the text goes.
fn indexing_ui(ui: &mut Ui, track: Rect, share: f64) {
    let text = format!("Indexing the file: {:.0} % done", (100.0 * share).floor());
    let colours = palette(ui.visuals());
    let text = RichText::new(text)
        .small()
        .background_color(colours.control);
    ui.place(track, Label::new(text).truncate());
}

fn replay_ui(
    ui: &mut Ui,
    inputs: PlotsInputs<'_>,
    source: &OpenSource,
    playback: &Playback,
    intents: &mut Vec<Intent>,
) {
    let networks: Vec<&OpenSource> = inputs
        .sources
        .iter()
        .filter(|source| source.takes_messages())
        .collect();
    let button = widgets::button_if(ui, !networks.is_empty(), icons::PAPER_PLANE_TILT, "Replay")
        .on_hover_text("Publish the recording on a network, at this speed")
        .on_disabled_hover_text("Connect to a network, and publish the recording on it");
    let menu = Popup::menu(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    menu.show(|ui| {
        let options = replay_options_ui(ui, button.id.with("options"));
        let is_midway =
            playback.span.start() < &playback.position && &playback.position < playback.span.end();
        let starts = [
            ("the start", f64::NEG_INFINITY),
            ("here", playback.position),
        ];
        for network in networks {
            for (place, from) in starts.into_iter().take(1 + usize::from(is_midway)) {
                if ui
                    .button(format!("To {}, from {place}", network.name()))
                    .clicked()
                {
                    let recording = source.id.clone();
                    let to = network.id.clone();
                    intents.push(
                        RecordingIntent::Replay {
                            recording,
                            to,
                            from,
                            options,
                            commands: inputs.model.controls().map(|it| it.topic.clone()).collect(),
                        }
                        .into(),
                    );
                    ui.close();
                }
            }
        }
    });
}

fn replay_options_ui(ui: &mut Ui, id: Id) -> ReplayOptions {
    let mut options: ReplayOptions = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    ui.scope(|ui| {
        // A menu's own style would leave the boxes with no outline.
        ui.reset_style();
        ui.checkbox(&mut options.loops, "Loop")
            .on_hover_text("Begins again at the end, until you cancel it");
        ui.checkbox(&mut options.restamps, "Fresh stamps")
            .on_hover_text("Moves each message's timestamp and timecode to now");
    });
    ui.separator();
    ui.data_mut(|data| data.insert_temp(id, options));
    options
}
