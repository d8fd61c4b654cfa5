//! `mads-inspect alarms`.

use mads_core::alarm::{AlarmStatus, Episode};
use mads_core::broker::{AlarmAnswer, AlarmRequest, Command, Reply};
use mads_core::source::Address;
use serde_json::json;

use super::admin::Administered;
use super::{Common, say};
use crate::units;

#[derive(Debug, clap::Args)]
pub struct Args {
    source: Address,

    /// First acknowledge every raising of this alarm
    #[arg(long, value_name = "NAME")]
    acknowledge: Option<String>,
}

pub fn run(args: Args, common: &Common) -> anyhow::Result<()> {
    let mut broker = Administered::at(args.source, common)?;
    let mut status = status_of(&mut broker)?;
    if let Some(name) = args.acknowledge {
        let last = status.episodes.iter().rfind(|it| it.alarm == name);
        anyhow::ensure!(
            last.is_some() || status.blind.contains_key(&name),
            "the broker has no raising of an alarm {name:?}"
        );
        let request = AlarmRequest::Acknowledge {
            number: last.map_or(0, |it| it.number),
            alarm: Some(name),
        };
        broker.ask(|client| client.command(Command::Alarms(request.clone())))?;
        status = status_of(&mut broker)?;
    }
    if common.json {
        say(serde_json::Value::from_iter(
            status.episodes.iter().map(as_json),
        ))?;
    } else if status.episodes.is_empty() {
        say("No alarm has been raised.")?;
    } else {
        status.episodes.iter().try_for_each(|it| say(as_line(it)))?;
    }
    Ok(())
}

fn status_of(broker: &mut Administered) -> anyhow::Result<AlarmStatus> {
    match broker.ask(|client| client.command(Command::Alarms(AlarmRequest::Report)))? {
        Reply::Alarms(AlarmAnswer::Report(report)) => Ok(report.alarms),
        _ => anyhow::bail!("the broker's answer is not about its alarms"),
    }
}

/// On the broker's clock. One whose end nobody saw ends where the watch did.
fn cleared_at(episode: &Episode) -> Option<f64> {
    let length = episode.cleared_at? - episode.raised_at;
    Some(episode.began_at() + length.max(0.0))
}

fn as_json(episode: &Episode) -> serde_json::Value {
    let mut row = json!({
        "alarm": episode.alarm,
        "raised": episode.began_at(),
        "cleared": cleared_at(episode),
        "acknowledged": episode.is_acknowledged,
    });
    if !episode.sender.is_empty() {
        row["sender"] = episode.sender.as_str().into();
    }
    row
}

fn as_line(episode: &Episode) -> String {
    let time = |at| units::local_time(at, "%Y-%m-%d %H:%M:%S");
    let end = match cleared_at(episode) {
        None => "still raised".to_owned(),
        Some(at) if episode.is_cut_short => format!("raised when the watch ended at {}", time(at)),
        Some(at) => format!("cleared at {}", time(at)),
    };
    let seen = if episode.is_acknowledged {
        "acknowledged"
    } else {
        "not acknowledged"
    };
    let Episode { cause, .. } = episode;
    format!(
        "{}  {}: {cause}, {end}, {seen}",
        time(episode.began_at()),
        episode.title()
    )
}
