//! Dashboards as they are stored: in a layout file, and in the preferences.

use std::path::Path;

use mads_core::file::{Flaw, JsonFormat, Owner};
use mads_core::signal::{Body, Definition, Signals, SourceId, quoted_name};
use serde::Deserialize;
use serde_json::Value;

use super::naming::likely_name;
use super::trace::Trace;
use super::{
    Dashboards, MAX_COLUMNS, MAX_CONTROLS, MAX_DASHBOARDS, MAX_PLOTS, MAX_TRACES, Plot, PlotLayout,
    View, free_name,
};

/// The version of the format. A change that an older program would misread raises it.
const VERSION: u64 = 3;

const FORMAT: JsonFormat = JsonFormat {
    max_bytes: 4 << 20,
    ..JsonFormat::new("a layout of plots", VERSION)
};

/// The views in which version 1 took no notice of a filter.
const UNFILTERED_VIEWS: [View; 3] = [View::named("curve"), View::HEAT_MAP, View::named("camera")];

/// What version 1 had where version 2 has a formula.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Filter {
    #[default]
    None,
    Derivative,
    Average(usize),
}

impl Dashboards {
    /// Whether its signals are a copy of its network's. Those of version 1 are made from its filters.
    pub fn names_its_signals(stored: &Value) -> bool {
        stored["version"] != 1
    }

    pub fn stored(&self) -> Value {
        let mut stored = serde_json::Map::from_iter([("version".to_owned(), VERSION.into())]);
        if let Ok(Value::Object(rest)) = serde_json::to_value(self) {
            stored.extend(rest);
        }
        stored.into()
    }

    /// The dashboards, or why that is not a layout.
    pub fn restore(stored: &Value) -> Result<Self, String> {
        let mut dashboards = Self::decode(stored).map_err(|flaw| flaw.to_string())?;
        if !(1..=MAX_DASHBOARDS).contains(&dashboards.all.len()) {
            return Err(format!("it must have 1 to {MAX_DASHBOARDS} dashboards"));
        }
        for index in 0..dashboards.all.len() {
            let earlier = Vec::from_iter(dashboards.all[..index].iter().map(|it| it.name.as_str()));
            dashboards.all[index].name = free_name(&dashboards.all[index].name, &earlier);
        }
        for layout in dashboards.layouts_mut() {
            layout.check_size()?;
            if stored["version"] == 1 {
                layout
                    .migrate_filters(stored)
                    .map_err(|error| error.to_string())?;
            }
            layout.own_signals().check()?;
            layout.clamp_shares();
        }
        dashboards.shown = dashboards.shown.min(dashboards.all.len() - 1);
        Ok(dashboards)
    }

    /// Anybody may have written the file, so its controls need a review.
    pub fn read(path: &Path) -> Result<Self, String> {
        let dashboards = match FORMAT.load(path, Owner::User) {
            Ok(Some(stored)) => Self::restore(&stored),
            Ok(None) => Err("there is no such file".to_owned()),
            Err(unusable) => Err(unusable.flaw.to_string()),
        };
        let mut dashboards =
            dashboards.map_err(|reason| format!("Cannot use {}: {reason}.", path.display()))?;
        for control in dashboards.layouts_mut().flat_map(PlotLayout::controls_mut) {
            control.needs_review = true;
        }
        Ok(dashboards)
    }

    /// Versions 1 and 2 are one dashboard, with no name.
    fn decode(stored: &Value) -> Result<Self, Flaw> {
        match stored["version"].as_u64() {
            Some(1 | 2) if stored["plots"].is_array() => {
                FORMAT.decode::<PlotLayout>(stored).map(Self::from)
            }
            Some(1 | 2) => Err(Flaw::Foreign(FORMAT.name)),
            _ => FORMAT.decode(stored),
        }
    }
}

impl PlotLayout {
    /// The signals that it brings with it.
    pub fn own_signals(&self) -> Signals {
        Signals {
            signals: self.signals.clone(),
            ..Signals::default()
        }
    }

    fn check_size(&self) -> Result<(), String> {
        let is_too_full = |plot: &Plot| plot.traces.len() > MAX_TRACES;
        if self.plots.len() > MAX_PLOTS || self.plots.iter().any(is_too_full) {
            return Err(format!(
                "it has more than {MAX_PLOTS} plots, or {MAX_TRACES} fields in one"
            ));
        }
        if self.plots.iter().any(|it| it.controls.len() > MAX_CONTROLS) {
            return Err(format!(
                "it has more than {MAX_CONTROLS} controls in one tile"
            ));
        }
        Ok(())
    }

    fn clamp_shares(&mut self) {
        for size in self.plots.iter_mut().filter_map(|plot| plot.size.as_mut()) {
            *size = size.map(|share| share.clamp(0.1, 10.0));
        }
        self.columns = self.columns.clamp(1, MAX_COLUMNS);
    }

