//! Posts problems to a webhook, on a thread of its own, and tries again until each is taken.

mod queue;
mod request;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, select};
use parking_lot::Mutex;
pub use queue::Notice;
use queue::Queue;
use serde::{Deserialize, Serialize};

use crate::rate_limit::RateLimit;
use crate::signal::Webhook;
use crate::{Cancel, Waker, Worker};

/// This many posts may follow each other at once. After that, one goes in each period.
const BURST: u32 = 10;
const PERIOD_SECONDS: f64 = 60.0;
/// After a failure it waits for the first of these, and twice as long each time up to the second.
const FIRST_RETRY_SECONDS: f64 = 1.0;
const LONGEST_RETRY_SECONDS: f64 = 60.0;
const IDLE_SECONDS: f64 = 3600.0;

/// Dropping it makes a last attempt to post what waits.
#[derive(Debug)]
pub struct Notifier {
    shared: Arc<Mutex<Shared>>,
    wake_courier: Waker,
    _worker: Worker,
}

/// How the posting goes. It never has the address.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NotifierStatus {
    /// Whether there is a webhook.
    pub is_set: bool,
    /// How many different notices wait.
    pub waiting: usize,
    /// Why the last attempt to post them failed.
    pub failure: Option<String>,
    /// The latest test of this webhook.
    pub test: Option<WebhookTest>,
}

/// What has become of a test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WebhookTest {
    /// There is no answer yet.
    Sending,
    /// The server has taken it.
    Taken,
    /// It has not, for this reason.
    Failed(String),
}

#[derive(Debug, Default)]
struct Shared {
    webhook: Option<Webhook>,
    queue: Queue,
    failure: Option<String>,
    test: Option<WebhookTest>,
    /// The uptime before which a failed post is not tried again.
    retry_at: f64,
}

/// The thread's side.
struct Courier {
    shared: Arc<Mutex<Shared>>,
    file: Option<PathBuf>,
    /// How many notices the file has, if it has those that wait.
    stored: Option<usize>,
    limit: RateLimit,
    retry_seconds: f64,
    waker: Waker,
    cancel: Cancel,
}

impl Notifier {
    /// What is not taken waits in `file`, for the next notifier. `waker` is called when the status
    /// changes.
    pub fn start(webhook: Option<Webhook>, file: Option<&Path>, waker: Waker) -> io::Result<Self> {
        let mut shared = Shared::default();
        if let Some(file) = file {
            match Queue::read(file) {
                Ok(queue) => shared.queue = queue,
                Err(error) => shared.failure = Some(error.to_string()),
            }
        }
        shared.webhook = webhook;
        let shared = Arc::new(Mutex::new(shared));
        let (wake_courier, news) = Waker::channel();
        let cancel = Cancel::default();
        let courier = Courier {
            shared: shared.clone(),
            file: file.map(Path::to_owned),
            stored: None,
            limit: RateLimit::new(BURST, PERIOD_SECONDS),
            retry_seconds: FIRST_RETRY_SECONDS,
            waker,
            cancel: cancel.clone(),
        };
        Ok(Self {
            shared,
            wake_courier,
            _worker: Worker::spawn_with("notifier", cancel, move || courier.run(&news))?,
        })
    }

    /// What waits goes to the new one. With none, it is dropped.
    pub(crate) fn direct(&self, webhook: Option<Webhook>) {
        let mut shared = self.shared.lock();
        if shared.webhook == webhook {
            return;
        }
        let mut next = Shared::default();
        if webhook.is_some() {
            next.queue = std::mem::take(&mut shared.queue);
        }
        *shared = Shared { webhook, ..next };
        self.wake_courier.wake();
    }

    /// Returns at once.
    pub fn send(&self, notice: Notice) {
        let mut shared = self.shared.lock();
        if shared.webhook.is_some() {
            shared.queue.add(notice);
            self.wake_courier.wake();
        }
    }

