//! The dashboard that a section for MADS's Rerun plugin describes.

use mads_core::pose::Format;
use mads_core::series::{Field, Timing};
use mads_core::signal::SourceId;
use mads_core::text::{self, excerpt};
use mads_core::{Pointer, Value};

use super::{Change, Choice, PlotLayout, Target, Trace, View};

/// Such sections have any name, so they are known by these.
const KEYS: [&str; 5] = [
    "keypaths",
    "fft_keypaths",
    "trace_keypaths",
    "hmat_keypaths",
    "skeleton",
];

/// The option of a 3D plot that says how long the axes of its frames are.
pub const AXES_LENGTH: &str = "axes_length";

/// More plots than this get two columns.
const PLOTS_IN_A_COLUMN: usize = 3;

#[derive(Clone, Copy)]
pub struct RerunSection<'a>(&'a Value);

pub struct RerunDashboard {
    pub layout: PlotLayout,
    /// What the section asks for and the layout lacks, as sentences.
    pub omissions: Vec<String>,
}

struct Builder<'a> {
    section: RerunSection<'a>,
    source: &'a SourceId,
    /// The names that a keypath may begin with.
    topics: Vec<&'a str>,
    dashboard: RerunDashboard,
}

impl<'a> RerunSection<'a> {
    /// There is none unless the section lists something to show.
    pub fn of(section: &'a Value) -> Option<Self> {
        let section = Self(section);
        KEYS.iter()
            .any(|key| !section.texts(key).is_empty())
            .then_some(section)
    }

    /// `topics` are those that the network is known to have.
    pub fn dashboard(self, source: &'a SourceId, topics: &[&'a str]) -> RerunDashboard {
        let mut builder = Builder {
            section: self,
            source,
            topics: [topics, &self.texts("sub_topic")].concat(),
            dashboard: RerunDashboard {
                layout: PlotLayout::default(),
                omissions: Vec::new(),
            },
        };
        builder.add_poses();
        builder.add_lines();
        let mut dashboard = builder.dashboard;
        let acf = self.texts("acf_keypaths");
        if !acf.is_empty() {
            let list = text::list(acf.iter().map(|it| excerpt(it, 60)), 3);
            let omission = format!("There is no view for the autocorrelation of {list}.");
            dashboard.omissions.push(omission);
        }
        if dashboard.layout.plots.len() > PLOTS_IN_A_COLUMN {
            dashboard.layout.columns = 2;
        }
        dashboard
    }

    /// Those of a key that has one text or a list. None is empty.
    fn texts(self, key: &str) -> Vec<&'a str> {
        let items = match self.0.get(key) {
            Some(Value::Array(items)) => &items[..],
            Some(only) => std::slice::from_ref(only),
            None => &[],
        };
        let texts = items.iter().filter_map(Value::as_str);
        texts.filter(|it| !it.is_empty()).collect()
    }

    fn size(self, key: &str) -> Option<f64> {
        self.0.get(key)?.as_point().filter(|it| *it > 0.0)
    }
}

impl Builder<'_> {
    fn add_poses(&mut self) {
        let point = Format::point([0, 1, 2].map(|index| Pointer::from_iter([index])));
        let frame = Format::Matrix { is_flat: None };
        let mut traces = Vec::new();
        for (key, format) in [("trace_keypaths", point), ("hmat_keypaths", frame)] {
            for field in self.fields(key) {
                traces.push(Trace::of_pose(self.source.clone(), field, format.clone()));
            }
        }
        for field in self.skeleton_fields() {
            let mut trace = Trace::of_pose(self.source.clone(), field, Format::Skeleton);
            if let Some(scale) = self.section.size("3D_scale")
                && scale != trace.calibration.scale
            {
                trace.calibration.scale = scale;
                trace.calibration.unit.clear();
            }
            traces.push(trace);
        }
        if traces.is_empty() {
            return;
        }
        self.add(View::SPACE, traces, Target::New);
        let plot = self.dashboard.layout.plots.last_mut();
        if let Some((plot, length)) = plot.zip(self.section.size("h_scale")) {
            plot.options.insert(AXES_LENGTH.to_owned(), length.into());
        }
    }

    fn add_lines(&mut self) {
        for (key, view) in [("keypaths", View::TIME), ("fft_keypaths", View::SPECTRUM)] {
            let mut traces: Vec<Trace> = Vec::new();
            for field in self.fields(key) {
                let mut trace = Trace::of_field(self.source.clone(), field);
                trace.style.may_be_switch = true;
                if !traces.contains(&trace) {
                    traces.push(trace);
                }
            }
            self.add(view, traces, Target::Fitting);
        }
    }

    fn add(&mut self, view: View, traces: Vec<Trace>, target: Target) {
        let change = Change::Add(Choice { view, traces }, target);
        if let Err(lack) = self.dashboard.layout.change(change) {
            self.dashboard.omissions.push(lack);
        }
    }

    fn fields(&mut self, key: &str) -> Vec<Field> {
        let mut fields = Vec::new();
        for keypath in self.section.texts(key) {
            match split_keypath(keypath, &self.topics) {
                Some((topic, pointer)) => fields.push(self.field(&topic, pointer)),
                None => self.dashboard.omissions.push(format!(
                    "{:?} in {key} is not of the form /TOPIC/pointer.",
                    excerpt(keypath, 60)
                )),
            }
        }
        fields
    }

    /// `skeleton` is a key in the payloads of every topic that the section takes.
    fn skeleton_fields(&mut self) -> Vec<Field> {
        let Some(&key) = self.section.texts("skeleton").first() else {
            return Vec::new();
        };
        if key.starts_with('/') {
            return self.fields("skeleton");
        }
        let topics = self.section.texts("sub_topic");
        if topics.is_empty() {
            let omission = "sub_topic names no topic, so the skeleton's is not known. Click its \
                            joints in a message instead.";
            self.dashboard.omissions.push(omission.to_owned());
        }
        let field = |topic| self.field(topic, Pointer::from_iter([key]));
        topics.into_iter().map(field).collect()
    }

    fn field(&self, topic: &str, pointer: Pointer) -> Field {
        let stamp = self.stamp_on(topic);
        Field {
            timing: Timing {
                aligned: stamp.is_some(),
                stamp,
                ..Timing::default()
            },
            split: ["agent_id", "hostname"]
                .map(|key| Pointer::from_iter([key]))
                .into(),
            ..Field::new(topic.into(), pointer)
        }
    }

    /// Where the section says that the time is. MADS's `timecode` is coarser than the arrivals.
    fn stamp_on(&self, topic: &str) -> Option<Pointer> {
        let time = *self.section.texts("time").first()?;
        let stamp = match split_keypath(time, &self.topics) {
            Some((own, pointer)) if own == topic => pointer,
            Some(_) => return None,
            None => Pointer::from_iter([time]),
        };
        (stamp.steps() != ["timecode"]).then_some(stamp)
    }
}

