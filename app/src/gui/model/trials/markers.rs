//! Keeps a network's markers in their order of arrival, however each was learnt of.

use mads_core::bag::{Marker, Note};

/// Adds those at the end of `heard` that are new. Their times may go back, if the clock was set.
pub fn append(known: &mut Vec<Note>, heard: &[&Note]) {
    let last_known = heard.iter().rposition(|it| known.contains(it));
    for &note in &heard[last_known.map_or(0, |it| it + 1)..] {
        if !known.last().is_some_and(|last| is_repeat(last, note)) {
            known.push(note.clone());
        }
    }
}

/// Adds those that were missed, each at its time.
pub fn fill_in(known: &mut Vec<Note>, earlier: Vec<Note>) {
    for note in earlier {
        if !has(known, &note) {
            let before = known.iter().rposition(|it| it.time <= note.time);
            known.insert(before.map_or(0, |it| it + 1), note);
        }
    }
}

pub fn last_start(markers: &[Note]) -> Option<&Note> {
    let is_start = |note: &&Note| note.marker.as_ref().is_some_and(|it| it.is_start);
    markers.iter().rfind(is_start)
}

fn has(known: &[Note], note: &Note) -> bool {
    known.iter().any(|it| is_repeat(it, note))
}

fn is_repeat(a: &Note, b: &Note) -> bool {
    (a.time - b.time).abs() < Marker::REPEAT_SECONDS && a.marker == b.marker
}

#[cfg(test)]
mod tests {
    use mads_core::bag::Dialect;

    use super::*;

    fn note(time: f64, number: &str, is_start: bool) -> Note {
        let marker = Marker {
            is_start,
            dialect: Dialect::AgentEvent,
            number: number.to_owned(),
            details: Vec::new(),
        };
        marker.at(time)
    }

    fn times(notes: &[Note]) -> Vec<f64> {
        notes.iter().map(|it| it.time).collect()
    }

    #[test]
    fn a_double_click_counts_once_and_a_clock_that_is_set_back_changes_no_order() {
        let heard = [
            note(100.0, "1", true),
            note(100.2, "1", true),
            note(40.0, "1", false),
        ];
        let mut known = Vec::new();
        for count in [2, 3, 3] {
            append(&mut known, &Vec::from_iter(&heard[..count]));
        }
        assert_eq!(times(&known), [100.0, 40.0]);
    }

    #[test]
    fn what_a_journal_has_besides_takes_its_place() {
        let mut known = vec![note(10.0, "1", true), note(30.0, "2", true)];
        fill_in(
            &mut known,
            vec![note(10.03, "1", true), note(20.0, "1", false)],
        );
        assert_eq!(times(&known), [10.0, 20.0, 30.0]);
    }
}
