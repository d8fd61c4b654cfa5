//! What `stats`, `spectrum` and `cycles` share: every sample of some series, from the window's index.

use std::collections::BTreeSet;

use anyhow::Context as _;
use mads_core::index::Index;
use mads_core::series::{Line, Series};
use mads_core::signal::{SeriesKey, Signal};
use mads_core::source::{Request, Source};
use mads_core::topic::Topic;

use super::fields::{self, Chosen};
use super::{Common, listen};
use crate::{cli, folders};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    pub listen: listen::Args,

    #[command(flatten)]
    pub fields: fields::Args,
}

impl Args {
    /// What `measure` makes of each sender's line, with that line's name. A series with no line has
    /// an empty one.
    pub fn each_line<T>(
        &self,
        common: &Common,
        measure: impl Fn(&Line, &Signal) -> T,
    ) -> anyhow::Result<Vec<(String, T)>> {
        let chosen = self.fields.resolve()?;
        self.with_series(common, &chosen, |all| {
            let mut results = Vec::new();
            for (it, series) in chosen.iter().zip(all) {
                for (sender, line) in series.lines() {
                    results.push((it.name_for(sender), measure(line, &it.signal)));
                }
                if series.lines().len() == 0 {
                    results.push((it.name.clone(), measure(&Line::default(), &it.signal)));
                }
            }
            results
        })
    }

    /// What `measure` makes of the whole series of those signals.
    pub fn with_series<T>(
        &self,
        common: &Common,
        chosen: &[Chosen],
        measure: impl Fn(&[&Series]) -> T,
    ) -> anyhow::Result<T> {
        let mut request = self.listen.request(common)?;
        request.needs_epochs = chosen.iter().any(Chosen::needs_epochs);
        let mut index = match self.listen.settled_source() {
            Source::Recording(location) => Index::of_recording(
                location,
                &self.reading(&request, chosen),
                folders::indexes(),
            ),
            _ => Index::temporary(),
        };
        let mut attempt = || -> anyhow::Result<Option<T>> {
            self.build(&mut index, chosen, request.clone())?;
            let mut all = Vec::new();
            for it in chosen {
                let series = index
                    .series(&it.signal.key)
                    .context("the index is incomplete")?;
                all.push(&**series);
                let is_cut = series.lines().any(|(_, line)| line.cut_at().is_some());
                anyhow::ensure!(
                    !is_cut,
                    "the time of {} jumps back too often to be kept. Check its --time, or --split its senders",
                    it.name
                );
                series
                    .notes
                    .shortfall()
                    .inspect(|cause| cli::complain(&format!("{}: {cause}", it.name)));
            }
            let results = measure(&all);
            Ok((!index.drop_damaged()).then_some(results))
        };
        match attempt()? {
            Some(results) => Ok(results),
            // A damaged file of the index has been removed, so the second try builds it anew.
            None => attempt()?.context("the index cannot be read back from the disk"),
        }
    }

    /// All that decides which of a recording's messages are read, and how.
    fn reading(&self, request: &Request, chosen: &[Chosen]) -> String {
        let count = self.listen.count();
        if count.is_none() {
            return request.of_recording();
        }
        // The other fields then matter too, since `-n` counts their messages.
        let topics = topics_of(chosen);
        let topics = Vec::from_iter(topics.iter().map(Topic::as_bytes));
        format!("{}{count:?}{topics:?}", request.of_recording())
    }

    fn build(
        &self,
        index: &mut Index,
        chosen: &[Chosen],
        mut request: Request,
    ) -> anyhow::Result<()> {
        const FAILED: &str = "cannot write the index";
        let keys: Vec<SeriesKey> = chosen.iter().map(|it| it.signal.key.clone()).collect();
        if index.begin(&keys) {
            // `-n` also counts the messages of the fields that the index has already.
            let counted = topics_of(chosen);
            let topics = index.topics().chain(counted.iter().cloned());
            request.topics = self.listen.subscriptions_for(topics);
            if self.listen.count().is_none() {
                request.fields = index.fields();
            }
            let mut listener = self.listen.open(&request)?.with_meter();
            while let Some(messages) = listener.next_of(|it| counted.contains(it.topic()))? {
                index.add(messages).context(FAILED)?;
            }
            listener.check_complete()?;
            listener.confirm();
            index
                .end(std::mem::take(&mut listener.warnings))
                .context(FAILED)?;
        } else {
            index
                .warnings()
                .iter()
                .for_each(|warning| cli::complain(warning));
        }
        Ok(())
    }
}

fn topics_of(chosen: &[Chosen]) -> BTreeSet<Topic> {
    let fields = chosen.iter().flat_map(|it| it.signal.key.fields());
    fields.map(|(_, field)| field.topic.clone()).collect()
}
