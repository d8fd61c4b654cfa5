//! The flags that narrow a recording, or settle how it is read.

use jiff::tz::TimeZone;
use mads_core::recording::{DateOrder, DecimalMark, Location, Span};
use mads_core::source::{Request, Source};

use crate::cli::misuse;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// Of a recording, only from this many seconds after its first message
    #[arg(long, value_name = "S", value_parser = seconds)]
    pub from: Option<f64>,

    /// Of a recording, only before this many seconds after its first message
    #[arg(long, value_name = "S", value_parser = seconds)]
    pub to: Option<f64>,

    /// Of a recording or a broker's journal, only what arrived from then on: 2026-03-04T10:00, or
    /// 90s, 2h or 3d ago
    #[arg(long, value_name = "T", value_parser = moment)]
    since: Option<Moment>,

    /// Of a recording or a broker's journal, only what arrived before then
    #[arg(long, value_name = "T", value_parser = moment)]
    until: Option<Moment>,

    /// How a table's dates such as 03/04/2026 are read
    #[arg(long, value_name = "ORDER")]
    dates: Option<Dates>,

    /// The decimal mark of a table with numbers such as 1,250
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Moment {
    time: f64,
    /// If it was given as a time ago: how many seconds.
    ago: Option<f64>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Decimal {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
#[allow(clippy::enum_variant_names, reason = "they are the flag's values")]
enum Dates {
    DayFirst,
    MonthFirst,
    YearFirst,
}

impl Args {
    pub fn check(&self, source: &Source) -> anyhow::Result<()> {
        let is_live = !matches!(source, Source::Recording(_));
        if is_live && self.from.or(self.to).is_some() {
            Err(misuse(
                "--from and --to take a recording. For a live source, use --seconds",
            ))
        } else if is_live && !self.span().is_whole() {
            Err(misuse(
                "--since and --until take a recording, or a broker with a journal. For a live source, use --seconds",
            ))
        } else {
            self.check_order()
        }
    }

    pub fn check_order(&self) -> anyhow::Result<()> {
        let Span { since, until } = self.span();
        if self.to.is_some_and(|to| to <= self.from.unwrap_or(0.0)) {
            Err(misuse("--to must be later than --from"))
        } else if since
            .zip(until)
            .is_some_and(|(since, until)| until <= since)
        {
            Err(misuse("--until must be later than --since"))
        } else {
            Ok(())
        }
    }

    pub fn span(&self) -> Span {
        Span {
            since: self.since.map(|it| it.time),
            until: self.until.map(|it| it.time),
        }
    }

    /// Takes each time ago by another clock, which says `now`.
    pub fn count_back_from(&mut self, now: f64) {
        for moment in [&mut self.since, &mut self.until].into_iter().flatten() {
            moment.time = moment.ago.map_or(moment.time, |seconds| now - seconds);
        }
    }

    /// For every topic of that part.
    pub fn request(&self) -> Request {
        Request {
            span: self.span(),
            from: self.from,
            to: self.to,
            ..Request::default()
        }
    }

    /// That recording, to be read as the flags say.
    pub fn settled(&self, recording: &Location) -> Location {
        let mut settled = recording.clone();
        settled.options.dates = self.dates.map(|dates| match dates {
            Dates::DayFirst => DateOrder::DayFirst,
            Dates::MonthFirst => DateOrder::MonthFirst,
            Dates::YearFirst => DateOrder::YearFirst,
        });
        settled.options.decimal = self.decimal.map(|mark| match mark {
            Decimal::Point => DecimalMark::Point,
            Decimal::Comma => DecimalMark::Comma,
        });
        settled
    }
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|it: &f64| it.is_finite() && *it >= 0.0)
        .ok_or("expected a number of seconds, 0 or more")
}

fn moment(text: &str) -> Result<Moment, &'static str> {
    let ago = ago(text);
    ago.map(|seconds| mads_core::now() - seconds)
        .or_else(|| instant(text))
        .map(|time| Moment { time, ago })
        .ok_or("expected a time such as 2026-03-04T10:00:00, or a time ago such as 90s, 2h or 3d")
}

fn ago(text: &str) -> Option<f64> {
    const UNITS: [(&str, f64); 7] = [
        ("ms", 0.001),
        ("s", 1.0),
        ("m", 60.0),
        ("min", 60.0),
        ("h", 3600.0),
        ("d", 86_400.0),
        ("w", 604_800.0),
    ];
    UNITS.iter().find_map(|(unit, length)| {
        let count = seconds(text.strip_suffix(unit)?.trim_end()).ok()?;
        Some(count * length)
    })
}

/// A time with no offset is local.
fn instant(text: &str) -> Option<f64> {
    let local = || {
        let time: jiff::civil::DateTime = text.parse().ok()?;
        TimeZone::system().to_timestamp(time).ok()
    };
    let instant: jiff::Timestamp = text.parse().ok().or_else(local)?;
    Some(instant.as_second() as f64 + f64::from(instant.subsec_nanosecond()) / 1e9)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moment_is_a_date_or_a_time_ago() {
        let date = moment("2026-01-01T01:00:00.5+01:00");
        assert_eq!(date.unwrap().time, 1_767_225_600.5);
        assert_eq!(moment("2026-01-01"), moment("2026-01-01 00:00"));
        let spans = ["90s", "1.5h", "3d", "5m", "5 min", "250ms"].map(ago);
        assert_eq!(
            spans,
            [90.0, 5400.0, 259_200.0, 300.0, 300.0, 0.25].map(Some)
        );
        for text in ["", "90", "-2h", "infs", "03/04/2026"] {
            assert!(moment(text).is_err(), "{text}");
        }
    }
}
