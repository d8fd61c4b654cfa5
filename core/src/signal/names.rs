//! A set of named signals, and the alarms on them.

use std::collections::{BTreeMap, BTreeSet};

use super::compile::Compiler;
use super::syntax::{self, is_in_word};
use super::{Body, Definition, Edit, FormulaError, Rule, Signal, SourceId, quoted_name};
use crate::text::excerpt;
use crate::topic::Topic;

const MAX_NAME_CHARS: usize = 80;
/// Of signals, and of alarms.
const MAX_ENTRIES: usize = 2000;

/// What a signals file holds.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Signals {
    pub signals: BTreeMap<String, Definition>,
    pub alarms: BTreeMap<String, Rule>,
}

impl Signals {
    /// The signal of that name. Fields that name no source are those of `home`.
    pub fn resolve(&self, name: &str, home: &SourceId) -> Result<Signal, FormulaError> {
        let text = match self.signals.get(name).map(|it| &it.body) {
            Some(Body::Formula(text)) => text,
            _ => "",
        };
        Compiler::new(self, home).named(name)?.into_signal(text)
    }

    /// The same for a formula that has no name.
    pub fn compile(&self, formula: &str, home: &SourceId) -> Result<Signal, FormulaError> {
        Compiler::new(self, home)
            .formula(formula)?
            .0
            .into_signal(formula)
    }

    /// The first fault, with the entry that has it.
    pub fn check(&self) -> Result<(), String> {
        if self.signals.len().max(self.alarms.len()) > MAX_ENTRIES {
            return Err(format!(
                "there is room for {MAX_ENTRIES} signals, and as many alarms"
            ));
        }
        let home = SourceId::default();
        let mut compiler = Compiler::new(self, &home);
        // A fault that one formula only inherits is reported for the one that has it.
        for name in self.in_order(self.signals.keys()) {
            let checked =
                Self::check_name(name).and_then(|()| compiler.named(name).map_err(|it| it.cause));
            checked.map_err(|cause| {
                format!("the signal {:?}: {cause}", excerpt(name, MAX_NAME_CHARS))
            })?;
        }
        for (name, rule) in &self.alarms {
            let checked = Self::check_name(name).and_then(|()| rule.compile(&mut compiler));
            checked.map_err(|cause| {
                format!("the alarm {:?}: {cause}", excerpt(name, MAX_NAME_CHARS))
            })?;
        }
        Ok(())
    }

    /// Why a rule could not be among them.
    pub fn check_rule(&self, rule: &Rule) -> Result<(), String> {
        rule.compile(&mut Compiler::new(self, &SourceId::default()))
            .map(drop)
    }

    /// Why a signal or an alarm cannot have that name.
    pub fn check_name(name: &str) -> Result<(), String> {
        if name.trim().is_empty() || name.chars().nth(MAX_NAME_CHARS).is_some() {
            Err(format!("a name has 1 to {MAX_NAME_CHARS} characters"))
        } else if name.contains(|c: char| c.is_control() || c == '`') {
            Err("a name has no backtick and no control character".to_owned())
        } else {
            Ok(())
        }
    }

    /// With every field taken from whichever source is being looked at.
    pub fn without_sources(mut self) -> Self {
        for definition in self.signals.values_mut() {
            if let Body::Field(_, source) = &mut definition.body {
                *source = None;
            }
        }
        self
    }

