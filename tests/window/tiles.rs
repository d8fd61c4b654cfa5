//! How the plots share the page, and what is painted on them.

use std::path::Path;

use eframe::egui::epaint::ColorMode;
use eframe::egui::{Color32, Event, Key, Modifiers, Rect, Shape};
use egui_kittest::kittest::Queryable as _;
use serde_json::json;

use crate::measuring::{START, rig, with_recording, with_rig};
use crate::plots::ramp;
use crate::support::simulation::{Said, epoch, power, said};
use crate::support::{publish, write_bag};
use crate::user::{User, watching};

/// The texts that are painted in that area, as far as they are not clipped.
fn texts_in(user: &User, area: Rect) -> Vec<String> {
    let shapes = user.window.output().shapes.iter();
    let texts = shapes.filter_map(|clipped| match &clipped.shape {
        Shape::Text(text) => {
            let is_inside = area
                .intersect(clipped.clip_rect)
                .expand(1.0)
                .contains_rect(text.visual_bounding_rect());
            is_inside.then(|| text.galley.text().to_owned())
        }
        _ => None,
    });
    texts.collect()
}

fn time_labels(user: &mut User, plot: &str) -> Vec<String> {
    let frame = user.place_of(plot);
    let under = Rect::from_x_y_ranges(
        frame.x_range().expand(40.0),
        frame.bottom()..=frame.bottom() + 17.0,
    );
    texts_in(user, under)
}

/// A piece of a line.
struct Ink {
    colour: Color32,
    bounds: Rect,
    is_dash: bool,
}

fn ink_in(user: &User, frame: Rect) -> Vec<Ink> {
    let shapes = user.window.output().shapes.iter();
    let own = shapes.filter(|it| frame.contains_rect(it.clip_rect));
    let pieces = own.filter_map(|it| {
        let colour = match &it.shape {
            Shape::Mesh(mesh) => mesh
                .vertices
                .iter()
                .map(|it| it.color)
                .find(|it| it.a() > 0)?,
            Shape::Path(path) if let ColorMode::Solid(colour) = path.stroke.color => colour,
            Shape::LineSegment { stroke, .. } => stroke.color,
            _ => return None,
        };
        Some(Ink {
            colour,
            bounds: it.shape.visual_bounding_rect(),
            is_dash: matches!(it.shape, Shape::LineSegment { .. }),
        })
    });
    pieces.collect()
}

fn commands<'a>(user: &'a mut User, words: &str) -> &'a mut User {
    user.presses_with(Modifiers::COMMAND, Key::K)
        .writes(words)
        .presses(Key::Enter)
}