    /// Has one post tried, whatever else waits. The status tells how that goes.
    pub(crate) fn test(&self) {
        self.shared.lock().test = Some(WebhookTest::Sending);
        self.wake_courier.wake();
    }

    /// How it is now.
    pub fn status(&self) -> NotifierStatus {
        self.shared.lock().status()
    }

    /// Makes the last attempt, and says how that has gone.
    pub fn finish(self) -> NotifierStatus {
        let shared = self.shared.clone();
        drop(self);
        shared.lock().status()
    }
}

impl Shared {
    fn status(&self) -> NotifierStatus {
        NotifierStatus {
            is_set: self.webhook.is_some(),
            waiting: self.queue.len(),
            failure: self.failure.clone(),
            test: self.test.clone(),
        }
    }
}

impl Courier {
    fn run(mut self, news: &Receiver<()>) {
        while !self.cancel.is_cancelled() {
            self.test();
            let wait = self.seconds_until_due();
            if wait <= 0.0 {
                self.post(self.limit.allowed(crate::uptime()));
                continue;
            }
            self.store();
            select! {
                recv(news) -> _ => {}
                recv(self.cancel.receiver()) -> _ => {}
                default(Duration::from_secs_f64(wait)) => {}
            }
        }
        let ending_at = Instant::now();
        let has_failed = self.shared.lock().failure.is_some();
        // The next notifier has the file, but nobody else would post without one.
        if !has_failed || self.file.is_none() {
            while ending_at.elapsed() < request::LAST_WAIT && self.post(1) {}
        }
        self.stored = None;
        self.store();
    }

    fn seconds_until_due(&self) -> f64 {
        let now = crate::uptime();
        let shared = self.shared.lock();
        if shared.queue.len() == 0 || shared.webhook.is_none() {
            return IDLE_SECONDS;
        }
        self.limit.wait(now).max(shared.retry_at - now)
    }

    /// Returns whether a post was taken.
    fn post(&mut self, allowed: usize) -> bool {
        let shared = self.shared.lock();
        let Some((webhook, post)) = shared.webhook.clone().zip(shared.queue.next_post(allowed))
        else {
            return false;
        };
        drop(shared);
        let outcome = request::post(&webhook, &post.notice, &self.cancel);
        let is_taken = outcome.is_ok();
        let mut shared = self.shared.lock();
        if shared.webhook != Some(webhook) {
            return false;
        }
        shared.failure = outcome.err();
        if is_taken {
            shared.queue.remove(&post, crate::now());
            self.stored = None;
            self.limit.count(crate::uptime());
            self.retry_seconds = FIRST_RETRY_SECONDS;
        } else {
            shared.retry_at = crate::uptime() + self.retry_seconds;
            self.retry_seconds = (2.0 * self.retry_seconds).min(LONGEST_RETRY_SECONDS);
        }
        drop(shared);
        self.waker.wake();
        is_taken
    }

    fn test(&self) {
        let shared = self.shared.lock();
        let (Some(WebhookTest::Sending), Some(webhook)) = (&shared.test, shared.webhook.clone())
        else {
            return;
        };
        drop(shared);
        let text = format!("This is a test from the broker on {}.", crate::host::name());
        let notice = Notice::new("test", &text, crate::now());
        let outcome = request::post(&webhook, &notice, &self.cancel);
        let mut shared = self.shared.lock();
        if shared.webhook == Some(webhook) {
            if outcome.is_ok() {
                shared.retry_at = 0.0;
            }
            shared.test = Some(outcome.map_or_else(WebhookTest::Failed, |()| WebhookTest::Taken));
        }
        drop(shared);
        self.waker.wake();
    }

    /// Writes the file if it would differ in more than a count.
    fn store(&mut self) {
        let Some(file) = &self.file else { return };
        let mut queue = self.shared.lock().queue.clone();
        if self.stored.replace(queue.len()) != Some(queue.len())
            && let Err(error) = queue.write(file)
        {
            let failure = format!("what waits cannot be stored: {error}");
            self.shared.lock().failure.get_or_insert(failure);
        }
    }
}
