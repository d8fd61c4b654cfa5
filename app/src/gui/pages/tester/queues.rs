//! Which queues of an exchange receive a key, by the server's own bindings.

use eframe::egui::{RichText, Ui};
use mads_core::amqp::Route;
use mads_core::text::{counted, excerpt};

use super::marks;
use super::rows::{
    Look, MAX_MISSES, MAX_ROWS, MAX_TRIED, miss_ui, more_ui, name_ui, reason_ui, row_ui,
};
use crate::gui::kit::theme::Tone;
use crate::gui::kit::widgets;
use crate::gui::model::sources::{OpenSource, queues_unknown};

pub fn receivers_ui(ui: &mut Ui, source: &OpenSource, exchange: &str, key: &str) {
    let topology = match source.survey() {
        Some(Ok(topology)) => topology,
        other => {
            return widgets::statement(
                ui,
                Tone::Warning,
                &queues_unknown(other.and_then(|it| it.as_ref().err())),
            );
        }
    };
    if key.is_empty() {
        widgets::hint(
            ui,
            "Type a topic, or pick one, to see which queues receive it.",
        );
        return;
    }
    let routes = match topology.routes(exchange, key.as_bytes()) {
        Ok(routes) => routes,
        Err(error) => return widgets::statement(ui, Tone::Warning, &queues_unknown(Some(&error))),
    };
    widgets::section(
        ui,
        &match routes.len() {
            0 => "No queue receives it".to_owned(),
            count => format!("Received by {}", counted(count, "queue")),
        },
    );
    for route in routes.iter().take(MAX_ROWS) {
        route_ui(ui, route, exchange, key);
    }
    more_ui(ui, routes.len(), MAX_ROWS);

    let mut others = topology.queues_of(exchange).unwrap_or_default();
    others.retain(|(queue, _)| {
        routes
            .binary_search_by(|it| it.queue.name.cmp(&queue.name))
            .is_err()
    });
    let mut misses = Vec::from_iter(others.iter().take(MAX_TRIED).filter_map(
        |(queue, bindings)| {
            let misses = bindings
                .iter()
                .filter_map(|it| Some((&queue.name, it.text(), it.miss(key)?)));
            misses.min_by_key(|(.., miss)| !miss.is_slip)
        },
    ));
    misses.sort_by_key(|(.., miss)| !miss.is_slip);
    for (queue, binding, miss) in misses.iter().take(MAX_MISSES) {
        miss_ui(ui, queue, &format!("{binding:?}"), miss);
    }
    more_ui(ui, others.len(), misses.len().min(MAX_MISSES));
}

fn route_ui(ui: &mut Ui, route: &Route<'_>, exchange: &str, key: &str) {
    let mut reason = format!("bound with \"{}\"", excerpt(route.binding.text(), 60));
    if route.exchange != exchange {
        reason += &format!(
            " to {}, which gets it from here",
            excerpt(route.exchange, 60)
        );
    }
    if route.queue.consumers == Some(0) {
        reason += "; nobody reads it now";
    }
    let look = Look::of_tone(Tone::Good, ui);
    let headline = |ui: &mut Ui| {
        let spoken = format!("{} receives it", excerpt(&route.queue.name, 60));
        widgets::spoken_as(name_ui(ui, &route.queue.name), spoken);
        ui.label(RichText::new("receives it").color(look.colour));
    };
    row_ui(ui, look, headline, |ui| {
        marks::short_topic_ui(ui, key, route.binding, 0.5);
        reason_ui(ui, &reason);
    });
}
