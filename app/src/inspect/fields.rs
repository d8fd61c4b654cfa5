//! The flags that name fields and signals.

use std::path::PathBuf;

use mads_core::Pointer;
use mads_core::series::{Field, TimeUnit, Timing};
use mads_core::signal::cycles::Condition;
use mads_core::signal::{Body, SeriesKey, Signal, Signals, SourceId};
use mads_core::text::excerpt;

use crate::cli;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// TOPIC:/json/pointer, in which * unrolls an array, or a name from --signals; repeat it for
    /// several
    #[arg(long, allow_hyphen_values = true)]
    pub field: Vec<String>,

    /// A file of named signals and formulas
    #[arg(long, value_name = "FILE")]
    signals: Option<PathBuf>,

    /// Where the payload has the time [default: the time of arrival]
    #[arg(long, value_name = "POINTER")]
    time: Option<Pointer>,

    /// What that time counts: s, ms, us, ns, day (seconds since midnight) or epoch [default: as the
    /// key's name says, or else judged by its size]
    #[arg(long, value_name = "UNIT", requires = "time")]
    time_unit: Option<TimeUnit>,

    /// Move a device's own clock onto the time of day, by its least delayed message
    #[arg(long, requires = "time")]
    align: bool,

    /// Samples per second, for a batch that has no times
    #[arg(long, value_name = "HZ", value_parser = super::positive)]
    rate: Option<f64>,

    /// Where the payload has what tells apart the senders on one topic
    #[arg(long, value_name = "POINTER")]
    split: Vec<Pointer>,

    /// Read strings such as "18,5" as numbers
    #[arg(long)]
    decimal_comma: bool,
}

/// What one `--field` stands for.
pub struct Chosen {
    pub name: String,
    pub signal: Signal,
    /// It is a field, with no name of its own.
    pub is_plain: bool,
}

impl Args {
    /// Each once, in the order in which they were given.
    pub fn resolve(&self) -> anyhow::Result<Vec<Chosen>> {
        if self.field.is_empty() {
            return Err(cli::misuse("name a series with --field"));
        }
        let signals = self.read_signals()?;
        let mut seen = std::collections::HashSet::new();
        let chosen = self
            .field
            .iter()
            .filter(|text| seen.insert(*text))
            .map(|text| self.choose(text, &signals));
        let chosen: Vec<Chosen> = chosen.collect::<anyhow::Result<_>>()?;
        let has_flags = self.time.is_some()
            || self.rate.is_some()
            || !self.split.is_empty()
            || self.decimal_comma;
        if has_flags && !chosen.iter().any(|it| it.is_plain) {
            return Err(cli::misuse(
                "a named signal has its time, rate and senders in its file, and takes no flags for them",
            ));
        }
        Ok(chosen)
    }

    /// The signal that a trigger's formula is a condition on, and that condition. A field between
    /// backticks needs no signals file.
    pub fn trigger(&self, formula: &str) -> anyhow::Result<(Chosen, Condition)> {
        let mut signals = self.read_signals()?;
        for quoted in formula.split('`').skip(1).step_by(2) {
            if let Ok(field) = quoted.parse() {
                let body = Body::Field(Box::new(self.completed(field)), None);
                signals
                    .signals
                    .entry(quoted.to_owned())
                    .or_insert(body.into());
            }
        }
        let (signal, condition) = Condition::of_formula(formula, &signals, &SourceId::default())
            .map_err(|error| {
                let advice = match self.signals {
                    None if !formula.contains('`') => {
                        ". Write a field between backticks, as in '`press:/force` > 50'"
                    }
                    _ => "",
                };
                cli::misuse(format!(
                    "--trigger {}: {error}{advice}",
                    excerpt(formula, 100)
                ))
            })?;
        let chosen = Chosen {
            name: formula.to_owned(),
            signal,
            is_plain: false,
        };
        Ok((chosen, condition))
    }

    fn read_signals(&self) -> anyhow::Result<Signals> {
        let signals = self.signals.as_deref().map(Signals::read).transpose()?;
        Ok(signals.unwrap_or_default().without_sources())
    }

    fn choose(&self, text: &str, signals: &Signals) -> anyhow::Result<Chosen> {
        let shown = excerpt(text, 100);
        match (text.parse::<Field>(), &self.signals) {
            (Ok(field), _) if !signals.signals.contains_key(text) => {
                Ok(self.plain(text.to_owned(), field))
            }
            (Err(error), None) => Err(cli::misuse(format!(
                "invalid value '{shown}' for '--field <FIELD>': {error}"
            ))),
            (_, file) => match signals.resolve(text, &SourceId::default()) {
                Ok(signal) => Ok(Chosen {
                    name: text.to_owned(),
                    signal,
                    is_plain: false,
                }),
                Err(error) => anyhow::bail!(
                    "{}: --field {shown}: {error}",
                    file.clone().unwrap_or_default().display()
                ),
            },
        }
    }

    /// Whether the flags time a field by a simulation's epochs.
    pub fn needs_epochs(&self) -> bool {
        self.time_unit == Some(TimeUnit::Epochs)
    }

    /// A field, with the time and the senders that the flags give.
    pub fn plain(&self, name: String, field: Field) -> Chosen {
        Chosen {
            name,
            signal: SeriesKey::field(SourceId::default(), self.completed(field)).into(),
            is_plain: true,
        }
    }

    fn completed(&self, field: Field) -> Field {
        Field {
            timing: Timing {
                stamp: self.time.clone(),
                unit: self.time_unit,
                rate: self.rate,
                aligned: self.align,
                replaces: false,
            },
            split: self.split.clone(),
            decimal_comma: self.decimal_comma,
            ..field
        }
    }
}

impl Chosen {
    /// Whether its times are those of a simulation's epochs.
    pub fn needs_epochs(&self) -> bool {
        let fields = self.signal.key.fields();
        fields
            .iter()
            .any(|(_, it)| it.timing.unit == Some(TimeUnit::Epochs))
    }

    /// The name of one sender's line.
    pub fn name_for(&self, sender: &str) -> String {
        mads_core::signal::name_with_sender(&self.name, sender)
    }
}
