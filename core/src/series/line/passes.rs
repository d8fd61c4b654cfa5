//! The parts of a line between the restarts of its clock.

use super::Line;

impl Line {
    /// A line for each time that its clock began anew. Points whose times fit neither those before
    /// them nor those after are left out.
    pub(crate) fn passes(&self) -> Vec<Self> {
        let sweeps = self.sweeps.iter();
        let sweeps = Vec::from_iter(sweeps.filter_map(|it| Some((it, it.span()?))));
        let mut passes: Vec<Self> = Vec::new();
        let mut end = f64::INFINITY;
        for (index, (sweep, span)) in sweeps.iter().enumerate() {
            let goes_on_at = |start: f64| (0.0..=self.pace.silence()).contains(&(start - end));
            if !goes_on_at(*span.start()) {
                let next = sweeps.get(index + 1);
                if next.is_some_and(|(_, next)| goes_on_at(*next.start())) {
                    continue;
                }
                passes.push(Self {
                    pace: self.pace,
                    ..Self::default()
                });
            }
            if let Some(pass) = passes.last_mut() {
                pass.sweeps.push_back((*sweep).clone());
            }
            end = *span.end();
        }
        passes
    }
}
