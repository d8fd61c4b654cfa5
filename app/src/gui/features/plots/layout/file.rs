//! A layout as it is stored: in a layout file, and in the preferences.

use std::io::Read as _;
use std::path::Path;

use mads_core::store::SourceId;
use mads_core::text::to_exact_text;
use serde::Deserialize as _;
use serde_json::Value;

use super::{MAX_COLUMNS, MAX_PLOTS, MAX_TRACES, PlotLayout};

/// The version of the format. A change that an older program would misread raises it.
const VERSION: u64 = 1;
const MAX_FILE_BYTES: u64 = 4 << 20;

impl PlotLayout {
    pub fn stored(&self) -> Value {
        let mut stored = serde_json::Map::from_iter([("version".to_owned(), VERSION.into())]);
        if let Ok(Value::Object(rest)) = serde_json::to_value(self) {
            stored.extend(rest);
        }
        stored.into()
    }

    /// The layout, or why that is not one.
    pub fn restore(stored: &Value) -> Result<Self, String> {
        match stored["version"]
            .as_u64()
            .filter(|_| stored["plots"].is_array())
        {
            Some(VERSION) => {}
            Some(2..) => return Err("it is from a newer MADS Studio".to_owned()),
            _ => return Err("it is not a layout of plots".to_owned()),
        }
        let mut layout = Self::deserialize(stored).map_err(|error| error.to_string())?;
        if layout.plots.len() > MAX_PLOTS
            || layout
                .plots
                .iter()
                .any(|plot| plot.traces.len() > MAX_TRACES)
        {
            return Err(format!(
                "it has more than {MAX_PLOTS} plots, or {MAX_TRACES} fields in one"
            ));
        }
        layout.plots.retain(|plot| !plot.traces.is_empty());
        layout.columns = layout.columns.clamp(1, MAX_COLUMNS);

        Ok(layout)
    }

    pub fn read(path: &Path) -> Result<Self, String> {
        let read = || -> Result<Self, String> {
            let mut bytes: Vec<u8> = Vec::new();
            let file = std::fs::File::open(path)
                .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
            if file.map_err(|error| error.to_string())? as u64 > MAX_FILE_BYTES {
                return Err(format!("it is over {} MiB", MAX_FILE_BYTES >> 20));
            }
            let json = to_exact_text(&bytes).map_err(|error| error.to_string())?;
            Self::restore(
                &serde_json::from_str(&json)
                    .map_err(|error| format!("it is not JSON ({error})"))?,
            )
        };
        read().map_err(|reason| format!("Cannot use {}: {reason}.", path.display()))
    }

    /// A layout of one source fits any other, such as a recording of it.
    pub fn move_to(&mut self, source: &SourceId) {
        let first = self.traces().next().map(|trace| trace.source.clone());
        if self
            .traces()
            .all(|trace| Some(&trace.source) == first.as_ref())
        {
            let traces = self.plots.iter_mut().flat_map(|plot| &mut plot.traces);
            for trace in traces {
                trace.source = source.clone();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const VERSION_1: &str = include_str!("../../../../../../tests/fixtures/plots-v1.json");

    fn read(contents: &str) -> Result<PlotLayout, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, contents).unwrap();
        PlotLayout::read(file.path())
    }

    #[test]
    fn version_1_opens_whole_however_an_editor_saved_it() {
        let layout = read(&format!(
            "\u{feff}{}",
            VERSION_1.trim_end().replace('\n', "\r\n")
        ))
        .unwrap();
        assert_eq!(
            layout.stored(),
            serde_json::from_str::<Value>(VERSION_1).unwrap()
        );
        assert_eq!(layout.plots[0].traces[1].field.topic.as_bytes(), b"a\xff");
    }

    #[test]
    fn what_a_release_wrote_opens_whole() {
        let stored = include_str!("../../../../../../tests/fixtures/7b03d88/layout.json");
        assert_eq!(
            read(stored).unwrap().stored(),
            serde_json::from_str::<Value>(stored).unwrap()
        );
    }

    #[test]
    fn another_file_is_refused_with_the_reason() {
        for (contents, reason) in [
            ("", "not JSON"),
            ("[]", "not a layout"),
            (r#"{"version":1}"#, "not a layout"),
            (r#"{"version":2,"plots":[]}"#, "newer"),
            (&VERSION_1.replace("/d/*/1", "d"), "begins with /"),
            (&" ".repeat(5 << 20), "over 4 MiB"),
        ] {
            assert!(read(contents).unwrap_err().contains(reason), "{reason}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_changed_layout_is_refused_or_survives_being_stored(at in 0..VERSION_1.len(), text in "[-0-9e\"/~\\[]{0,3}") {
            let mut changed = VERSION_1.to_owned();
            changed.replace_range(at..=at, &text);
            if let Ok(layout) = read(&changed) {
                prop_assert_eq!(PlotLayout::restore(&layout.stored()).unwrap().stored(), layout.stored());
                prop_assert!(layout.time.seconds(&super::super::Timeline::Live) > 0.0 && layout.columns > 0);
            }
        }
    }
}
