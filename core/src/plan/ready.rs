//! The `ready` key: how to tell that a process can be relied on.

use std::net::{Ipv4Addr, TcpStream};
use std::str::FromStr;
use std::time::Duration;

use regex::Regex;

use crate::source::{Address, JoinError, JoinOptions, Network};
use crate::{Cancel, Worker};

const DEFAULT_BROKER: &str = "tcp://localhost:9092";
const CONNECT_TIME: Duration = Duration::from_millis(200);
const RETRY_PERIOD: Duration = Duration::from_millis(100);

#[derive(Clone, Debug)]
pub(super) enum Ready {
    /// Something answers there.
    Answer(Service),
    /// A line of its output matches.
    Log(Regex),
    /// So many seconds have passed.
    Delay(f64),
}

#[derive(Clone, Debug)]
pub(super) enum Service {
    Broker(Address),
    Port(u16),
}

impl FromStr for Ready {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':').unwrap_or((text, "")) {
            ("broker", uri) => {
                let uri = if uri.is_empty() { DEFAULT_BROKER } else { uri };
                match uri.parse() {
                    Ok(address) => Ok(Self::Answer(Service::Broker(address))),
                    Err(error) => Err(format!("{error}")),
                }
            }
            ("port", number) => match number.trim().parse() {
                Ok(port @ 1..) => Ok(Self::Answer(Service::Port(port))),
                _ => Err("a port is a number from 1 to 65535".to_owned()),
            },
            ("log", "") => Err("give a regular expression after log:".to_owned()),
            ("log", pattern) => Regex::new(pattern).map(Self::Log).map_err(|error| {
                let text = error.to_string();
                let cause = text.lines().last().unwrap_or_default();
                cause.trim_start_matches("error: ").to_owned()
            }),
            ("delay", duration) => seconds(duration)
                .map(Self::Delay)
                .ok_or_else(|| "a delay is written as 500ms, 2s or 1.5m".to_owned()),
            _ => Err("write broker, broker:URI, port:N, log:REGEX or delay:2s".to_owned()),
        }
    }
}

fn seconds(duration: &str) -> Option<f64> {
    let duration = duration.trim();
    let unit = duration.trim_start_matches(|it: char| it.is_ascii_digit() || it == '.');
    let number: f64 = duration.strip_suffix(unit)?.parse().ok()?;
    match unit.trim_start() {
        "ms" => Some(number / 1000.0),
        "s" | "" => Some(number),
        "m" => Some(number * 60.0),
        _ => None,
    }
}

impl Service {
    /// It ends once the service answers. With no thread to be had, the test is reported as late.
    pub(super) fn probe(self) -> Option<Worker> {
        let wait =
            move |cancel: Cancel| while !self.answers(&cancel) && cancel.sleep(RETRY_PERIOD) {};
        Worker::spawn("ready", wait).ok()
    }

    fn answers(&self, cancel: &Cancel) -> bool {
        match self {
            Self::Port(port) => {
                let address = (Ipv4Addr::LOCALHOST, *port).into();
                TcpStream::connect_timeout(&address, CONNECT_TIME).is_ok()
            }
            Self::Broker(address) => {
                let options = JoinOptions {
                    cancel: cancel.clone(),
                    ..JoinOptions::default()
                };
                // A refusal is an answer too.
                matches!(
                    Network::join(address, &options),
                    Ok(_)
                        | Err(JoinError::NeedsKeys { .. }
                            | JoinError::Denied { .. }
                            | JoinError::BadReply { .. })
                )
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delay_has_the_units_of_mads() {
        let good = ["250ms", "2", "2 s", "1.5m", ".5s"].map(seconds);
        assert_eq!(good, [0.25, 2.0, 2.0, 90.0, 0.5].map(Some));
        let bad = ["", "s", "-1", "1e3", "1h", "1.2.3"].map(seconds);
        assert_eq!(bad, [None; 6]);
    }
}
