//! Opening a MongoDB database, against a real server.

use mongodb::bson::doc;

use crate::support::Site;
use crate::support::mongo::{Mongod, logged};
use crate::support::simulation::{epoch, power, ready, state};
use crate::user::User;

fn fill(mongod: &Mongod) {
    mongod.insert("oven", (0..50).map(|n| logged(100 * n, doc! { "v": n })));
}

#[test]
fn a_database_opens_with_a_password_that_is_not_stored() {
    let Some(mongod) = Mongod::start_with_login("SECRET", fill) else {
        return;
    };
    let folder = tempfile::tempdir().unwrap();
    let mut user = User::start(&[], Some(folder.path()));
    user.clicks("MongoDB")
        .types(
            "Database address",
            &format!("127.0.0.1:{}/lab", mongod.port),
        )
        .types("User on MongoDB", "reader")
        .enters("Password on MongoDB", "wrong")
        .sees("refused the user or the password");
    user.enters("Password on MongoDB", "SECRET")
        .clicks("Topic oven")
        .clicks("Plot /v: 49")
        .sees("oven:/v is 49")
        .sees_no("SECRET");
    drop(user);
    let stored = std::fs::read_to_string(folder.path().join("studio.json")).unwrap();
    assert!(stored.contains("mongodb://reader@127.0.0.1") && !stored.contains("SECRET"));
}

#[test]
fn a_mistyped_address_does_not_show_its_password() {
    User::start(&["mongodb://me:SECRET@127.0.0.1"], None)
        .sees("needs the database's name")
        .sees_no("SECRET");
}

#[test]
fn a_settings_file_offers_its_loggers_database() {
    let Some(mongod) = Mongod::start() else {
        return;
    };
    fill(&mongod);
    let port = mongod.port;
    let site = Site::new(&format!(
        "[logger]\nmongo_uri = 'mongodb://127.0.0.1:{port}'\nmongo_db = 'lab'\n"
    ));
    User::hosting(&site)
        .goes_to("Plots")
        .clicks("Add to the tree")
        .clicks("Add the logger's database, lab on 127.0.0.1")
        .clicks("Topic oven")
        .sees("Plot /v: 49");
}

#[test]
fn a_logwriters_database_lists_its_runs_and_one_opens_on_its_page() {
    let Some(mongod) = Mongod::start() else {
        return;
    };
    let run = [
        state("running"),
        epoch(1),
        power("Load", 1, 4),
        ready("Load", 1),
        state("stopped"),
    ];
    mongod.store_run("id", "Winter", run.clone());
    mongod.store_run("other", "Summer", run);
    User::start(&["--attach", &mongod.address()], None)
        .sees("has 2 runs")
        .sees("Open the run Summer")
        .clicks("Open the run Winter")
        .sees("Runs page")
        .sees("Load");
}