    /// These signals with all that they use, and no alarms.
    pub fn subset<'a>(&'a self, names: impl IntoIterator<Item = &'a String>) -> Self {
        let entry = |name: &String| Some((name.clone(), self.signals.get(name)?.clone()));
        Self {
            signals: self.in_order(names).into_iter().filter_map(entry).collect(),
            alarms: BTreeMap::new(),
        }
    }

    /// The topics that its alarms read, each with its source.
    pub fn alarm_topics(&self, home: &SourceId) -> BTreeSet<(SourceId, Topic)> {
        let names = Vec::from_iter(self.alarms.values().flat_map(Rule::inputs));
        let topic_of = |definition: Definition| match definition.body {
            Body::Field(field, source) => {
                Some((source.unwrap_or_else(|| home.clone()), field.topic))
            }
            Body::Formula(_) => None,
        };
        self.subset(&names)
            .signals
            .into_values()
            .filter_map(topic_of)
            .collect()
    }

    /// The signals that a formula names. There are none if it cannot be read.
    pub fn names_in(formula: &str) -> Vec<String> {
        names_in(formula).into_iter().map(|it| it.text).collect()
    }

    /// The signals and the alarms that name it.
    pub fn users_of(&self, name: &str) -> Vec<&String> {
        let names_it = |text: &String| names_in(text).iter().any(|it| it.text == name);
        let signals = self
            .signals
            .iter()
            .filter(|(_, it)| matches!(&it.body, Body::Formula(text) if names_it(text)));
        let alarms = self.alarms.iter().filter(|(_, it)| {
            it.silent.as_deref() == Some(name) || it.when.iter().chain(&it.until).any(names_it)
        });
        signals
            .map(|(name, _)| name)
            .chain(alarms.map(|(name, _)| name))
            .collect()
    }

    /// A plain word like `wanted` that no signal has.
    pub fn free_name(&self, wanted: &str) -> String {
        Self::free_among(wanted, |name| self.signals.contains_key(name))
    }

    /// The same for an alarm.
    pub fn free_alarm_name(&self, wanted: &str) -> String {
        Self::free_among(wanted, |name| self.alarms.contains_key(name))
    }

    /// Adds a signal, unless one measures the same. Gives its name, which is like `wanted`.
    pub fn adopt(&mut self, wanted: &str, definition: Definition) -> String {
        let is_twin = |it: &Definition| it.measures_the_same(&definition);
        if self.signals.get(wanted).is_some_and(is_twin) {
            return wanted.to_owned();
        }
        let twin = self
            .signals
            .iter()
            .find(|(_, it)| is_twin(it))
            .map(|(name, _)| name.clone());
        let name = twin.unwrap_or_else(|| self.free_name(wanted));
        self.signals.entry(name.clone()).or_insert(definition);
        name
    }

    /// Gives a signal another name, also where it is used.
    pub fn rename(&mut self, old: &str, new: &str) {
        self.rename_all(&BTreeMap::from([(old.to_owned(), new.to_owned())]));
    }

    /// The same for several at once, by their old names.
    pub fn rename_all(&mut self, renamed: &BTreeMap<String, String>) {
        let moved = renamed
            .iter()
            .filter_map(|(old, new)| Some((new.clone(), self.signals.remove(old)?)));
        let moved = Vec::from_iter(moved);
        self.signals.extend(moved);
        let formulas = self
            .signals
            .values_mut()
            .filter_map(|it| match &mut it.body {
                Body::Formula(text) => Some(text),
                Body::Field(..) => None,
            });
        formulas.for_each(|text| *text = with_names(text, renamed));
        for rule in self.alarms.values_mut() {
            rule.rename(renamed);
        }
    }

    /// These with those edits, which are not checked.
    pub fn with_edits(mut self, edits: &[Edit]) -> Self {
        for edit in edits.iter().cloned() {
            match edit {
                Edit::Signal(name, Some(definition)) => drop(self.signals.insert(name, definition)),
                Edit::Signal(name, None) => drop(self.signals.remove(&name)),
                Edit::Alarm(name, Some(rule)) => drop(self.alarms.insert(name, rule)),
                Edit::Alarm(name, None) => drop(self.alarms.remove(&name)),
            }
        }
        self
    }

    /// The edits that make `other` of these.
    pub fn edits_to(&self, other: &Self) -> Vec<Edit> {
        let signals =
            differences(&self.signals, &other.signals).map(|(name, it)| Edit::Signal(name, it));
        signals
            .chain(differences(&self.alarms, &other.alarms).map(|(name, it)| Edit::Alarm(name, it)))
            .collect()
    }

    /// Those of the names that exist and all that they use, each after its inputs but for circles.
    pub(super) fn in_order<'a>(
        &'a self,
        names: impl IntoIterator<Item = &'a String>,
    ) -> Vec<&'a String> {
        let mut seen = BTreeSet::new();
        let mut order = Vec::new();
        let mut stack: Vec<(&String, bool)> = names.into_iter().map(|name| (name, false)).collect();
        stack.reverse();
        while let Some((name, is_ready)) = stack.pop() {
            match self.signals.get(name) {
                _ if is_ready => order.push(name),
                Some(definition) if seen.insert(name) => {
                    stack.push((name, true));
                    if let Body::Formula(text) = &definition.body {
                        stack.extend(names_in(text).iter().filter_map(|it| {
                            Some((self.signals.get_key_value(&it.text)?.0, false))
                        }));
                    }
                }
                _ => {}
            }
        }
        order
    }

    fn free_among(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let words = Vec::from_iter(wanted.split(|c| !is_in_word(c)).filter(|it| !it.is_empty()));
        let mut stem = String::from_iter(words.join("_").chars().take(MAX_NAME_CHARS - 12));
        if quoted_name(&stem) != stem {
            stem = format!("value_{stem}").trim_end_matches('_').to_owned();
        }
        let numbered = (2..usize::MAX).map(|number| format!("{stem}_{number}"));
        [stem.clone()]
            .into_iter()
            .chain(numbered)
            .find(|name| !is_taken(name))
            .unwrap_or_default()
    }
}

impl Rule {
    /// The signals that it names.
    pub fn inputs(&self) -> Vec<String> {
        let formulas = self.when.iter().chain(&self.until);
        let names = formulas.flat_map(|it| Signals::names_in(it));
        names.chain(self.silent.clone()).collect()
    }

    /// Follows signals from their old names to their new ones.
    pub(super) fn rename(&mut self, renamed: &BTreeMap<String, String>) {
        for formula in self.when.iter_mut().chain(&mut self.until) {
            *formula = with_names(formula, renamed);
        }
        if let Some(name) = &mut self.silent
            && let Some(new) = renamed.get(name)
        {
            name.clone_from(new);
        }
    }
}

fn names_in(formula: &str) -> Vec<syntax::Name> {
    syntax::parse(formula)
        .map(|tree| tree.names().into_iter().cloned().collect())
        .unwrap_or_default()
}

pub(super) fn with_names(formula: &str, renamed: &BTreeMap<String, String>) -> String {
    let mut text = formula.to_owned();
    for name in names_in(formula).into_iter().rev() {
        if let Some(new) = renamed.get(&name.text) {
            text.replace_range(name.place, &quoted_name(new));
        }
    }
    text
}

fn differences<'a, T: Clone + PartialEq>(
    old: &'a BTreeMap<String, T>,
    new: &'a BTreeMap<String, T>,
) -> impl Iterator<Item = (String, Option<T>)> {
    let names = BTreeSet::from_iter(old.keys().chain(new.keys()));
    names
        .into_iter()
        .filter(|name| old.get(*name) != new.get(*name))
        .map(|name| (name.clone(), new.get(name).cloned()))
}