#[test]
fn only_the_lowest_plot_of_a_stack_has_the_times_and_they_stay_in_view_while_it_scrolls() {
    let (_site, mut user, _publisher) =
        watching([r#"{"a":1,"b":2,"c":3,"d":4,"e":5,"f":6,"g":7}"#]);
    user.clicks("Plot /a: 1")
        .clicks("Plot /b: 2")
        .clicks("Freeze");
    assert_eq!(time_labels(&mut user, "Time plot of t:/a"), [""; 0]);
    let times = time_labels(&mut user, "Time plot of t:/b");
    assert!(times.len() >= 2, "{times:?}");
    let [upper, lower] = ["a", "b"].map(|it| user.place_of(&format!("Time plot of t:/{it}")));
    assert_eq!(upper.x_range(), lower.x_range());

    user.clicks("Layout")
        .clicks("2 columns")
        .presses(Key::Escape);
    assert!(time_labels(&mut user, "Time plot of t:/a").len() >= 2);

    user.clicks("Layout")
        .clicks("1 column")
        .presses(Key::Escape);
    user.double_clicks("Topic t").sees("Time plot of t:/c");
    user.window.set_size([1360.0, 520.0].into());
    user.sees_no("Time plot of t:/g");
    let bottom = Rect::from_x_y_ranges(upper.x_range().expand(40.0), 430.0..=520.0);
    let texts = texts_in(&user, bottom);
    assert!(times.iter().all(|it| texts.contains(it)), "{texts:?}");
}

#[test]
fn a_narrow_page_has_every_figure_and_every_tool() {
    let (_site, mut user, _publisher) = ramp();
    user.right_clicks("Plot /w").clicks("In a new plot");
    user.window.set_size([1024.0, 700.0].into());
    user.clicks("Statistics").clicks("Cursors");
    user.clicks("Layout")
        .clicks("2 columns")
        .presses(Key::Escape);
    let left = user.place_of("Follow").left();
    let right = user.place_of("More tools of the plots").right();
    assert!(user.place_of("Statistics").right() < user.place_of("Layout").left());
    assert!(right < user.place_of("Message tab").left());
    for figure in ["A", "B − A", "Min", "Max", "Mean", "RMS", "Std", "P-P"] {
        let cell = user.place_of(&format!("{figure} of t:/v is"));
        assert!(
            left < cell.left() && cell.right() <= right && cell.bottom() < 700.0,
            "{figure}"
        );
    }
    user.clicks("More tools of the plots")
        .clicks("Add a formula")
        .sees("New formula");
}

#[test]
fn escape_closes_a_menu_and_only_then_removes_the_cursors() {
    let (_site, mut user, _publisher) = ramp();
    let frame = user.clicks("Cursors").place_of("Time plot");
    let beside_the_menu = frame.lerp_inside([0.05, 0.2]);
    user.right_clicks_at(frame.center()).sees("Cursor A");
    user.does([Event::PointerMoved(beside_the_menu)])
        .presses(Key::Escape)
        .sees_no("Cursor A");
    user.clicks("Layout")
        .does([Event::PointerMoved(beside_the_menu)]);
    user.presses(Key::Escape).sees_no("2 columns").sees("Δt");
    user.presses(Key::Escape).sees_no("Δt");
}

#[test]
fn a_cursor_lies_under_the_spike_that_it_has_found() {
    let (_folder, mut user) = with_rig(25_000, None);
    user.clicks("Change rig:/d/*/1")
        .clicks("Maximum")
        .sees("A of rig:/d/*/1 is 2500");
    let frame = user.does([Event::PointerGone]).place_of("Time plot");
    let ink = ink_in(&user, frame);
    let cursor = ink
        .iter()
        .rposition(|it| it.is_dash && it.colour.a() > 100)
        .unwrap();
    let spike = ink.iter().position(|it| !it.is_dash).unwrap();
    assert!(cursor < spike);
}

#[test]
fn a_note_is_named_once_and_above_the_data() {
    let (_site, mut user, _publisher) = watching([r#"{"a":1,"b":2}"#]);
    user.clicks("Plot /a: 1")
        .clicks("Plot /b: 2")
        .clicks("Time span")
        .clicks("10 min");
    user.clicks("Add a note, at cursor A or now")
        .enters("Text of the note", "new tool");
    let name = user.place_of("Note on the plot: new tool");
    assert!(name.bottom() <= user.place_of("Time plot of t:/a").top());
    assert_eq!(
        user.window
            .query_all_by_label_contains("Note on the plot")
            .count(),
        1
    );
}

#[test]
fn a_state_is_named_whole_or_else_in_the_legend_and_is_offered_no_filter() {
    let state = |n: u32| {
        if (50..53).contains(&n) {
            "recovering"
        } else {
            "cutting"
        }
    };
    let payloads = (0..=100).map(|n| (f64::from(n) / 10.0, format!(r#"{{"s":"{}"}}"#, state(n))));
    let (_folder, mut user) = with_recording(payloads);
    let frame = user
        .clicks("Plot /s: \"cutting\"")
        .sees("cutting, recovering")
        .place_of("Time plot");
    assert_eq!(texts_in(&user, frame), ["cutting", "cutting"]);
    user.sees(" recovering ")
        .clicks("Change t:/s")
        .sees("A condition…");
    for offer in ["Low-pass", "Add a plot: Spectrum", "Maximum", "Scale"] {
        assert!(!user.can_see(offer), "{offer}");
    }
}

/// A window with a switch that is sent steadily for 12 s of the 20 s that its recording lasts.
fn with_a_switch_that_falls_silent() -> (tempfile::TempDir, User) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.bag");
    let message = |n: u32| {
        let topic = if n <= 120 { "t" } else { "u" };
        (
            START + f64::from(n) / 10.0,
            topic,
            r#"{"on":true}"#.to_owned(),
        )
    };
    write_bag(&path, (0..=200).map(message));
    let mut user = User::start(&[path.to_str().unwrap()], Some(folder.path()));
    user.clicks("Topic t")
        .clicks("Plot /on: true")
        .sees("Time plot of t:/on");
    (folder, user)
}

#[track_caller]
fn sees_the_line_end_at(user: &mut User, seconds: f32) {
    let frame = user.does([Event::PointerGone]).place_of("Time plot");
    user.waits("the end of the line", |user| {
        let end = ink_in(user, frame)
            .iter()
            .map(|it| it.bounds.right())
            .fold(0.0, f32::max);
        (20.0 * (end - frame.left()) / frame.width() - seconds).abs() < 0.2
    });
}

#[test]
fn a_stepped_line_ends_when_it_goes_stale() {
    let (_folder, mut user) = with_a_switch_that_falls_silent();
    sees_the_line_end_at(&mut user, 14.0);
}

#[test]
fn a_line_that_is_told_to_hold_goes_on_through_a_silence() {
    let (folder, mut user) = with_a_switch_that_falls_silent();
    let toggle = |user: &mut User| {
        user.clicks("Change t:/on")
            .clicks("Its last value holds through any silence")
            .presses(Key::Escape);
    };
    toggle(&mut user);
    sees_the_line_end_at(&mut user, 20.0);
    drop(user);
    let path = folder.path().join("a.bag");
    let mut user = User::start(&[path.to_str().unwrap()], Some(folder.path()));
    sees_the_line_end_at(&mut user, 20.0);
    toggle(&mut user);
    sees_the_line_end_at(&mut user, 14.0);
}

#[test]
fn an_overlay_comes_back_after_a_restart_or_says_why_not() {
    let (folder, mut user) = with_rig(10_000, None);
    let [first, other] = ["a.bag", "b.bag"].map(|it| folder.path().join(it));
    rig(&other, START + 86_400.0, 30_000, None);
    user.drops(&other)
        .clicks("Overlay")
        .clicks("Align…")
        .enters("Time 0 of b.bag", "4");
    drop(user);

    let restart = || User::start(&[first.to_str().unwrap()], Some(folder.path()));
    let mut user = restart();
    user.clicks("Change rig:/d/*/1 (b.bag)").clicks("Maximum");
    user.sees("A of rig:/d/*/1 (b.bag) is 2500")
        .sees("A of rig:/d/*/1 is 2500");
    drop(user);

    std::fs::remove_file(other).unwrap();
    restart()
        .sees("laid over the plots is not shown")
        .sees("Time plot of rig:/d/*/1");
}

#[test]
fn the_palette_leads_to_a_table_that_names_the_sender_and_to_a_search() {
    let (site, mut user, publisher) = watching([r#"{"agent_id":"mill","Fx":3}"#]);
    commands(&mut user, "csv").sees("Plot a field first");
    user.clicks("Plot /Fx: 3")
        .clicks("Change t:/Fx")
        .enters("Name of the line", "Fx");
    user.presses(Key::Escape).sees("Fx is 3");
    let table = site.folder.path().join("a.csv");
    commands(&mut user, "csv all")
        .chooses(&table)
        .sees("Wrote 1 row");
    let text = std::fs::read_to_string(table).unwrap();
    assert!(text.starts_with("series,time,value\nFx [mill],"), "{text}");

    publish(&publisher, "t", r#"{"agent_id":"mill","Fx":9}"#);
    commands(user.sees("Fx is 9"), "search plots")
        .enters("Condition", "Fx > 5")
        .sees("A of Fx is 9");
}

#[test]
fn many_signals_leave_the_functions_in_view() {
    let fields = Vec::from_iter((0..14).map(|n| format!(r#""axis{n}":{n}"#)));
    let (_site, mut user, _publisher) = watching([format!("{{{}}}", fields.join(","))]);
    user.double_clicks("Topic t")
        .clicks("Add a formula")
        .sees("Insert axis0")
        .sees("Insert abs(");
    user.clicks("More functions").clicks("Insert degrees(");
    user.clicks("More signals").clicks("Insert axis4");
    user.waits("both", |user| user.text_of("Formula") == "degrees(axis4");
}

/// A run in which each of those components gives its power and its voltage.
fn write_run(path: &Path, name: &str, epochs: i64, components: &[&str]) {
    let mut messages: Vec<Said> = vec![said(
        "Start",
        "Manager",
        &format!(r#""SimulationName":"{name}","SimulationSpecificExchange":"x""#),
    )];
    for number in 1..=epochs {
        messages.push(epoch(number));
        for (place, component) in (1..).zip(components) {
            let volts = format!(r#""EpochNumber":{number},"U":{place}"#);
            messages.extend([
                power(component, number, place),
                said("Voltage", component, &volts),
            ]);
        }
    }
    let timed = messages.into_iter().zip(0..);
    write_bag(
        path,
        timed.map(|((topic, json), at)| (START + f64::from(at), topic, json)),
    );
}

#[test]
fn a_component_keeps_its_colour_in_every_plot_and_a_run_has_its_dashes() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = ["a.bag", "b.bag"].map(|it| folder.path().join(it));
    write_run(&first, "Winter", 2, &["Load", "Roof"]);
    write_run(&second, "Summer", 4, &["Battery", "Load", "Roof"]);
    let mut user = User::start(&[first.to_str().unwrap()], Some(folder.path()));
    user.goes_to("Plots")
        .double_clicks("Topic Result")
        .double_clicks("Topic Voltage");
    user.sees("Result:/P/Value [Roof] is 2")
        .sees("Voltage:/U [Roof] is 2");
    // In the order of the components' names.
    let colours = |user: &mut User, plot: &str, is_dash: bool| {
        let frame = user
            .does([Event::PointerGone])
            .place_of(&format!("Time plot of {plot}"));
        let ink = ink_in(user, frame)
            .into_iter()
            .filter(|it| it.is_dash == is_dash);
        let mut colours = Vec::from_iter(ink.map(|it| it.colour));
        colours.dedup();
        colours
    };
    let before = colours(&mut user, "Result", false);
    assert_eq!(before.len(), 2);

    user.drops(&second).sees("Line style 2 is the run Summer");
    user.sees("Result:/P/Value [Roof] (Summer) is 3")
        .sees("Voltage:/U [Roof] (Summer) is 3");
    for plot in ["Result", "Voltage"] {
        assert_eq!(colours(&mut user, plot, false), before);
        let dashed = colours(&mut user, plot, true);
        assert!(
            dashed[1..] == before && !before.contains(&dashed[0]),
            "{dashed:?}"
        );
    }
    assert_eq!(time_labels(&mut user, "Time plot of Result"), [""; 0]);
    assert!(time_labels(&mut user, "Time plot of Voltage").len() >= 2);
}

#[test]
fn a_long_legend_leaves_the_larger_half_to_its_plot() {
    let payloads = (0..40).map(|n| format!(r#"{{"agent_id":"sender{n}","a":{n},"b":{n}}}"#));
    let (_site, mut user, _publisher) = watching(payloads);
    user.clicks("Plot /a: 39").clicks("Plot /b: 39");
    user.window.set_size([1024.0, 700.0].into());
    let top = user
        .sees("t:/a [sender0]")
        .place_of("Options of the plot of t:/a")
        .top();
    let frame = user.place_of("Time plot of t:/a");
    assert!(frame.top() - top <= frame.height(), "{top} {frame:?}");
}

#[test]
fn a_plot_of_a_later_release_is_kept_with_its_options() {
    let (site, mut user, _publisher) = watching([r#"{"v":1}"#]);
    let [path, saved] = ["a.json", "b.json"].map(|it| site.folder.path().join(it));
    let layout = json!({"version": 2, "plots": [{"view": "dial", "needle": {"width": 3}}]});
    std::fs::write(&path, layout.to_string()).unwrap();
    user.drops(&path)
        .sees("no view named \"dial\"")
        .clicks("Plot /v: 1");
    user.clicks("Layout")
        .clicks("Save the layout")
        .chooses(&saved)
        .sees("Wrote");
    let saved: serde_json::Value = serde_json::from_slice(&std::fs::read(saved).unwrap()).unwrap();
    assert_eq!(
        saved["dashboards"][0]["plots"][0]["needle"],
        json!({"width": 3})
    );
    user.clicks("Options of the plot of ")
        .clicks("Remove this plot")
        .sees_no("no view named");
}
