//! The order of a plan: by name, where each table follows the one that its `after` names.

use std::collections::{BTreeMap, BTreeSet};

use super::table::Entry;
use crate::text::{excerpt, list};

pub(super) fn of<'a>(entries: &'a [Entry<'a>]) -> Result<Vec<&'a Entry<'a>>, String> {
    let by_name = BTreeMap::from_iter(entries.iter().map(|it| (it.table.name, it)));
    let mut placed = BTreeSet::new();
    let mut ordered = Vec::new();
    for &first in by_name.values() {
        let mut chain: Vec<&Entry> = Vec::new();
        let mut entry = first;
        while !placed.contains(entry.table.name) {
            let name = entry.table.name;
            if let Some(start) = chain.iter().position(|it| it.table.name == name) {
                let circle = list(chain[start..].iter().map(|it| it.table.name), 8);
                let fault = format!("makes it wait for itself, through {circle}");
                return Err(entry.table.remark(&["after"], &fault));
            }
            chain.push(entry);
            let Some(after) = entry.after else { break };
            entry = by_name.get(after).ok_or_else(|| {
                let fault = format!("names {}, which is not a process", excerpt(after, 80));
                entry.table.remark(&["after"], &fault)
            })?;
        }
        placed.extend(chain.iter().map(|it| it.table.name));
        ordered.extend(chain.into_iter().rev());
    }
    for entry in entries {
        if let Some((table, number)) = entry.table.name.rsplit_once('[')
            && let Some(Ok(number)) = number.strip_suffix(']').map(str::parse::<u64>)
            && let Some(scaled) = by_name.get(table)
            && (1..=scaled.scale).contains(&number)
        {
            return Err(entry.table.remark(&[], "is also the name of an instance"));
        }
    }
    Ok(ordered)
}
