//! `mads-inspect top`.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal as _, Write as _};
use std::time::{Duration, Instant};

use crossterm::{cursor, queue, terminal};
use mads_core::text::printable;
use mads_core::topic::Topic;
use mads_core::wire::Message;
use mads_core::{Elapsed, Value, text};

use super::{Common, listen, say};
use crate::{cli, units};

const REDRAW_PERIOD: Duration = Duration::from_secs(1);
/// Further topics are counted together, so that memory has a bound.
const MAX_TOPICS: usize = 100_000;
const MAX_TOPIC_BYTES: usize = 1024;

#[derive(Default)]
struct Tally {
    topics: BTreeMap<Topic, Count>,
    unlisted: u64,
    elapsed: Elapsed,
}

#[derive(Clone, Copy, Default)]
struct Count {
    messages: u64,
    bytes: u64,
    /// The messages and bytes at the last redraw.
    drawn: (u64, u64),
}

pub fn run(args: &listen::Args, common: &Common) -> anyhow::Result<()> {
    let mut request = args.request(common)?;
    request.consumer.confirms_late = true;
    let mut listener = args.open(&request)?.with_meter();
    let is_live = listener.is_live();
    let redraws = is_live && !common.json && io::stdout().is_terminal();
    let mut tally = Tally::default();
    let started_at = Instant::now();
    let mut drawn_at: Instant = started_at;
    let mut drawn_lines: u16 = 0;
    let ending = loop {
        match listener.next() {
            Ok(Some(messages)) => {
                for message in &messages {
                    tally.add(message);
                }
            }
            Ok(None) => break Ok(()),
            Err(error) if is_live => break Err(error),
            Err(error) => return Err(error),
        }
        if redraws && drawn_at.elapsed() >= REDRAW_PERIOD {
            let seconds = std::mem::replace(&mut drawn_at, Instant::now())
                .elapsed()
                .as_secs_f64();
            drawn_lines = redraw(drawn_lines, &tally.lines(seconds))?;
            listener.confirm();
            for count in tally.topics.values_mut() {
                count.drawn = (count.messages, count.bytes);
            }
        }
    };
    listener.check_complete()?;
    listener.hide_meter();
    if redraws {
        redraw(drawn_lines, &[])?;
    }
    for count in tally.topics.values_mut() {
        count.drawn = (0, 0);
    }
    let seconds = if is_live {
        started_at.elapsed().as_secs_f64()
    } else {
        tally.elapsed.seconds()
    };
    if tally.unlisted > 0 {
        cli::complain(&format!(
            "{} messages are not listed: the limit is 100,000 topics, with names of up to 1,024 \
             bytes.",
            tally.unlisted
        ));
    }
    if common.json {
        say(tally.json(seconds))?
    } else {
        tally.lines(seconds).iter().try_for_each(say)?
    }
    listener.confirm();
    ending
}

/// Replaces the lines that were drawn with as many of these as fit, and gives their number.
fn redraw(drawn: u16, lines: &[String]) -> io::Result<u16> {
    let (width, height) = terminal::size()
        .ok()
        .filter(|size| size.0 > 0)
        .unwrap_or((80, 24));
    let mut out = io::BufWriter::new(io::stdout().lock());
    if drawn > 0 {
        queue!(
            out,
            cursor::MoveToPreviousLine(drawn),
            terminal::Clear(terminal::ClearType::FromCursorDown)
        )?;
    }
    let shown = &lines[..lines.len().min(height.saturating_sub(1).into())];
    for line in shown {
        writeln!(
            out,
            "{}",
            String::from_iter(printable(line).chars().take(usize::from(width) - 1))
        )?;
    }
    out.flush()?;
    Ok(shown.len() as u16)
}

impl Tally {
    fn add(&mut self, message: &Message) {
        self.elapsed.advance(message.received_at());
        let has_room = self.topics.len() < MAX_TOPICS && message.topic().len() <= MAX_TOPIC_BYTES;
        if has_room && !self.topics.contains_key(message.topic()) {
            self.topics.insert(message.topic().into(), Count::default());
        }
        match self.topics.get_mut(message.topic()) {
            Some(count) => {
                (count.messages, count.bytes) =
                    (count.messages + 1, count.bytes + message.size() as u64)
            }
            None => self.unlisted += 1,
        }
    }

    /// The busiest first, with rates over the `seconds` since the last redraw.
    fn lines(&self, seconds: f64) -> Vec<String> {
        let mut topics: Vec<(&Topic, &Count)> = self.topics.iter().collect();
        topics.sort_by_key(|(_, count)| std::cmp::Reverse(count.messages - count.drawn.0));
        let line =
            |[a, b, c, d, topic]: [&str; 5]| format!("{a:>12} {b:>10} {c:>10} {d:>11}  {topic}");
        let rows = topics.into_iter().map(|(topic, count)| {
            line([
                &text::count(count.messages),
                &format!(
                    "{:.1}/s",
                    per_second(count.messages - count.drawn.0, seconds)
                ),
                &units::bytes(count.bytes as f64),
                &format!(
                    "{}/s",
                    units::bytes(per_second(count.bytes - count.drawn.1, seconds))
                ),
                &topic.label(),
            ])
        });
        [line(["Messages", "Rate", "Size", "Bandwidth", "Topic"])]
            .into_iter()
            .chain(rows)
            .collect()
    }

    fn json(&self, seconds: f64) -> Value {
        let entry = |(topic, count): (&Topic, &Count)| {
            let figures = Value::object([
                ("messages", Value::Integer(count.messages.into())),
                ("bytes", Value::Integer(count.bytes.into())),
                ("rate", per_second(count.messages, seconds).into()),
            ]);
            (topic.to_string(), figures)
        };
        Value::Object(self.topics.iter().map(entry).collect())
    }
}

fn per_second(amount: u64, seconds: f64) -> f64 {
    if seconds > 0.0 {
        amount as f64 / seconds
    } else {
        0.0
    }
}
