use eframe::egui::{Event, Modifiers};

use crate::support::publish;
use crate::user::{watching, wheel};

#[test]
fn the_tree_folds_sorts_and_marks_what_has_gone_silent() {
    let (_site, mut user, publisher) = watching(["1", "2"]);
    for topic in ["lab/a", "lab/b", "lab/b", "lab/b"] {
        publish(&publisher, topic, "{}");
    }
    user.sees("Topic lab/b")
        .clicks("Fold lab")
        .sees_no("Topic lab/a")
        .clicks("Unfold lab");
    user.clicks("Sort by Topic");
    assert!(user.place_of("Topic lab/b").top() < user.place_of("Topic lab/a").top());
    user.sees("t is silent");
}

#[test]
fn among_ten_thousand_topics_the_rows_in_view_stay_put_and_a_filter_finds_one() {
    let (_site, mut user, publisher) = watching(["{}"]);
    (0..10_000).for_each(|n| publish(&publisher, &format!("line/{n:04}"), "{}"));
    user.sees("10,000");
    let pointer = Event::PointerMoved(user.place_of("Topic line/0003").center());
    user.does([pointer.clone(), wheel(-24.0 * 500.0, Modifiers::NONE)])
        .does(vec![pointer; 40]);
    let before = user.place_of("Topic line/0503");
    (0..100).for_each(|n| publish(&publisher, &format!("a{n}"), "{}"));
    let start = std::time::Instant::now();
    user.waits("the tree to be made anew", |_| {
        start.elapsed().as_secs_f64() > 1.5
    });
    assert!((user.place_of("Topic line/0503").top() - before.top()).abs() < 1.0);
    user.types("Filter topics", "a99")
        .sees("Topic a99")
        .sees_no("Topic line/");
}
