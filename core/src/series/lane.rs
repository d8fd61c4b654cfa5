//! The few bands and marks that draw a series' states truly at any zoom.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::States;

/// Brief stretches are gathered in cells of this many grains.
const CELL_GRAINS: f64 = 8.0;
/// A text that is brief in no more than this share of the cells in view is rare.
const RARE_SHARE: f64 = 0.2;
const MAX_MIXED_TEXTS: usize = 8;

/// What a series' states look like over a span.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lane {
    /// In order of time.
    pub bands: Vec<Band>,
    /// Where a rare text held too briefly for a band: the rarest in each grain.
    pub marks: Vec<(f64, Arc<str>)>,
}

/// A time in which one text held, or several took turns too fast to be told apart.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Band {
    pub from: f64,
    pub to: f64,
    /// In alphabetical order.
    pub texts: Vec<Arc<str>>,
}

#[derive(Clone, Copy)]
struct Stretch<'a> {
    from: f64,
    to: f64,
    text: &'a Arc<str>,
}

/// In how many cells a text has been brief, and the last of them.
#[derive(Default)]
struct Spread {
    cells: usize,
    last: Option<f64>,
}

impl Lane {
    /// Whether there is nothing to draw.
    pub fn is_empty(&self) -> bool {
        self.bands.is_empty() && self.marks.is_empty()
    }

    /// Joins neighbours of the same texts.
    fn join_bands(&mut self, grain: f64) {
        self.bands.dedup_by(|next, band| {
            let is_same = next.texts == band.texts && next.from - band.to < grain;
            if is_same {
                band.to = next.to;
            }
            is_same
        });
    }
}

impl States {
    /// The lane of a span, in which the last text holds until `end`. A stretch that is shorter than
    /// `grain` is too brief to be seen by itself.
    pub fn lane(&self, span: &RangeInclusive<f64>, end: f64, grain: f64) -> Lane {
        // Cells are fixed in time, not to the view, so that a moving plot does not shimmer.
        let cell_of = |time: f64| (time / (CELL_GRAINS * grain)).floor();
        let is_brief = |it: &Stretch<'_>| it.to - it.from < grain;
        let mut spreads: HashMap<&str, Spread, foldhash::fast::RandomState> = HashMap::default();
        for stretch in self.stretches(span, end).filter(is_brief) {
            let spread = spreads.entry(stretch.text).or_default();
            let cell = Some(cell_of(stretch.from));
            spread.cells += usize::from(spread.last != cell);
            spread.last = cell;
        }
        // A line that fills only a part of the view has rare and common texts all the same.
        let start = self.stretches(span, end).next().map_or(end, |it| it.from);
        let cells = cell_of(end.min(*span.end())) - cell_of(start.max(*span.start()));
        let most_for_rare = (RARE_SHARE * cells) as usize;

        let mut lane = Lane::default();
        let mut open_cell: Option<f64> = None;
        for stretch in self.stretches(span, end) {
            let Stretch { from, to, text } = stretch;
            let cell = is_brief(&stretch).then(|| cell_of(from));
            if cell.is_some() && spreads[&**text].cells <= most_for_rare {
                match lane.marks.last_mut() {
                    Some(last) if (last.0 / grain).floor() == (from / grain).floor() => {
                        if spreads[&**text].cells < spreads[&*last.1].cells {
                            *last = (from, text.clone());
                        }
                    }
                    _ => lane.marks.push((from, text.clone())),
                }
                continue;
            }
            match lane.bands.last_mut() {
                Some(band) if cell.is_some() && cell == open_cell && from - band.to < grain => {
                    band.to = to;
                    if let Err(place) = band.texts.binary_search(text)
                        && band.texts.len() < MAX_MIXED_TEXTS
                    {
                        band.texts.insert(place, text.clone());
                    }
                }
                _ => lane.bands.push(Band {
                    from,
                    to,
                    texts: vec![text.clone()],
                }),
            }
            open_cell = cell;
        }
        lane.join_bands(grain);
        lane
    }

    /// The last one is cut off at `end`, or where the span ends.
    fn stretches(&self, span: &RangeInclusive<f64>, end: f64) -> impl Iterator<Item = Stretch<'_>> {
        let end = end.min(*span.end());
        let ends = self.within(span).skip(1).map(|it| it.0).chain([end]);
        self.within(span)
            .zip(ends)
            .filter_map(|((from, text), to)| {
                Some(Stretch {
                    from: *from,
                    to: to.max(*from),
                    text: text.as_ref()?,
                })
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Cutting and idling by turns for 8,000 s, with three short faults, and then off.
    fn shift() -> States {
        let mut states = States::default();
        for second in 0..8000 {
            let text = if second % 2 == 0 { "cut" } else { "idle" };
            states.note(second.into(), Some(text.into()));
            if [1234, 4001, 6500].contains(&second) {
                states.note(f64::from(second) + 0.9, Some("fault".into()));
            }
        }
        states.note(8000.0, Some("off".into()));
        states
    }

    fn described(lane: &Lane) -> Vec<String> {
        let band = |it: &Band| format!("{}-{} {}", it.from, it.to, it.texts.join("/"));
        let marks = lane.marks.iter().map(|(at, text)| format!("{at} {text}"));
        lane.bands.iter().map(band).chain(marks).collect()
    }

    #[test]
    fn zoomed_out_fast_turns_are_one_mixed_band_and_each_rare_state_is_marked() {
        assert_eq!(
            described(&shift().lane(&(0.0..=10_000.0), 9000.0, 25.0)),
            [
                "0-8000 cut/idle",
                "8000-9000 off",
                "1234.9 fault",
                "4001.9 fault",
                "6500.9 fault"
            ]
        );
    }

    #[test]
    fn zoomed_in_each_state_has_its_band() {
        assert_eq!(
            described(&shift().lane(&(1233.5..=1235.5), 9000.0, 0.01)),
            [
                "1233-1234 idle",
                "1234-1234.9 cut",
                "1234.9-1235 fault",
                "1235-1235.5 idle"
            ]
        );
    }
}
