//! `mads-inspect watch`.

use std::path::PathBuf;

use anyhow::Context as _;
use mads_core::Waker;
use mads_core::alarm::{Announcer, Event, Lookout, Notice, Notifier, Watcher};
use mads_core::signal::{Finding, Outages, SightChange, Signals, SourceId, name_with_sender};
use mads_core::source::{Address, Losses, Source};
use mads_core::text::counted;

use super::{Common, listen};
use crate::awake::{Need, Wakefulness};
use crate::{cli, units};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub listen: listen::Args,

    /// The file with the alarms and their signals
    #[arg(long, value_name = "FILE")]
    signals: PathBuf,

    /// Where alarms put their recordings. It is made if need be
    #[arg(long, value_name = "DIR", default_value = ".")]
    record_dir: PathBuf,

    /// Exit 1 if any alarm was raised, or never had a value
    #[arg(long)]
    fail: bool,
}

/// Tells of what a watcher finds.
struct Reporter<'a> {
    signals: &'a Signals,
    announcer: Option<Announcer>,
    notifier: Option<Notifier>,
    /// Why the last post failed, as far as that has been said.
    posting_failure: Option<String>,
    lookout: Lookout,
    is_json: bool,
    has_failed: bool,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let (signals, webhook) = Signals::read_with_webhook(&args.signals)?;
    let signals = signals.without_sources();
    anyhow::ensure!(
        !signals.alarms.is_empty(),
        "{} has no alarms",
        args.signals.display()
    );
    let mut request = args.listen.request(common)?;
    let _awake = Wakefulness::while_reading(&args.listen.source, Need::Alarms)?;
    std::fs::create_dir_all(&args.record_dir)
        .with_context(|| format!("cannot make {}", args.record_dir.display()))?;
    let mut watcher = Watcher::new(SourceId::default(), args.record_dir.clone());
    watcher.keep(&signals);
    let source = &args.listen.source;
    // In a recording, only the messages of other topics show that time passes in a silence.
    if let Some(topics) = watcher.topics()
        && !matches!(source, Source::Recording(_))
    {
        request.topics = args.listen.subscriptions_for(topics);
    }
    let publishes = signals.alarms.values().any(|it| it.publish.is_some());
    let announcer = match source {
        Source::Network(Address::Publisher(_)) if publishes => {
            anyhow::bail!("an alarm cannot `publish` on a plain publisher")
        }
        Source::Network(_) | Source::Exchange(_) if publishes => {
            Some(Announcer::start(source.clone(), request.join.clone())?)
        }
        _ => None,
    };
    let mut listener = args.listen.open(&request)?;
    if source.is_named_queue() {
        cli::complain(
            "Messages that waited in the queue all arrive now. For their true times, a signal needs a `time`.",
        );
    }
    let notifier = match webhook {
        Some(_) if listener.is_live() => Some(Notifier::start(webhook, None, Waker::default())?),
        _ => None,
    };
    let mut reporter = Reporter {
        signals: &signals,
        announcer,
        notifier,
        posting_failure: None,
        lookout: Lookout::default(),
        is_json: common.json,
        has_failed: false,
    };
    let mut known_losses = Losses::default();
    let mut gaps = match source {
        Source::Recording(location) => location.open().outages(),
        _ => Vec::new(),
    };
    gaps.sort_by(|a, b| a.start.total_cmp(&b.start));
    let mut watch = || -> anyhow::Result<()> {
        loop {
            let asked_at = mads_core::now();
            let next = listener.next()?;
            if listener.is_live() {
                watcher.compare_clocks(mads_core::now(), mads_core::uptime());
                follow_losses(&listener, &mut known_losses, &signals, &mut watcher);
            }
            match next {
                Some(messages) if messages.is_empty() && listener.is_live() => {
                    reporter.report(watcher.wait_until(asked_at))?
                }
                Some(messages) => reporter.report(watcher.add_with_gaps(&messages, &mut gaps))?,
                None => return listener.check_complete(),
            }
            reporter.post_blindness(&watcher);
            listener.confirm();
        }
    };
    let ending = watch();
    reporter.report(watcher.finish())?;
    ending?;
    reporter.announcer.map_or(Ok(()), Announcer::finish)?;
    if let Some(left) = reporter.notifier.map(Notifier::finish) {
        anyhow::ensure!(
            left.waiting == 0,
            "{} could not be posted to the webhook: {}",
            counted(left.waiting, "notice"),
            left.failure.unwrap_or_default()
        );
    }
    if args.fail && reporter.has_failed {
        Err(cli::Exit(1).into())
    } else {
        Ok(())
    }
}

