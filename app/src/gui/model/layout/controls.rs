//! The controls of a layout.

use super::{Control, MAX_CONTROLS, Plot, PlotLayout, Trace, View};

impl PlotLayout {
    pub fn controls(&self) -> impl Iterator<Item = &Control> {
        self.plots.iter().flat_map(|plot| &plot.controls)
    }

    pub fn controls_mut(&mut self) -> impl Iterator<Item = &mut Control> {
        self.plots.iter_mut().flat_map(|plot| &mut plot.controls)
    }

    pub(super) fn add_control(&mut self, mut control: Control) -> Result<(), String> {
        let has_room =
            |plot: &Plot| plot.view == View::CONTROLS && plot.controls.len() < MAX_CONTROLS;
        let index = match self.plots.iter().rposition(has_room) {
            Some(index) => index,
            None => self.add_plot(&View::CONTROLS)?,
        };
        for trace in self.traces_mut() {
            trace.hold_if_set_by(&control);
        }
        let controls = &mut self.plots[index].controls;
        control.join(controls);
        controls.push(control);
        self.enlarged = None;
        Ok(())
    }
}

impl Trace {
    /// What a control has sent is valid until it sends again, however steadily a slider was moved.
    pub fn hold_if_set_by(&mut self, control: &Control) {
        if self.source == control.source && self.field.topic.as_bytes() == control.topic.as_bytes()
        {
            self.field.hold = true;
            self.style.is_stepped = true;
        }
    }
}
