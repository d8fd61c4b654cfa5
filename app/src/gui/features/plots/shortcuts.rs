//! The formulas and alarms that one click makes from a line. Nothing has to be named first.

use mads_core::series::ALL_TIME;
use mads_core::signal::{Body, Capture, Rule, Signals, quoted_name};

use super::layout::Plot;
use super::{Change, PlotsInputs, Target, Trace, View};
use crate::gui::features::signals::SignalsIntent;
use crate::gui::intent::Intent;
use crate::gui::kit::theme::Tone;
use crate::gui::shell::{Banner, Dialog, ShellIntent};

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
            .filter(|(_, it)| it.source == self.trace.source && !it.is_same(self.trace));
        all.extend(others.take(3).map(|(index, it)| {
            (
                format!("Minus {}", mads_core::text::excerpt(&it.title(), 24)),
                Shortcut::Difference(index),
            )
        }));
        all
    }

    pub fn derive(&self, shortcut: Shortcut) -> Vec<Intent> {
        let mut signals = self.inputs.signals.clone();
        let own = self.name(self.trace, &mut signals);
        let (quoted, rate) = (quoted_name(&own), self.sample_rate());
        let mut unit = String::new();
        let (wish, formula) = match shortcut {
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
                unit.clone_from(&self.trace.style.unit);
                (
                    "magnitude".to_owned(),
                    format!("sqrt({})", Vec::from_iter(squares).join(" + ")),
                )
            }
        };
        let name = signals.adopt(
            &wish,
            mads_core::signal::Definition {
                unit,
                ..Body::Formula(formula).into()
            },
        );
        let is_beside =
            matches!(shortcut, Shortcut::LowPass | Shortcut::Rms) && self.plot.view == View::Time;
        let target = if is_beside {
            Target::Plot(self.plot.id)
        } else {
            Target::New
        };
        let added = Trace::of_signal(&name, &self.trace.source, &signals).map(|mut trace| {
            (trace.style.is_on_right_axis, trace.style.may_be_switch) =
                (is_beside && self.trace.style.is_on_right_axis, false);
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

    /// An alarm at that level, on the side away from the line's mean.
    pub fn limit_at(&self, level: f64) -> Limit {
        let figures = self
            .inputs
            .plotted()
            .curves(self.trace)
            .find_map(|(_, it)| it.line().statistics(ALL_TIME));
        if figures.is_some_and(|it| self.trace.style.apply(it.mean) > level) {
            Limit::Below(level)
        } else {
            Limit::Above(level)
        }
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
                let usual = self
                    .inputs
                    .plotted()
                    .curves(self.trace)
                    .map(|(_, it)| it.pace().silence());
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
                && plot.view == View::Time
        }));
        vec![
            self.edit_to(&signals),
            Change::Replace(plot).into(),
            ShellIntent::Notify(notice).into(),
        ]
    }

    fn components(&self) -> impl Iterator<Item = &Trace> {
        let is_alike = |it: &&Trace| {
            (&it.source, &it.style.unit, it.is_formula())
                == (
                    &self.trace.source,
                    &self.trace.style.unit,
                    self.trace.is_formula(),
                )
        };
        self.plot
            .traces
            .iter()
            .filter(is_alike)
            .filter(|it| !it.style.is_hidden)
    }

    fn name(&self, trace: &Trace, signals: &mut Signals) -> String {
        trace.named_in(signals, self.inputs.plotted().source_to_name(trace))
    }

    fn edit_to(&self, signals: &Signals) -> Intent {
        SignalsIntent::Edit(self.inputs.signals.edits_to(signals)).into()
    }

    fn sample_rate(&self) -> f64 {
        let lines = self
            .inputs
            .plotted()
            .curves(self.trace)
            .map(|(_, it)| it.line());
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
