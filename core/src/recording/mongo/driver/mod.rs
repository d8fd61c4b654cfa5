//! All that needs MongoDB's driver.

mod client;
mod collection;
mod documents;
mod json;
mod reader;
mod runs;

use client::{Client, Failure};
use documents::Layout;
use reader::Merge;

use super::{Database, StoredRun};
use crate::Cancel;
use crate::recording::{Part, Reader};
use crate::text::{self, counted};
use crate::topic::{INFO, Purpose, ReservedTopics, Rule};

/// What is to be read, and what the user should know of the rest.
#[derive(Default)]
struct Plan {
    collections: Vec<(String, Layout)>,
    warnings: Vec<String>,
}

pub(super) fn runs(database: &Database, cancel: &Cancel) -> Result<Vec<StoredRun>, Failure> {
    let (client, names) = Client::open(database, cancel)?;
    runs::list(&client, &names)
}

pub(super) fn read(
    database: &Database,
    part: &Part,
    cancel: &Cancel,
) -> Result<Box<dyn Reader>, Failure> {
    let (client, names) = Client::open(database, cancel)?;
    let plan = match &database.simulation {
        Some(id) => plan_run(&client, &names, id)?,
        None => plan_topics(&client, &names, part)?,
    };
    Ok(Box::new(Merge::begin(database, client, plan, part)?))
}

/// MADS's logger has a collection for each topic.
fn plan_topics(client: &Client, names: &[String], part: &Part) -> Result<Plan, Failure> {
    let runs = runs::list(client, names)?;
    if !runs.is_empty() {
        return Err(Failure::from(format!(
            "it holds runs of SimCES, so add ?simulation=ID. {}",
            runs::sentence(&runs)
        )));
    }
    let watch = part.watch();
    let reserved = ReservedTopics::new(Purpose::Recording, &part.topics);
    let mut plan = Plan::default();
    for name in names.iter().filter(|it| watch.takes(it.as_bytes())) {
        let rule = reserved.rule(name.as_bytes());
        if name == INFO && rule != Rule::Pass {
            plan.warnings.push(format!(
                "The topic {INFO:?} holds agents' settings, so it is read only if it is named."
            ));
        } else {
            let hides_settings = rule == Rule::RemoveSettings;
            plan.collections
                .push((name.clone(), Layout::Logger { hides_settings }));
        }
    }
    Ok(plan)
}

/// LogWriter has a collection for each run, and another for the messages that it found invalid.
fn plan_run(client: &Client, names: &[String], id: &str) -> Result<Plan, Failure> {
    let Some(name) = runs::collection_of(id, names) else {
        return Err(Failure::from(format!(
            "it has no run {:?}. {}",
            text::excerpt(id, 80),
            runs::sentence(&runs::list(client, names)?)
        )));
    };
    let mut plan = Plan::default();
    plan.collections.push((name.clone(), Layout::LogWriter));
    let invalid = format!("{}{name}", runs::INVALID_PREFIX);
    if names.contains(&invalid) {
        let count = client.wait(client.collection(&invalid).estimated_document_count())?;
        plan.warnings.push(format!(
            "LogWriter has set aside {} as invalid, in {invalid:?}.",
            counted(count as usize, "message")
        ));
    }
    Ok(plan)
}
