use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use mads_core::broker::Command;

use super::queue::MAX_WAITING_JOBS;
use super::*;

struct Done;

impl Outcome for Done {}

#[test]
fn what_an_ended_session_asked_for_is_dropped_but_its_notices_are_shown() {
    let mut effects = Effects::for_test();
    effects.with_files(|outbox| {
        outbox.request(Command::Stop);
        outbox.send(Done);
        outbox.notify(Tone::Good, "Recorded");
    });
    let outcomes = [(); 3].map(|()| effects.next_outcome());
    let accepted = |effects: &Effects| outcomes.each_ref().map(|it| it.is_for(effects.session()));
    assert_eq!(accepted(&effects), [true; 3]);
    effects.next_session();
    assert_eq!(accepted(&effects), [false, false, true]);
}

#[test]
fn a_stalled_disk_refuses_more_jobs_and_does_not_hold_up_the_broker() {
    let mut effects = Effects::for_test();
    let (stall, end_of_stall) = crossbeam_channel::bounded::<()>(0);
    effects.with_files(move |_| end_of_stall.iter().for_each(drop));
    stall.send(()).unwrap();
    (0..MAX_WAITING_JOBS + 2).for_each(|_| effects.with_files(|_| {}));
    assert_eq!(effects.take_requests().len(), 2);
    effects.with_broker(|outbox| outbox.send(Done));
    assert!(effects.next_outcome().take::<Done>().is_some());
    drop(stall);
}

#[test]
fn no_job_outlives_the_window_and_none_is_left_undone() {
    let mut effects = Effects::for_test();
    let done = Arc::new(AtomicUsize::new(0));
    let [a, b, c] = [(); 3].map(|()| done.clone());
    effects.with_files(|_| panic!("the next job must still run"));
    effects.with_files(move |_| _ = a.fetch_add(1, Relaxed));
    effects.with_broker(move |_| _ = b.fetch_add(1, Relaxed));
    effects.spawn(move |_, cancel| {
        cancel.receiver().recv().unwrap_err();
        c.fetch_add(1, Relaxed);
    });
    drop(effects);
    assert_eq!((done.load(Relaxed), Arc::strong_count(&done)), (3, 1));
}
