//! Which fields are plotted, and together with which.

use mads_core::store::Field;

#[derive(Debug, Default)]
pub struct Plots {
    plots: Vec<Plot>,
    made: u64,
}

#[derive(Debug)]
pub struct Plot {
    pub id: u64,
    pub fields: Vec<Field>,
}

impl Plots {
    pub fn all(&self) -> &[Plot] {
        &self.plots
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.plots.iter().flat_map(|plot| &plot.fields)
    }

    pub fn shows(&self, field: &Field) -> bool {
        self.fields().any(|shown| shown == field)
    }

    /// Adds or removes a field. One that is added gets a plot of its own, unless a sibling has one.
    pub(super) fn toggle(&mut self, field: Field) {
        if self.shows(&field) {
            self.plots
                .iter_mut()
                .for_each(|plot| plot.fields.retain(|shown| *shown != field));
            self.plots.retain(|plot| !plot.fields.is_empty());
        } else if let Some(plot) = self
            .plots
            .iter_mut()
            .find(|plot| plot.fields.iter().any(|f| are_siblings(f, &field)))
        {
            plot.fields.push(field);
        } else {
            self.made += 1;
            self.plots.push(Plot {
                id: self.made,
                fields: vec![field],
            });
        }
    }
}

/// Fields in one nested object, such as `accel/x` and `accel/y`, mostly share their unit. Those at
/// the top of a payload mostly do not.
fn are_siblings(a: &Field, b: &Field) -> bool {
    let parent = |field: &Field| field.path.len().checked_sub(1).filter(|&length| length > 0);
    (&a.source, &a.topic) == (&b.source, &b.topic)
        && parent(a)
            .zip(parent(b))
            .is_some_and(|(m, n)| a.path[..m] == b.path[..n])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn siblings_share_a_plot_and_a_second_click_removes() {
        let mut plots = Plots::default();
        for pointer in ["a/x", "t", "a/y", "h", "t"] {
            plots.toggle(Field::new(
                "s".into(),
                "imu".into(),
                pointer.split('/').map(Into::into).collect(),
            ));
        }
        let pointers = |plot: &Plot| plot.fields.iter().map(Field::pointer).collect::<String>();
        assert_eq!(
            plots.all().iter().map(pointers).collect::<Vec<_>>(),
            ["/a/x/a/y", "/h"]
        );
    }
}
