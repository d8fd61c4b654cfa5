//! The rows of a line's form that say how its pose is read.

use eframe::egui::Ui;
use mads_core::pose::{EulerOrder, Format, Orientation};

use crate::gui::kit::widgets;

pub fn pose_rows(ui: &mut Ui, format: &mut Format) {
    let Format::Parts {
        orientation: Some(orientation),
        ..
    } = format
    else {
        return;
    };
    match orientation {
        Orientation::Euler {
            order,
            is_in_degrees,
            ..
        } => {
            widgets::form_row(ui, "Order", |ui| {
                widgets::choice(ui, order, &EulerOrder::NAMED)
            });
            unit_row(ui, is_in_degrees);
        }
        Orientation::Heading { is_in_degrees, .. } => unit_row(ui, is_in_degrees),
        Orientation::Quaternion(_) => order_row(ui, orientation),
        Orientation::Matrix(_) => {}
    }
}

fn unit_row(ui: &mut Ui, is_in_degrees: &mut bool) {
    let units = [(false, "Radians"), (true, "Degrees")];
    widgets::form_row(ui, "Angles", |ui| {
        widgets::choice(ui, is_in_degrees, &units)
    });
}

/// Only a quaternion in an array has an order.
fn order_row(ui: &mut Ui, quaternion: &mut Orientation) {
    let Some(was_w_first) = quaternion.is_w_first() else {
        return;
    };
    let mut is_w_first = was_w_first;
    let orders = [(true, "w, x, y, z"), (false, "x, y, z, w")];
    widgets::form_row(ui, "Order", |ui| {
        widgets::choice(ui, &mut is_w_first, &orders)
    });
    if let Orientation::Quaternion(places) = quaternion {
        match (was_w_first, is_w_first) {
            (true, false) => places.rotate_right(1),
            (false, true) => places.rotate_left(1),
            _ => {}
        }
    }
}