    /// A layout of one source fits any other, such as a recording of it.
    pub fn move_to(&mut self, source: &SourceId) {
        let Some(first) = self.sources().next().cloned() else {
            return;
        };
        if self.traces().all(|trace| trace.source == first) {
            self.rename_source(&first, source);
        }
    }

    /// For a source that is now reached by another address.
    pub fn rename_source(&mut self, old: &SourceId, new: &SourceId) {
        for trace in self.traces_mut().filter(|it| it.source == *old) {
            trace.source = new.clone();
        }
        for control in self.controls_mut().filter(|it| it.source == *old) {
            control.source = new.clone();
        }
    }

    /// Whether both show the same, in the same order, however it is styled.
    pub fn has_the_plots_of(&self, other: &Self) -> bool {
        let mut pairs = self.plots.iter().zip(&other.plots);
        self.plots.len() == other.plots.len() && pairs.all(|(a, b)| a.shows_the_same_as(b))
    }

    /// With those plots of another that it lacks, after its own.
    pub(super) fn followed_by(mut self, other: Self) -> Result<Self, String> {
        for plot in other.plots {
            if !self.plots.iter().any(|it| it.shows_the_same_as(&plot)) {
                self.plots.push(plot);
            }
        }
        for (name, definition) in other.signals {
            self.signals.entry(name).or_insert(definition);
        }
        for (name, colour) in other.components {
            self.components.entry(name).or_insert(colour);
        }
        if self.plots.len() > MAX_PLOTS {
            return Err(format!("there would be more than {MAX_PLOTS} plots"));
        }
        Ok(self)
    }

    fn migrate_filters(&mut self, stored: &Value) -> serde_json::Result<()> {
        let mut signals = Signals::default();
        for (place, plot) in self
            .plots
            .iter_mut()
            .enumerate()
            .filter(|(_, it)| !UNFILTERED_VIEWS.contains(&it.view))
        {
            for (index, trace) in plot.traces.iter_mut().enumerate() {
                let filter =
                    Option::deserialize(&stored["plots"][place]["traces"][index]["filter"])?;
                trace.name = as_formula(trace, filter.unwrap_or_default(), &mut signals);
            }
        }
        self.signals = signals.signals;
        Ok(())
    }
}

impl Plot {
    fn shows_the_same_as(&self, other: &Self) -> bool {
        let mut pairs = self.traces.iter().zip(&other.traces);
        self.view == other.view
            && self.thresholds == other.thresholds
            && self.controls == other.controls
            && self.traces.len() == other.traces.len()
            && pairs.all(|(a, b)| a.is_same(b))
    }
}

/// Gives the name of a signal with the same values. The scale and the offset came after the filter.
fn as_formula(trace: &Trace, filter: Filter, signals: &mut Signals) -> Option<String> {
    let mut calibration = trace.calibration.clone();
    let (word, rest) = match filter {
        Filter::None => return None,
        Filter::Derivative => {
            // A user may have corrected the unit already.
            if !calibration.unit.is_empty() && !calibration.unit.contains("/s") {
                calibration.unit += "/s";
            }
            ("derivative", String::new())
        }
        Filter::Average(count) => ("average", format!(", {}", count.clamp(1, 10_000_000))),
    };
    let raw = Trace::of_field(trace.source.clone(), trace.field.clone()).named_in(signals, None);
    let body = Body::Formula(format!("{word}({}{rest})", quoted_name(&raw)));
    Some(signals.adopt(
        &format!("{}_{word}", likely_name(&trace.field)),
        Definition {
            body,
            calibration,
            color: None,
        },
    ))
}

#[cfg(test)]
impl PlotLayout {
    pub fn after_a_restart(&self) -> Self {
        let stored = Dashboards::from(self.clone()).stored();
        Dashboards::restore(&stored).unwrap().all.remove(0).layout
    }
}

