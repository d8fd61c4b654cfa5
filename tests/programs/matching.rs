use mads_core::topic::{Subscription, Syntax};

/// What libzmq lets through to a subscriber, in order.
fn received(prefix: &str, topics: &[String]) -> Vec<String> {
    let context = zmq::Context::new();
    let publisher = context.socket(zmq::XPUB).unwrap();
    let subscriber = context.socket(zmq::SUB).unwrap();
    publisher.bind("inproc://matching").unwrap();
    subscriber.connect("inproc://matching").unwrap();
    subscriber.set_subscribe(prefix.as_bytes()).unwrap();
    publisher.recv_bytes(0).unwrap();
    for topic in topics.iter() {
        publisher.send(topic, 0).unwrap();
    }
    // In one process a sent message is already in the subscriber's queue.
    std::iter::from_fn(|| subscriber.recv_string(zmq::DONTWAIT).ok())
        .map(Result::unwrap)
        .collect()
}

#[test]
fn our_prefixes_agree_with_libzmq() {
    let mut random = fastrand::Rng::with_seed(9090);
    let mut word = |most: usize| -> String {
        (0..random.usize(0..=most))
            .map(|_| {
                random
                    .choice(['a', 'A', 'è', 'é', ' ', '/', '+', '#', '*', '\0'])
                    .unwrap()
            })
            .collect()
    };
    let topics: Vec<String> = (0..500).map(|_| word(4)).collect();
    let mut matches = 0;
    for _ in 0..200 {
        let text = word(3);
        let ours = |syntax: Syntax| {
            let subscription = Subscription::new(syntax, &text);
            Vec::from_iter(
                topics
                    .iter()
                    .filter(|topic| subscription.matches(topic.as_bytes()))
                    .cloned(),
            )
        };
        assert_eq!(ours(Syntax::Prefix), received(&text, &topics), "{text:?}");
        let through = received(
            Subscription::new(Syntax::Mads, &text).wire_prefix(),
            &topics,
        );
        assert!(
            ours(Syntax::Mads)
                .iter()
                .all(|topic| through.contains(topic)),
            "{text:?}"
        );
        matches += ours(Syntax::Prefix).len();
    }
    assert!(matches > 1000);
}
