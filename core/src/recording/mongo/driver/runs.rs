//! The runs in a LogWriter's database.

use std::collections::BTreeMap;

use futures_util::TryStreamExt as _;
use mongodb::bson::{RawBsonRef, RawDocument, doc};

use super::client::{Client, Failure};
use super::documents::seconds_of;
use crate::recording::mongo::StoredRun;
use crate::text::{self, excerpt};

pub(super) const INVALID_PREFIX: &str = "invalid_";
const RUN_PREFIX: &str = "simulation_";
/// The collection that has a document for each run.
const CATALOGUE: &str = "simulations";
const ID_KEY: &str = "SimulationId";

/// The latest first. A run whose messages are gone is left out.
pub(super) fn list(client: &Client, names: &[String]) -> Result<Vec<StoredRun>, Failure> {
    let mut runs = BTreeMap::new();
    if names.iter().any(|it| it == CATALOGUE) {
        let catalogue = client.collection(CATALOGUE);
        client.wait(async {
            let mut found = catalogue
                .find(doc! { ID_KEY: { "$type": "string" } })
                .await?;
            while let Some(document) = found.try_next().await? {
                let run = described(&document);
                if collection_of(&run.id, names).is_some() {
                    runs.insert(run.id.clone(), run);
                }
            }
            Ok(())
        })?;
    }
    // LogWriter may have been stopped before it listed a run. A topic can have such a name too.
    for name in names {
        if let Some(id) = name.strip_prefix(RUN_PREFIX)
            && !runs.contains_key(id)
            && let Some(first) = client.wait(client.collection(name).find_one(doc! {}))?
            && first.get_str("Topic").is_ok()
        {
            let run = StoredRun {
                id: id.to_owned(),
                started_at: first.get_datetime("Timestamp").ok().map(seconds_of),
                ..StoredRun::default()
            };
            runs.insert(run.id.clone(), run);
        }
    }
    // An id is the time at which its run began.
    Ok(runs.into_values().rev().collect())
}

/// A platform can choose another prefix than the usual one.
pub(super) fn collection_of<'a>(id: &str, names: &'a [String]) -> Option<&'a String> {
    if let Ok(usual) = names.binary_search(&format!("{RUN_PREFIX}{id}")) {
        return Some(&names[usual]);
    }
    let is_of_run = |name: &&String| {
        let prefix = name
            .strip_suffix(id)
            .filter(|it| !it.starts_with(INVALID_PREFIX));
        prefix.is_some_and(|it| it.is_empty() || it.ends_with('_'))
    };
    names.iter().find(is_of_run)
}

/// Names them, without a full stop.
pub(super) fn sentence(runs: &[StoredRun]) -> String {
    let title = |run: &StoredRun| match run.name.as_str() {
        "" => run.id.clone(),
        name => format!("{} ({name})", run.id),
    };
    match runs {
        [] => "It has no runs at all".to_owned(),
        _ => format!("Its runs are {}", text::list(runs.iter().map(title), 20)),
    }
}

fn described(document: &RawDocument) -> StoredRun {
    let text = |key: &str| excerpt(document.get_str(key).unwrap_or_default(), 300);
    StoredRun {
        id: document.get_str(ID_KEY).unwrap_or_default().to_owned(),
        name: text("Name"),
        description: text("Description"),
        started_at: document.get_datetime("StartTime").ok().map(seconds_of),
        epochs: match document.get("Epochs") {
            Ok(Some(RawBsonRef::Int32(count))) => Some(count.into()),
            Ok(Some(RawBsonRef::Int64(count))) => Some(count),
            _ => None,
        },
    }
}
