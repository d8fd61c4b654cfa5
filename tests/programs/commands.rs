use crate::start;
use crate::support::programs::{BROKER, INSPECT, Running, run};
use crate::support::{Site, publish, receive};

#[test]
fn a_wrong_call_exits_2_and_a_failure_1_in_at_most_two_lines() {
    let cases: [(&str, &[&str], i32, &str); 6] = [
        (BROKER, &["stray"], 2, "stray"),
        (BROKER, &["-s", "absent.ini"], 1, "absent.ini"),
        (INSPECT, &["echo"], 2, "<SOURCE>"),
        (INSPECT, &["echo", "rig:99999"], 2, "65535"),
        (INSPECT, &["pub", "localhost", "t", "{open"], 2, "not JSON"),
        (INSPECT, &["rooms", "--seconds", "NaN"], 2, "seconds"),
    ];
    for (program, args, code, cause) in cases {
        let (exit, _, errors) = run(program, args);
        assert!(
            exit == code && errors.contains(cause) && errors.lines().count() <= 2,
            "{args:?}: {exit} {errors}"
        );
    }
    assert_eq!(
        run(BROKER, &["-v"]).1.trim(),
        concat!("mads-broker ", env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn the_broker_prints_its_banner_and_finds_an_installed_mads_by_its_prefix() {
    let site = Site::new("[filter]\nattachment = '../lib/f.plugin'\n");
    let prefix = site.folder.path();
    for folder in ["etc", "lib"] {
        std::fs::create_dir(prefix.join(folder)).unwrap();
    }
    std::fs::rename(site.path(), prefix.join("etc/mads.ini")).unwrap();
    std::fs::write(prefix.join("lib/f.plugin"), "code").unwrap();
    let mut broker = Running::start(
        BROKER,
        &["-d", "--no-discovery", "--prefix", prefix.to_str().unwrap()],
    );
    let banner: Vec<String> = broker
        .lines()
        .take_while(|line| !line.starts_with("Running as daemon"))
        .collect();
    assert!(
        banner.contains(&format!(
            "Settings are provided on {} (loopback)",
            site.uri()
        )),
        "{banner:?}"
    );
    // Its output is closed now, and it goes on.
    crate::until("the attachment", || {
        site.ask(&["v3.0.0", "settings", "filter"])
            .is_some_and(|reply| reply[2] == b"code")
    });
}

#[test]
fn echo_filters_decodes_and_ends_quietly_when_its_reader_does() {
    let site = Site::new("");
    let _broker = start(&site);
    let mut echo = Running::start(
        INSPECT,
        &["echo", &site.uri(), "--json", "--topic", "rig/+"],
    );
    let publisher = site.publisher("rig/");
    publish(&publisher, "rig/a/b", "1");
    publisher
        .send_multipart(["rig/a", "{\"v\":NaN}"], 0)
        .unwrap();
    publisher
        .send_multipart([&b"rig/b"[..], b"\x05\xff"], 0)
        .unwrap();
    let lines: Vec<serde_json::Value> = echo
        .lines()
        .take(2)
        .map(|line| line.parse().unwrap())
        .collect();
    assert_eq!(
        (&lines[0]["topic"], lines[0]["payload"].to_string()),
        (&"rig/a".into(), "{\"v\":null}".into())
    );
    assert_eq!(
        (&lines[1]["format"], &lines[1]["payload"][0]),
        (&"raw".into(), &"05ff".into())
    );
    publish(&publisher, "rig/c", "1");
    assert_eq!(echo.0.wait().unwrap().code(), Some(0));
}

#[test]
fn pub_delivers_or_says_that_nobody_listens() {
    let site = Site::new("");
    let _broker = start(&site);
    let (exit, _, errors) = run(INSPECT, &["pub", &site.uri(), "t", "1"]);
    assert!(exit == 0 && errors.contains("Nobody subscribes"));
    let (_, subscriber) = site.link("t");
    assert_eq!(
        run(INSPECT, &["pub", &site.uri(), "t", "-5"]),
        (0, String::new(), String::new())
    );
    assert_eq!(receive(&subscriber), "-5");
}

#[test]
fn the_demo_sends_a_batch_of_samples_as_msgpack() {
    let site = Site::new("");
    let _broker = start(&site);
    let subscriber = site.subscriber("vibration");
    let _demo = Running::start(INSPECT, &["demo", &site.uri()]);
    assert_eq!(
        subscriber.recv_multipart(0).unwrap()[1][..6],
        *b"MADS\x01\x01"
    );
    let payload: serde_json::Value = receive(&subscriber).parse().unwrap();
    assert_eq!(payload["samples"].as_array().unwrap().len(), 50);
}

#[test]
fn the_doctor_tells_its_own_broker_from_a_stranger_on_a_port() {
    let site = Site::new("");
    let examine = || {
        run(
            INSPECT,
            &[
                "doctor",
                "--no-discovery",
                "-s",
                site.path().to_str().unwrap(),
            ],
        )
    };
    let squatter = std::net::TcpListener::bind(("127.0.0.1", site.ports[0])).unwrap();
    let (exit, said, _) = examine();
    assert!(
        exit == 1 && said.contains(&format!("{} is held by another program", site.ports[0])),
        "{said}"
    );
    drop(squatter);
    let _broker = start(&site);
    let (exit, said, _) = examine();
    assert!(exit == 0 && said.contains("serves its settings"), "{said}");
}