/// The alarms are blind while messages are being missed.
fn follow_losses(
    listener: &listen::Listener,
    known: &mut Losses,
    signals: &Signals,
    watcher: &mut Watcher,
) {
    let losses = listener.losses();
    let home = SourceId::default();
    if losses.outage != known.outage {
        let topics = signals.alarm_topics(&home).into_iter();
        let outages = topics.filter_map(|topic| Some((topic, losses.outage?.to_owned())));
        watcher.set_outages(Outages::from_iter(outages));
    } else if losses.count != known.count {
        watcher.miss(&home, "messages are missing");
    }
    *known = losses;
}

fn tell_of_sight(change: &SightChange) {
    let time = units::moment(change.at);
    let alarm = &change.alarm;
    cli::complain(&match &change.blindness {
        Some(blindness) => format!("{time}  {alarm} is blind: {}.", blindness.cause),
        None => format!("{time}  {alarm} sees again."),
    });
}

impl Reporter<'_> {
    fn post_blindness(&mut self, watcher: &Watcher) {
        let Some(notifier) = &self.notifier else {
            return;
        };
        let overdue = self.lookout.follow(watcher.blind(), mads_core::uptime());
        for (alarm, blindness) in watcher.blind().filter(|it| overdue.contains(it.0)) {
            notifier.send(Notice::blind(alarm, &blindness.cause, mads_core::now()));
        }
        let failure = notifier.status().failure;
        if let Some(cause) = &failure
            && failure != self.posting_failure
        {
            cli::complain(&format!(
                "A post to the webhook is tried again, because {cause}."
            ));
        }
        self.posting_failure = failure;
    }

    fn report(&mut self, events: Vec<Event>) -> std::io::Result<()> {
        for event in events.into_iter().chain(
            self.announcer
                .as_ref()
                .and_then(Announcer::take_failure)
                .map(Event::Trouble),
        ) {
            match event {
                Event::Found(Finding::Changed(change)) => {
                    let rule = self.signals.alarms.get(&change.alarm);
                    if let Some((announcer, topic)) = self
                        .announcer
                        .as_ref()
                        .zip(rule.and_then(|it| it.publish.as_ref()))
                        && change.is_published()
                    {
                        announcer.send(topic, &change);
                    }
                    self.has_failed |= change.is_raised;
                    let time = units::moment(change.time);
                    let cause = rule.map(|it| it.describe()).unwrap_or_default();
                    let title = name_with_sender(&change.alarm, &change.sender);
                    if let Some(notifier) = &self.notifier
                        && change.is_raised
                    {
                        notifier.send(Notice::raised(&title, &cause, change.arrived_at));
                    }
                    match (self.is_json, change.is_raised) {
                        (true, _) if change.is_published() => super::say(change.payload())?,
                        (true, _) => {}
                        (false, true) => super::say(format!("{time}  {title} is raised: {cause}"))?,
                        (false, false) => super::say(format!("{time}  {title} is cleared"))?,
                    }
                }
                Event::Found(Finding::Sight(change)) => tell_of_sight(&change),
                Event::Found(Finding::NeverSaw(alarm)) => {
                    self.has_failed = true;
                    cli::complain(&format!("The alarm {alarm} never had a value."));
                }
                Event::Recording(..) => {}
                Event::Recorded(path, count) => cli::complain(&format!(
                    "Recorded {} in {}.",
                    counted(count as usize, "message"),
                    path.display()
                )),
                Event::Trouble(trouble) => cli::complain(&trouble),
            }
        }
        Ok(())
    }
}
