//! The queues that are bound to an exchange.

use eframe::egui::{Response, RichText, Ui};
use mads_core::amqp::{AmqpError, QueueStatus};
use mads_core::health::problem_of_queue;
use mads_core::text::{self, excerpt};
use mads_core::topic::Subscription;

use crate::gui::kit::theme::palette;
use crate::gui::kit::widgets::ROW_HEIGHT;
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::sources::{OpenSource, queues_unknown};
use crate::gui::pages::agents::columns::{self, Column};

#[derive(Clone, Copy)]
enum Kind {
    Name,
    Messages,
    Consumers,
    Incoming,
    Outgoing,
    Bindings,
}

const COLUMNS: [Column<Kind>; 6] = [
    Column::new(Kind::Name, "Queue", 90.0).wide(),
    Column::new(Kind::Messages, "Messages", 56.0),
    Column::new(Kind::Consumers, "Consumers", 64.0),
    Column::new(Kind::Incoming, "In", 38.0).expendable(1),
    Column::new(Kind::Outgoing, "Out", 38.0).expendable(1),
    Column::new(Kind::Bindings, "Bindings", 60.0).wide(),
];

/// An error has no cause while the server has not answered.
pub(super) fn of(
    source: &OpenSource,
) -> Result<Vec<(&QueueStatus, Vec<&Subscription>)>, Option<AmqpError>> {
    let (survey, bound) = source.survey().zip(source.bound()).ok_or(None)?;
    Ok(survey
        .as_ref()
        .map_err(Clone::clone)?
        .queues_of(&bound.exchange.name)?)
}

pub(super) fn queues_ui(ui: &mut Ui, source: &OpenSource) {
    let queues = match of(source) {
        Ok(queues) if queues.is_empty() => {
            return widgets::empty(
                ui,
                icons::FLOW_ARROW,
                "No queue is bound to this exchange, except those of inspectors.",
            );
        }
        Ok(queues) => queues,
        Err(cause) => return widgets::empty(ui, icons::EYE_SLASH, &queues_unknown(cause.as_ref())),
    };
    let mut caption =
        "The server counts every 5 s, so these figures are a few seconds old.".to_owned();
    if queues
        .iter()
        .any(|(it, _)| it.incoming.is_none() || it.consumers.is_none())
    {
        caption += " A ? is one that it does not give.";
    }
    ui.label(RichText::new(caption).small().weak());
    let (table, kinds) = columns::table(ui, "queues", &COLUMNS);
    table.body(|body| {
        body.rows(ROW_HEIGHT, queues.len(), |mut row| {
            let (queue, bindings) = &queues[row.index()];
            for &kind in &kinds {
                row.col(|ui| _ = cell_ui(ui, kind, queue, bindings));
            }
        });
    });
}

fn cell_ui(ui: &mut Ui, kind: Kind, queue: &QueueStatus, bindings: &[&Subscription]) -> Response {
    let count = |count: Option<u64>| count.map_or("?".to_owned(), text::count);
    let rate = |rate: Option<f64>| rate.map_or("?".to_owned(), format::rate);
    match kind {
        Kind::Name => {
            let name = excerpt(&queue.name, 255);
            let (shown, held) = if queue.is_stream {
                (format!("{name} (stream)"), "kept")
            } else {
                (name.clone(), "waiting")
            };
            let spoken = format!(
                "Queue {name}: {} {held}, {} reading",
                count(queue.messages),
                count(queue.consumers)
            );
            widgets::spoken_as(widgets::cell(ui, shown), spoken)
        }
        Kind::Messages if problem_of_queue(queue).is_some() => {
            let text = format!("{} {}", icons::WARNING, count(queue.messages));
            widgets::cell(ui, RichText::new(text).color(palette(ui.visuals()).warning))
        }
        Kind::Messages => widgets::cell(ui, count(queue.messages)),
        Kind::Consumers => ui.label(count(queue.consumers)),
        Kind::Incoming => ui.label(rate(queue.incoming)),
        Kind::Outgoing => ui.label(rate(queue.outgoing)),
        Kind::Bindings => {
            let patterns = text::list(bindings.iter().map(|it| it.text()), 20);
            widgets::cell(ui, RichText::new(patterns).monospace().weak())
        }
    }
}
