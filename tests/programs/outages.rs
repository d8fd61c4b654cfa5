//! Subscribers whose link is down. A filter on their socket makes packets vanish, as a cut cable does.

use std::io::{Read as _, Write as _};
use std::net::TcpStream;

use mads_core::broker::Broker;
use socket2::{SockFilter, SockRef};

use crate::support::{Site, until, zmtp};
use crate::{logged, start};

fn subscriber(site: &Site, broker: &Broker, topic: &str) -> TcpStream {
    let mut socket = zmtp::greeted(site.ports[1], "SUB");
    let subscription = zmtp::encoded(&[format!("\x01{topic}")]);
    socket.write_all(&subscription).unwrap();
    until("the subscription", || {
        broker.status().subscribers_of(topic.as_bytes()).count() == 1
    });
    socket
}

fn cut_link(socket: &TcpStream) {
    const RETURN: u16 = 6;
    let drop_all = [SockFilter::new(RETURN, 0, 0, 0)];
    SockRef::from(socket).attach_filter(&drop_all).unwrap();
}

fn mend_link(socket: &TcpStream) {
    SockRef::from(socket).detach_filter().unwrap();
}

fn unanswering(broker: &Broker) -> usize {
    let status = broker.status();
    status.peers.iter().filter(|it| it.is_unanswering).count()
}

#[test]
fn subscribers_are_shown_as_lost_and_then_get_what_waited_or_learn_that_it_overflowed() {
    let site = Site::new("max_queue_mib = 1\n");
    let broker = start(&site);
    let [mut idle, mut busy, mut flooded] =
        ["idle", "busy", "flood"].map(|topic| subscriber(&site, &broker, topic));
    let _frozen = subscriber(&site, &broker, "frozen");
    let mut publisher = zmtp::greeted(site.ports[0], "PUB");
    let mut send = |topic: &str, size: usize, count: usize| {
        let message = zmtp::encoded(&[topic.as_bytes(), &vec![0; size]]);
        publisher.write_all(&message.repeat(count)).unwrap();
    };
    [&idle, &busy, &flooded].into_iter().for_each(cut_link);
    send("busy", 1, 1);
    send("frozen", 1000, 800);
    until("the lost peers", || unanswering(&broker) == 3);
    send("idle", 2, 1);
    send("flood", 1000, 2000);
    logged(&broker, "Overflow");
    assert_eq!(unanswering(&broker), 2, "a frozen peer still answers");

    [&idle, &busy, &flooded].into_iter().for_each(mend_link);
    assert_eq!(zmtp::read_message(&mut idle)[1].len(), 2);
    assert_eq!(zmtp::read_message(&mut busy)[1].len(), 1);
    assert_eq!(flooded.read(&mut [0]).unwrap(), 0);
    until("their return", || unanswering(&broker) == 0);
}

#[test]
fn a_count_of_probes_in_the_file_still_closes() {
    let site =
        Site::new("tcp_keepalive_idle = 1\ntcp_keepalive_intvl = 1\ntcp_keepalive_cnt = 2\n");
    let broker = start(&site);
    let socket = subscriber(&site, &broker, "t");
    cut_link(&socket);
    until("the close", || broker.status().peers.is_empty());
}
