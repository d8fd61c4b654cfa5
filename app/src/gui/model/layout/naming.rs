//! Between a layout's traces and the named signals.

use std::collections::BTreeMap;

use mads_core::Pointer;
use mads_core::series::Field;
use mads_core::signal::{Body, Definition, SeriesKey, Signals, SourceId};

use super::PlotLayout;
use super::conditions::values_in_words;
use super::trace::Trace;

impl Trace {
    /// There is none if there is no such signal.
    pub fn of_signal(name: &str, home: &SourceId, signals: &Signals) -> Option<Self> {
        let field = signals
            .resolve(name, home)
            .ok()?
            .key
            .first_field()
            .1
            .clone();
        let mut trace = Self {
            name: Some(name.to_owned()),
            ..Self::of_field(home.clone(), field)
        };
        trace.style.is_stepped = trace.field.timing.replaces;
        trace.style.may_be_switch = true;
        trace.resolve(signals);
        Some(trace)
    }

    /// Its field as a signal. With no `source`, that is of whichever source is being looked at.
    pub fn definition(&self, source: Option<SourceId>) -> Definition {
        Definition {
            body: Body::Field(Box::new(as_stored(&self.field)), source),
            calibration: self.calibration.clone(),
            color: self.style.color,
        }
    }

    /// Its name, once its field has been given one if need be.
    pub fn named_in(&self, signals: &mut Signals, source: Option<SourceId>) -> String {
        self.name
            .clone()
            .unwrap_or_else(|| signals.adopt(&likely_name(&self.field), self.definition(source)))
    }

    /// A place in a payload that has a name is plotted under that, as it was defined.
    pub fn take_known_name(&mut self, signals: &Signals) {
        if self.pose.is_some() {
            return;
        }
        let is_there = |field: &Field| {
            (&field.topic, &field.pointer, &field.conditions)
                == (
                    &self.field.topic,
                    &self.field.pointer,
                    &self.field.conditions,
                )
        };
        self.name = self
            .name
            .clone()
            .or_else(|| self.find_name(signals, |field, _| is_there(field)));
    }

    fn find_name(
        &self,
        signals: &Signals,
        is_meant: impl Fn(&Field, &Definition) -> bool,
    ) -> Option<String> {
        let found = signals.signals.iter().find(|(_, it)| match &it.body {
            Body::Field(field, source) => {
                source.as_ref().is_none_or(|it| *it == self.source) && is_meant(field, it)
            }
            Body::Formula(_) => false,
        });
        Some(found?.0.clone())
    }

    fn resolve(&mut self, signals: &Signals) {
        if let Some(format) = self.pose.clone() {
            return self.resolve_pose(&format);
        }
        // A field outlasts its name.
        let was_field = self.key().is_some_and(|key| key.as_field().is_some());
        self.name
            .take_if(|name| was_field && !signals.signals.contains_key(name));
        let own = as_stored(&self.field);
        let is_twin =
            |field: &Field, it: &Definition| *field == own && it.calibration == self.calibration;
        self.name = self
            .name
            .clone()
            .or_else(|| self.find_name(signals, is_twin));

        self.series = Some(
            match self
                .name
                .as_ref()
                .map(|name| signals.resolve(name, &self.source))
            {
                None => Ok(SeriesKey::field(self.source.clone(), self.field.clone())),
                Some(Err(error)) => Err(error.cause),
                Some(Ok(signal)) => {
                    self.field = signal.key.first_field().1.clone();
                    self.calibration = signal.calibration;
                    Ok(signal.key)
                }
            },
        );
    }
}

impl PlotLayout {
    /// Brings every trace into step with these signals, and gives it a colour if it has none.
    pub fn resolve(&mut self, signals: &Signals) {
        self.traces_mut().for_each(|trace| trace.resolve(signals));
        self.signals = signals
            .subset(self.traces().filter_map(|it| it.name.as_ref()))
            .signals;
        self.assign_colours();
    }

    /// For a layout whose own signals are an earlier copy of these. Only a formula that it shows
    /// is added to them: a field can be drawn without a name.
    pub fn follow(&mut self, signals: &mut Signals) {
        let earlier = self.own_signals();
        self.resolve(&earlier);
        let formulas = self.traces().filter(|it| it.is_formula());
        let renamed = signals.succeed(&earlier, formulas.filter_map(|it| it.name.as_ref()));
        self.rename(&renamed);
    }

    /// Follows signals from their old names to their new ones.
    pub fn rename(&mut self, renamed: &BTreeMap<String, String>) {
        let mut own = self.own_signals();
        own.rename_all(renamed);
        self.signals = own.signals;
        for name in self.traces_mut().filter_map(|it| it.name.as_mut()) {
            if let Some(new) = renamed.get(name) {
                name.clone_from(new);
            }
        }
    }
}

/// Such as `accel_x`, or `rig_d_1` where the place alone says too little. It ends with the values of its `where`.
pub fn likely_name(field: &Field) -> String {
    let steps = field.pointer.steps().iter().map(String::as_str);
    let mut words = Vec::from_iter(steps.filter(|step| *step != Pointer::EVERY));
    let topic = field.topic.to_string();
    if words.iter().all(|word| word.chars().count() < 2)
        || words
            .last()
            .is_some_and(|it| ["value", "data", "samples"].contains(it))
    {
        words.insert(0, topic.rsplit(['/', '.']).next().unwrap_or_default());
    }
    let sender = values_in_words(&field.conditions);
    words.extend(sender.split_whitespace());
    words.join("_")
}

/// A signals file has no room for what has no effect.
fn as_stored(field: &Field) -> Field {
    Field {
        timing: field.timing.effective(),
        ..field.clone()
    }
}
