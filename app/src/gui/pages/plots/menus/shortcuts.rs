//! The formulas and alarms that one click makes from a line. Nothing has to be named first.

use mads_core::series::{ALL_TIME, Calibration, Line};
use mads_core::signal::{Body, Capture, Rule, Signals, quoted_name};

use crate::gui::kit::theme::Tone;
use crate::gui::model::intent::{Banner, Dialog, Intent, ShellIntent, SignalsIntent};
use crate::gui::model::layout::{Change, Plot, Target, Trace};
use crate::gui::model::plots::{PlotsInputs, narrowed_signal};

/// A limit is offered only if the line has not been past it for this long.
const RECENT_SECONDS: f64 = 2.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Shortcut {
    LowPass,
    Rms,
    Derivative,
    /// Of all the lines of its plot.
    Magnitude,
    /// Less the trace with that index.
    Difference(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Limit {
    Above(f64),
    Below(f64),
    Silence,
}

/// One of a plot's traces.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub inputs: PlotsInputs<'a>,
    pub plot: &'a Plot,
    pub trace: &'a Trace,
    /// One of its several senders, unless all are meant.
    pub sender: Option<&'a str>,
}

impl Subject<'_> {
    /// Those that make sense for it, with their labels.
    pub fn shortcuts(&self) -> Vec<(String, Shortcut)> {
        let own = [
            ("Low-pass", Shortcut::LowPass),
            ("RMS", Shortcut::Rms),
            ("Derivative", Shortcut::Derivative),
        ];
        let mut all = Vec::from_iter(own.map(|(label, it)| (label.to_owned(), it)));
        all.extend(
            (self.components().count() > 1).then(|| ("Magnitude".to_owned(), Shortcut::Magnitude)),
        );
        let others = self
            .plot
            .traces
            .iter()
            .enumerate()
            .filter(|(_, it)| it.source == self.trace.source && !it.is_same(self.trace))
            .filter(|(_, it)| !self.inputs.plotted().is_text(it));
        all.extend(others.take(3).map(|(index, it)| {
            let name = self.inputs.plotted().series_name(it, None);
            let label = format!("Minus {}", mads_core::text::excerpt(&name, 24));
            (label, Shortcut::Difference(index))
        }));
        all
    }

    pub fn derive(&self, shortcut: Shortcut) -> Vec<Intent> {
        let mut signals = self.inputs.signals.clone();
        let own = self.name(self.trace, &mut signals);
        let quoted = quoted_name(&own);
        let rate = self.sample_rate();
        let mut unit = String::new();
        let (wanted_name, formula) = match shortcut {
            Shortcut::LowPass => (
                format!("{own}_low"),
                format!("lowpass({quoted}, {})", rounded(rate / 20.0)),
            ),
            Shortcut::Rms => (
                format!("{own}_rms"),
                format!("rms({quoted}, {})", rounded(50.0 / rate).max(0.1)),
            ),
            Shortcut::Derivative => (format!("{own}_rate"), format!("derivative({quoted})")),
            Shortcut::Difference(index) => {
                let other = self.name(&self.plot.traces[index], &mut signals);
                (
                    format!("{own}_minus_{other}"),
                    format!("{quoted} - {}", quoted_name(&other)),
                )
            }
            Shortcut::Magnitude => {
                let squares = self
                    .components()
                    .map(|it| format!("{}^2", quoted_name(&self.name(it, &mut signals))));
                unit.clone_from(&self.trace.calibration.unit);
                (
                    "magnitude".to_owned(),
                    format!("sqrt({})", Vec::from_iter(squares).join(" + ")),
                )
            }
        };
        let name = signals.adopt(
            &wanted_name,
            mads_core::signal::Definition {
                calibration: Calibration::of_unit(unit),
                ..Body::Formula(formula).into()
            },
        );
        let is_beside =
            matches!(shortcut, Shortcut::LowPass | Shortcut::Rms) && self.plot.features.draws_lines;
        let target = if is_beside {
            Target::Plot(self.plot.id)
        } else {
            Target::New
        };
        let added = Trace::of_signal(&name, &self.trace.source, &signals).map(|mut trace| {
            trace.style.is_on_right_axis = is_beside && self.trace.style.is_on_right_axis;
            trace.style.may_be_switch = false;
            Change::Add(trace.into(), target).into()
        });
        [self.edit_to(&signals)].into_iter().chain(added).collect()
    }

    /// Alarms run on the first source, as its messages arrive.
    pub fn can_have_alarm(&self) -> bool {
        let is_live = |id| {
            self.inputs
                .sources
                .get(id)
                .is_some_and(|it| it.is_live() && !it.is_run())
        };
        self.inputs
            .sources
            .first()
            .is_some_and(|it| is_live(&it.id))
            && is_live(&self.trace.source)
    }

    /// An alarm at that level that does not hold now, on the side away from the line's mean if it
    /// can be. There is none while the line swings across that level.
    pub fn limit_at(&self, level: f64) -> Option<Limit> {
        let [low, high] = self.recent_range().unwrap_or([level; 2]);
        let above = (high <= level).then_some(Limit::Above(level));
        let below = (low >= level).then_some(Limit::Below(level));
        let figures = self.lines().find_map(|it| it.statistics(ALL_TIME));
        if figures.is_some_and(|it| self.trace.calibration.apply(it.mean) > level) {
            below.or(above)
        } else {
            above.or(below)
        }
    }

    /// The least and the greatest of its latest values, whatever is in view.
    pub fn recent_range(&self) -> Option<[f64; 2]> {
        let range_of = |line: &Line| {
            let end = line.latest()?.time;
            let figures = line.statistics(end - RECENT_SECONDS..=end)?;
            let figures = figures.calibrated(&self.trace.calibration);
            Some([figures.min, figures.max])
        };
        let ranges = self.lines().filter_map(range_of);
        ranges.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    pub fn alarm(&self, limit: Limit) -> Vec<Intent> {
        let mut signals = self.inputs.signals.clone();
        let own = self.name(self.trace, &mut signals);
        let condition = |sign: char, level: f64| Rule {
            when: Some(format!("{} {sign} {level}", quoted_name(&own))),
            ..Rule::default()
        };
        let (word, mut rule, level) = match limit {
            Limit::Above(level) => ("high", condition('>', level), Some(level)),
            Limit::Below(level) => ("low", condition('<', level), Some(level)),
            Limit::Silence => {
                let usual = self.lines().map(|it| it.pace().silence());
                (
                    "silent",
                    Rule {
                        silent: Some(own.clone()),
                        seconds: usual.fold(5.0, f64::max).ceil(),
                        ..Rule::default()
                    },
                    None,
                )
            }
        };
        rule.record = Some(Capture::USUAL);
        let name = signals.free_alarm_name(&format!("{own}_{word}"));
        let text = format!("The alarm {name} now watches for: {}.", rule.describe());
        let notice = Banner::new(
            Tone::Good,
            text,
            [(
                "Edit",
                ShellIntent::Open(Dialog::Alarm(Some(name.clone()))).into(),
            )],
        );
        signals.alarms.insert(name, rule);
        let mut plot = self.plot.clone();
        plot.thresholds.extend(level.filter(|it| {
            !self.plot.thresholds.contains(it)
                && !self.trace.style.is_on_right_axis
                && plot.features.draws_lines
        }));
        vec![
            self.edit_to(&signals),
            Change::Replace(vec![plot]).into(),
            ShellIntent::Notify(notice).into(),
        ]
    }

    fn components(&self) -> impl Iterator<Item = &Trace> {
        let is_alike = |it: &&Trace| {
            (&it.source, &it.calibration.unit, it.is_formula())
                == (
                    &self.trace.source,
                    &self.trace.calibration.unit,
                    self.trace.is_formula(),
                )
        };
        self.plot
            .traces
            .iter()
            .filter(is_alike)
            .filter(|it| !it.style.is_hidden && !self.inputs.plotted().is_text(it))
    }

    fn lines(&self) -> impl Iterator<Item = &Line> {
        let all = self.inputs.plotted().lines(self.trace);
        all.filter(|(name, _)| self.sender.is_none_or(|it| it == &***name))
            .map(|(_, line)| line)
    }

    /// Of a signal for that trace, or for its line of the sender that is meant.
    fn name(&self, trace: &Trace, signals: &mut Signals) -> String {
        let plotted = self.inputs.plotted();
        let source = plotted.source_to_name(trace);
        let Some(sender) = self.sender else {
            return trace.named_in(signals, source);
        };
        match trace
            .name
            .as_ref()
            .zip(plotted.conditions_of(trace, sender))
        {
            Some((name, conditions)) => narrowed_signal(signals, name, &conditions),
            None => plotted
                .line_of(trace, sender)
                .as_ref()
                .unwrap_or(trace)
                .named_in(signals, source),
        }
    }

    /// A trace for another plot of it.
    pub fn alone(&self, intents: &mut Vec<Intent>) -> Trace {
        let line = self.sender.and_then(|sender| {
            if self.trace.name.is_none() {
                return self.inputs.plotted().line_of(self.trace, sender);
            }
            let mut signals = self.inputs.signals.clone();
            let name = self.name(self.trace, &mut signals);
            intents.push(self.edit_to(&signals));
            Trace::of_signal(&name, &self.trace.source, &signals)
        });
        line.unwrap_or_else(|| self.trace.clone())
    }

    fn edit_to(&self, signals: &Signals) -> Intent {
        SignalsIntent::Edit(self.inputs.signals.edits_to(signals)).into()
    }

    fn sample_rate(&self) -> f64 {
        let lines = self.lines();
        let rates = lines.filter_map(|line| {
            line.span()
                .map(|span| (line.count(&span) - 1) as f64 / (span.end() - span.start()))
        });
        rates
            .filter(|it| it.is_normal())
            .reduce(f64::min)
            .unwrap_or(1.0)
    }
}

/// To one significant digit.
fn rounded(value: f64) -> f64 {
    format!("{value:.0e}").parse().unwrap_or(value)
}