/// Checks that all of a layout is there, and all of an older one in its migrated form.
#[cfg(test)]
#[track_caller]
pub fn assert_opens_whole(old: &Value) {
    let dashboards = Dashboards::restore(old).unwrap();
    if old["version"] == VERSION {
        return assert_eq!(dashboards.stored(), *old);
    }
    assert_eq!(dashboards.all.len(), 1);
    let layout = &dashboards.all[0].layout;
    let mut new = dashboards.stored()["dashboards"][0].take();
    let mut expected = old.clone();
    expected.as_object_mut().unwrap().remove("version");
    if old["version"] == 2 {
        return assert_eq!(new, expected);
    }
    new.as_object_mut().unwrap().remove("signals");
    for (place, plot) in layout.plots.iter().enumerate() {
        for (index, trace) in plot.traces.iter().enumerate() {
            let stored = expected["plots"][place]["traces"][index]
                .as_object_mut()
                .unwrap();
            let filter = stored.remove("filter").unwrap();
            assert_eq!(trace.name.is_some(), filter != "none");
            let Some(name) = &trace.name else { continue };
            stored.insert("name".into(), name.as_str().into());
            let signal = layout.own_signals().resolve(name, &trace.source).unwrap();
            assert_eq!(
                (
                    signal.key.first_field(),
                    signal.calibration.scale,
                    signal.calibration.offset
                ),
                (
                    (&trace.source, &trace.field),
                    trace.calibration.scale,
                    trace.calibration.offset
                )
            );
            let Body::Formula(text) = &layout.signals[name].body else {
                panic!("{name} is a field")
            };
            assert!(
                text.starts_with("derivative(") && filter == "derivative"
                    || text.ends_with(&format!(", {})", filter["average"])),
                "{text}"
            );
        }
    }
    assert_eq!(new, expected);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const VERSION_1: &str = include_str!("../../../../../tests/fixtures/plots-v1.json");
    const VERSION_3: &str = include_str!("../../../../../tests/fixtures/plots-v3.json");

    fn read(contents: &str) -> Result<Dashboards, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, contents).unwrap();
        Dashboards::read(file.path())
    }

    #[test]
    fn version_1_opens_whole_however_an_editor_saved_it() {
        let layout = read(&format!(
            "\u{feff}{}",
            VERSION_1.trim_end().replace('\n', "\r\n")
        ))
        .unwrap();
        let stored = serde_json::from_str(VERSION_1).unwrap();
        assert_opens_whole(&stored);
        assert_eq!(
            layout.stored(),
            Dashboards::restore(&stored).unwrap().stored()
        );
        let plots = &layout.all[0].layout.plots;
        assert_eq!(plots[0].traces[1].field.topic.as_bytes(), b"a\xff");
    }

    #[test]
    fn what_a_release_wrote_opens_whole() {
        for stored in [
            include_str!("../../../../../tests/fixtures/7b03d88/layout.json"),
            include_str!("../../../../../tests/fixtures/7a617c7/layout.json"),
        ] {
            assert_opens_whole(&serde_json::from_str(stored).unwrap());
        }
    }

    #[test]
    fn versions_2_and_3_open_whole() {
        for stored in [
            include_str!("../../../../../tests/fixtures/plots-v2.json"),
            VERSION_3,
            include_str!("../../../../../tests/fixtures/poses-v3.json"),
        ] {
            assert_opens_whole(&serde_json::from_str(stored).unwrap());
        }
    }

    #[test]
    fn a_file_cannot_say_that_its_controls_have_been_reviewed() {
        let opened = read(VERSION_3).unwrap();
        let controls = Vec::from_iter(opened.layouts().flat_map(PlotLayout::controls));
        assert_eq!(controls.len(), 5);
        assert!(controls.iter().all(|it| it.needs_review));
    }

    #[test]
    fn names_are_made_to_differ_and_a_dashboard_is_on_show() {
        let opened = read(r#"{"version":3,"shown":9,"dashboards":[{},{"name":"Main"}]}"#).unwrap();
        assert_eq!(opened.all[1].name, "Main 2");
        assert_eq!(opened.shown, 1);
    }

    #[test]
    fn another_file_is_refused_with_the_reason() {
        for (contents, reason) in [
            ("", "not JSON"),
            ("[]", "not a layout"),
            (r#"{"version":1}"#, "not a layout"),
            (r#"{"version":3,"plots":[]}"#, "dashboards"),
            (r#"{"version":3,"dashboards":[]}"#, "1 to 24 dashboards"),
            (r#"{"version":4,"plots":[]}"#, "newer"),
            (&VERSION_1.replace("/d/*/1", "d"), "begins with /"),
            (&" ".repeat(5 << 20), "over 4 MiB"),
        ] {
            assert!(read(contents).unwrap_err().contains(reason), "{reason}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_changed_layout_is_refused_or_survives_being_stored(is_old: bool, at: prop::sample::Index, text in "[-0-9e\"/~\\[]{0,3}") {
            let mut changed = if is_old { VERSION_1 } else { VERSION_3 }.to_owned();
            let at = at.index(changed.len());
            changed.replace_range(at..=at, &text);
            if let Ok(layout) = read(&changed) {
                prop_assert_eq!(Dashboards::restore(&layout.stored()).unwrap().stored(), layout.stored());
                for layout in layout.layouts() {
                    prop_assert!(layout.time.seconds(&super::super::Timeline::Live) > 0.0 && layout.columns > 0);
                }
            }
        }
    }
}
