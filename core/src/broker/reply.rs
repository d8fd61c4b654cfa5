//! The settings protocol: a request in, a reply out.

use std::path::PathBuf;

use bytes::Bytes;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::edit::envelope::Offer;
use crate::clock;
use crate::settings::{Endpoint, Prefix, Settings};

/// What a request asks for.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Request<'a> {
    /// Agents up to 1.2 send no version.
    Settings {
        version: Option<&'a [u8]>,
        agent: Option<&'a str>,
    },
    Timecode,
    Transport,
    /// Ours: where the broker can be administered.
    Admin {
        version: &'a [u8],
    },
    Clock {
        version: &'a [u8],
    },
    /// An unknown command, or no command at all.
    Other {
        version: &'a [u8],
    },
}

/// What replies are made from.
#[derive(Debug)]
pub(crate) struct Answers {
    pub settings: Settings,
    /// Their text, of which all replies share one copy.
    text: Bytes,
    timecode_fps: u32,
    zone: TimeZone,
    /// From [`transport_offer`].
    transport: String,
    offer: Bytes,
    prefix: Prefix,
}

impl<'a> Request<'a> {
    /// Reads the frames after the envelope. Any frames are some request.
    pub(crate) fn parse(frames: &[&'a [u8]]) -> Self {
        let name = |rest: &[&'a [u8]]| match rest {
            [name] => str::from_utf8(name).ok(),
            _ => None,
        };
        match *frames {
            [b"settings", ref rest @ ..] => Self::Settings {
                version: None,
                agent: name(rest),
            },
            [version, b"settings", ref rest @ ..] => Self::Settings {
                version: Some(version),
                agent: name(rest),
            },
            [b"timecode", ..] | [_, b"timecode", ..] => Self::Timecode,
            [_, b"transport", ..] => Self::Transport,
            [version, b"admin", ..] => Self::Admin { version },
            [version, b"clock", ..] => Self::Clock { version },
            [version, ..] => Self::Other { version },
            [] => Self::Other {
                version: crate::PROTOCOL_VERSION.as_bytes(),
            },
        }
    }
}

impl Answers {
    pub(crate) fn new(
        settings: &Settings,
        timecode_fps: u32,
        transport: String,
        prefix: Prefix,
    ) -> Self {
        let text = Bytes::copy_from_slice(settings.text().as_bytes());
        Self {
            settings: settings.clone(),
            text,
            timecode_fps,
            zone: TimeZone::system(),
            transport,
            offer: Bytes::new(),
            prefix,
        }
    }

    pub(super) fn offering(self, offer: &Offer) -> Self {
        let offer = Offer {
            etag: self.settings.tag().to_string(),
            ..offer.clone()
        };
        Self {
            offer: serde_json::to_vec(&offer).unwrap_or_default().into(),
            ..self
        }
    }

    /// The reply, less any attachment. It repeats the requester's version, which is the only one
    /// that an agent accepts. `now` is in seconds since the Unix epoch.
    pub(crate) fn reply(&self, request: &Request<'_>, now: f64) -> Vec<Bytes> {
        let now = Timestamp::from_microsecond((now * 1e6).round() as i64).unwrap_or_default();
        match *request {
            Request::Settings { version, .. } => version
                .map(Bytes::copy_from_slice)
                .into_iter()
                .chain([self.text.clone()])
                .collect(),
            Request::Timecode => {
                let timecode = clock::timecode(&now.to_zoned(self.zone.clone()), self.timecode_fps);
                vec![format!("{timecode:.6}").into()]
            }
            Request::Transport => vec![self.transport.clone().into()],
            Request::Admin { version } => vec![Bytes::copy_from_slice(version), self.offer.clone()],
            // The request is answered in the turn in which it arrives.
            Request::Clock { version } => {
                let micros = Bytes::from(now.as_microsecond().to_string());
                vec![Bytes::copy_from_slice(version), micros.clone(), micros]
            }
            Request::Other { version } => vec![Bytes::copy_from_slice(version)],
        }
    }

    /// The file to send along, as the settings name it. The request only chooses the section.
    pub(crate) fn attachment(&self, request: &Request<'_>) -> Option<PathBuf> {
        let Request::Settings {
            version: Some(_),
            agent: Some(agent),
        } = request
        else {
            return None;
        };
        Some(self.prefix.attachment(self.settings.attachment_of(agent)?))
    }
}

/// The reply to `transport`, given the frontend's, the backend's and the settings' socket files.
pub(super) fn transport_offer(
    ipc: &[Option<Endpoint>; 3],
    curve: bool,
    host_token: &str,
) -> String {
    let [frontend, backend, settings] = ipc
        .each_ref()
        .map(|at| at.as_ref().map(Endpoint::to_string).unwrap_or_default());
    serde_json::json!({
        "curve": curve,
        "host_token": host_token,
        "ipc": { "backend": backend, "frontend": frontend, "settings": settings },
    })
    .to_string()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const INI: &str = "[a]\nattachment = 'a.plugin'\n";

    fn answers() -> Answers {
        let transport = transport_offer(
            &[None, Some(Endpoint::Ipc("/b".into())), None],
            false,
            "h/1",
        );
        let answers = Answers::new(
            &Settings::parse(INI).unwrap(),
            25,
            transport,
            Prefix::at("/mads".as_ref()),
        );
        Answers {
            zone: TimeZone::UTC,
            ..answers
        }
    }

    fn ask(frames: &[&str]) -> (Vec<String>, Option<String>) {
        let frames: Vec<&[u8]> = frames.iter().map(|frame| frame.as_bytes()).collect();
        let answers = answers();
        let request = Request::parse(&frames);
        let reply = answers.reply(&request, 1.05);
        let text = reply
            .into_iter()
            .map(|frame| String::from_utf8(frame.into()).unwrap());
        (
            text.collect(),
            answers
                .attachment(&request)
                .map(|path| path.file_name().unwrap().to_string_lossy().into()),
        )
    }

    #[test]
    fn each_request_gets_its_reply() {
        let offer = r#"{"curve":false,"host_token":"h/1","ipc":{"backend":"ipc:///b","frontend":"","settings":""}}"#;
        let cases: [(&[&str], &[&str]); 8] = [
            (&["v1.3.0", "settings", "b"], &["v1.3.0", INI]),
            (&["nodot", "settings"], &["nodot", INI]),
            (&["settings", "b"], &[INI]),
            (&["vv3.0.0", "timecode"], &["1.040000"]),
            (&["timecode"], &["1.040000"]),
            (&["v3.0.0", "transport", "b"], &[offer]),
            (&["v3.0.0", "dance"], &["v3.0.0"]),
            (&[""], &[""]),
        ];
        for (request, reply) in cases {
            assert_eq!(ask(request).0, reply, "{request:?}");
        }
        assert_eq!(ask(&["v3.0.0", "clock"]).0[..2], ["v3.0.0", "1050000"]);
    }

    #[test]
    fn an_attachment_goes_only_to_an_agent_that_names_its_section_and_can_take_it() {
        assert_eq!(
            ask(&["v3.0.0", "settings", "a"]).1.as_deref(),
            Some("a.plugin")
        );
        for request in [
            &["settings", "a"][..],
            &["v", "settings", "a", "x"],
            &["v", "settings", "a.plugin"],
        ] {
            assert_eq!(ask(request).1, None, "{request:?}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn every_request_is_answered(
            frames in proptest::collection::vec("settings|timecode|clock|transport|a|.{0,3}", 0..5),
        ) {
            let frames: Vec<&str> = frames.iter().map(String::as_str).collect();
            prop_assert!(!ask(&frames).0.is_empty());
        }
    }
}
