//! Keeps asking a server what it has.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;

use super::{AmqpError, Exchange, Survey, Surveyor};
use crate::{Cancel, Waker, Worker};

const PERIOD: Duration = Duration::from_secs(2);
/// A large server is asked less often, so that it spends no more than a twentieth of its time on
/// us.
const REST_PER_EFFORT: u32 = 20;
const RETRY: Duration = Duration::from_secs(10);
/// Each refusal is a line in the server's log.
const RETRY_AFTER_REFUSAL: Duration = Duration::from_secs(60);
const TIMEOUT: Duration = Duration::from_secs(20);

/// Follows one virtual host until it is dropped.
#[derive(Debug)]
pub struct Monitor {
    latest: Arc<ArcSwapOption<Survey>>,
    cancel: Cancel,
}

impl Monitor {
    /// `waker` is called when the answer changes.
    pub fn start(exchange: &Exchange, waker: Waker) -> io::Result<Self> {
        let this = Self {
            latest: Arc::default(),
            cancel: Cancel::default(),
        };
        let exchange = exchange.clone();
        let latest = this.latest.clone();
        let cancel = this.cancel.clone();
        let work = move || {
            let mut surveyor = Surveyor::new(&exchange, TIMEOUT);
            loop {
                let started = Instant::now();
                let survey = match &mut surveyor {
                    Ok(surveyor) => surveyor.survey(),
                    Err(error) => Err(error.clone()),
                };
                let rest = match survey {
                    Ok(_) => PERIOD.max(REST_PER_EFFORT * started.elapsed()),
                    Err(AmqpError::NoManagementRight { .. }) => RETRY_AFTER_REFUSAL,
                    Err(_) => RETRY,
                };
                if latest.load().as_deref() != Some(&survey) {
                    latest.store(Some(survey.into()));
                    waker.wake();
                }
                if !cancel.sleep(rest) {
                    break;
                }
            }
        };
        // Nothing can cancel a request, and closing a window must not wait for one.
        Worker::spawn_with("monitor", this.cancel.clone(), work)?.detach();
        Ok(this)
    }

    /// There is none until the first answer.
    pub fn latest(&self) -> Option<Arc<Survey>> {
        self.latest.load_full()
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}
