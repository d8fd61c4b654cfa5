//! A broker with `--since` or `--until` stands for its journal.

use std::ops::Range;
use std::sync::{Arc, Once};

use anyhow::Context as _;
use mads_core::Cancel;
use mads_core::journal::{Gap, JournalStatus};
use mads_core::recording::{Location, Part, Reader, Recording, RecordingError};
use mads_core::source::{Address, Source};

use super::admin::Administered;
use super::{Common, part};
use crate::cli;

/// A journal that says what it lacks of the part that is read.
#[derive(Debug)]
struct Journal {
    recording: Arc<dyn Recording>,
    status: Arc<JournalStatus>,
    /// A command may read twice.
    telling: Once,
}

/// Puts the journal in the place of such a source.
pub fn stand_in(source: &mut Source, part: &mut part::Args, common: &Common) -> anyhow::Result<()> {
    let Source::Network(address @ (Address::Uri(_) | Address::Room(_))) = &*source else {
        return Ok(());
    };
    if part.span().is_whole() {
        return Ok(());
    }
    part.check_order()?;
    let name = format!("the journal of {address}");
    let mut broker = Administered::at(address.clone(), common)?;
    let (time, status) = broker
        .ask(|client| client.time_and_status())
        .with_context(|| format!("cannot read {name}"))?;
    let journal = status.journal.clone().with_context(|| {
        format!(
            "the broker at {address} keeps no journal, so it has no past messages. \
             Set journal_mib = 1024 in its [{}], and relaunch it",
            status.section
        )
    })?;
    part.count_back_from(time);
    let journal = Journal {
        recording: broker.ask(|client| Ok(client.journal()))?,
        status: journal,
        telling: Once::new(),
    };
    *source = Source::Recording(Location::of_recording(name, Arc::new(journal)));
    Ok(())
}

impl Recording for Journal {
    fn read(&self, part: &Part, cancel: &Cancel) -> Result<Box<dyn Reader>, RecordingError> {
        self.telling.call_once(|| {
            for sentence in part.losses_in(&self.status) {
                cli::complain(&sentence);
            }
        });
        self.recording.read(part, cancel)
    }

    fn outages(&self) -> Vec<Range<f64>> {
        self.status.gaps.iter().map(Gap::span).collect()
    }
}
