//! The queues that are bound to an exchange.

use eframe::egui::{RichText, Ui};
use mads_core::amqp::{AmqpError, QueueStatus};
use mads_core::health::problem_of_queue;
use mads_core::text::{self, excerpt};
use mads_core::topic::Subscription;

use crate::gui::kit::theme::palette;
use crate::gui::kit::widgets::ROW_HEIGHT;
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::sources::{OpenSource, queues_unknown};

const COLUMNS: [(&str, f32); 6] = [
    ("Queue", 0.3),
    ("Messages", 0.11),
    ("Consumers", 0.11),
    ("In", 0.09),
    ("Out", 0.09),
    ("Bindings", 0.3),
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
    widgets::table(ui, "queues", &COLUMNS).body(|body| {
        body.rows(ROW_HEIGHT, queues.len(), |mut row| {
            let (queue, bindings) = &queues[row.index()];
            let name = excerpt(&queue.name, 255);
            let [messages, consumers] =
                [queue.messages, queue.consumers].map(|it| it.map_or("?".to_owned(), text::count));
            let [incoming, outgoing] =
                [queue.incoming, queue.outgoing].map(|it| it.map_or("?".to_owned(), format::rate));
            let (shown, held) = match queue.is_stream {
                true => (format!("{name} (stream)"), "kept"),
                false => (name.clone(), "waiting"),
            };
            row.col(|ui| {
                _ = widgets::spoken_as(
                    widgets::cell(ui, &shown),
                    format!("Queue {name}: {messages} {held}, {consumers} reading"),
                )
            });
            row.col(|ui| {
                let colours = palette(ui.visuals());
                ui.label(
                    RichText::new(messages)
                        .color(problem_of_queue(queue).map_or(colours.text, |_| colours.warning)),
                );
            });
            for text in [consumers, incoming, outgoing] {
                row.col(|ui| _ = ui.label(text));
            }
            row.col(|ui| {
                _ = widgets::cell(
                    ui,
                    RichText::new(text::list(bindings.iter().map(|it| it.text()), 20))
                        .monospace()
                        .weak(),
                )
            });
        });
    });
}
