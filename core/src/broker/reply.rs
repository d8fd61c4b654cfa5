//! The settings protocol: a request in, a reply out.

use jiff::Zoned;

use crate::clock;
use crate::settings::{Endpoint, Settings};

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
    pub timecode_fps: u32,
    /// From [`transport_offer`].
    pub transport: String,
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
            [version, b"clock", ..] => Self::Clock { version },
            [version, ..] => Self::Other { version },
            [] => Self::Other {
                version: crate::PROTOCOL_VERSION.as_bytes(),
            },
        }
    }
}

impl Answers {
    /// The reply, less any attachment. It repeats the requester's version, which is the only one
    /// that an agent accepts.
    pub(crate) fn reply(&self, request: &Request<'_>, arrived: &Zoned) -> Vec<Vec<u8>> {
        let micros = |time: jiff::Timestamp| time.as_microsecond().to_string().into_bytes();
        match *request {
            Request::Settings { version, .. } => {
                let frames = version.into_iter().chain([self.settings.text().as_bytes()]);
                frames.map(Vec::from).collect()
            }
            Request::Timecode => {
                vec![format!("{:.6}", clock::timecode(arrived, self.timecode_fps)).into()]
            }
            Request::Transport => vec![self.transport.clone().into()],
            Request::Clock { version } => {
                vec![
                    version.into(),
                    micros(arrived.timestamp()),
                    micros(jiff::Timestamp::now()),
                ]
            }
            Request::Other { version } => vec![version.into()],
        }
    }

    /// The file to send along, as the settings name it. The request only chooses the section.
    pub(crate) fn attachment(&self, request: &Request<'_>) -> Option<&str> {
        let Request::Settings {
            version: Some(_),
            agent: Some(agent),
        } = request
        else {
            return None;
        };
        self.settings.attachment_of(agent)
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
        Answers {
            settings: Settings::parse(INI).unwrap(),
            timecode_fps: 25,
            transport: transport_offer(
                &[None, Some(Endpoint::Ipc("/b".into())), None],
                false,
                "h/1",
            ),
        }
    }

    fn ask(frames: &[&str]) -> (Vec<String>, Option<String>) {
        let frames: Vec<&[u8]> = frames.iter().map(|frame| frame.as_bytes()).collect();
        let (answers, request) = (answers(), Request::parse(&frames));
        let reply = answers.reply(&request, &"1970-01-01T00:00:01.05Z[UTC]".parse().unwrap());
        let text = reply
            .into_iter()
            .map(|frame| String::from_utf8(frame).unwrap());
        (
            text.collect(),
            answers.attachment(&request).map(str::to_owned),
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