/// Reads `/TOPIC/a/0`, `TOPIC/a/0` and `TOPIC.a[0]`. A topic may have slashes and dots itself, so it
/// is the longest known one that fits, or else the first step.
fn split_keypath(keypath: &str, topics: &[&str]) -> Option<(String, Pointer)> {
    let is_pointer = keypath.starts_with('/');
    let separators: &[char] = if is_pointer {
        &['/']
    } else {
        &['/', '.', '[', ']']
    };
    let path = keypath.strip_prefix('/').unwrap_or(keypath);
    let fits = |topic: &&&str| {
        let rest = path.strip_prefix(**topic);
        !topic.is_empty() && rest.is_some_and(|it| it.starts_with(separators))
    };
    let length = match topics.iter().filter(fits).map(|it| it.len()).max() {
        Some(length) => length,
        None => path.find(separators).filter(|it| *it > 0)?,
    };
    let (topic, rest) = path.split_at(length);
    if is_pointer {
        return Some((topic.replace("~1", "/"), rest.parse().ok()?));
    }
    let steps = rest.split(separators).filter(|it| !it.is_empty());
    Some((topic.to_owned(), steps.collect()))
}

#[cfg(test)]
mod tests {
    use mads_core::settings::Settings;

    use super::*;

    #[test]
    fn a_keypath_is_split_after_the_longest_known_topic() {
        let topics = ["", "test", "test/left", "a.b"];
        for (keypath, expected) in [
            ("/test/left/v/x", "test/left:/v/x"),
            ("/test/leftover/x", "test:/leftover/x"),
            ("/other/v.1/0", "other:/v.1/0"),
            ("/p~1q/v", "p/q:/v"),
            ("test/left/v", "test/left:/v"),
            ("imu.accel[0].x", "imu:/accel/0/x"),
            ("a.b.c[1][2]", "a.b:/c/1/2"),
            ("alone", ""),
            ("//x", ""),
            ("/t/~9", ""),
        ] {
            let found = split_keypath(keypath, &topics).map(|(topic, at)| format!("{topic}:{at}"));
            assert_eq!(found.unwrap_or_default(), expected, "{keypath}");
        }
    }

    #[test]
    fn every_key_gives_its_plots_and_what_is_left_out_is_said() {
        let text = r#"
            [viewer]
            sub_topic = "lab/cart"
            time = "/lab/cart/t_us"
            keypaths = ["/lab/cart/v/x", "/lab/cart/v/y", "/lab/cart/v/y", "/fan/on", "oops"]
            fft_keypaths = ["/lab/cart/v/x"]
            acf_keypaths = ["/lab/cart/v/x"]
            trace_keypaths = ["/lab/cart/at"]
            hmat_keypaths = ["/lab/cart/H"]
            h_scale = 0.25
            skeleton = "joints"
            [idle]
            keypaths = []
            skeleton = ""
        "#;
        let settings = Settings::parse(text).unwrap();
        let section = |name| RerunSection::of(settings.get(&[name]).unwrap());
        assert!(section("idle").is_none());
        let source = "s".into();
        let made = section("viewer").unwrap().dashboard(&source, &[]);
        let plots = made.layout.plots.iter().map(|plot| {
            let titles = Vec::from_iter(plot.traces.iter().map(Trace::title));
            format!("{} {}", plot.view, titles.join(" "))
        });
        assert_eq!(
            Vec::from_iter(plots),
            [
                "3d lab/cart:/at lab/cart:/H lab/cart:/joints",
                "time lab/cart:/v/x lab/cart:/v/y",
                "time fan:/on",
                "spectrum lab/cart:/v/x"
            ]
        );
        assert_eq!(made.layout.plots[0].options[AXES_LENGTH], 0.25);
        let stamp = |plot: usize| made.layout.plots[plot].traces[0].field.timing.stamp.clone();
        assert_eq!([stamp(1), stamp(2)], ["/t_us".parse().ok(), None]);
        assert!(
            made.omissions[0].contains("oops") && made.omissions[1].contains("autocorrelation")
        );
    }
}
