use proptest::prelude::*;

use super::*;

fn plan(text: &str) -> Result<Plan, String> {
    Plan::in_folder(&Settings::parse(text).unwrap(), Path::new("/p"))
}

#[test]
fn instances_are_ordered_by_name_and_have_their_templates_filled_in() {
    let plan = plan(
        "zeta.command = 'z ${PWD} $X'\n\
         broker = { command = 'mads broker', after = '', workdir = '' }\n\
         alpha = { command = 'a', after = 'zeta', workidr = 'x' }\n\
         log = { command = 'l ${ID}', after = 'broker', scale = 2, base_instance_id = 7 }\n\
         stray = 1",
    )
    .unwrap();
    let listed = plan.instances.iter();
    let listed = listed.map(|it| format!("{}: {}", it.name, it.launch.command));
    assert_eq!(
        Vec::from_iter(listed),
        [
            "zeta: z /p $X",
            "alpha: a",
            "broker: mads broker",
            "log[1]: l 7",
            "log[2]: l 8"
        ]
    );
    assert!(plan.warnings[0].starts_with("line 3: alpha.workidr"));
    assert!(plan.warnings[0].ends_with("Did you mean workdir?"));
    assert!(plan.warnings[1].starts_with("line 5: stray"));
}

#[test]
fn a_fault_is_named_with_its_line() {
    let cases = [
        ("after = ['b', 'c']", "line 3: a.after must be one text"),
        ("after = 'nobody'", "a.after names nobody"),
        ("after = 'a'", "wait for itself"),
        ("scale = 0", "a.scale must be a whole number from 1"),
        ("scale = 9223372036854775807", "the most is 1000"),
        ("base_instance_id = -1", "from 0"),
        ("enabled = 'no'", "true or false"),
        ("ready = 'port:0'", "from 1 to 65535"),
        ("ready = 'log:('", "unclosed group"),
        ("ready = 'soon'", "write broker"),
        ("[b]\ncommand = ' '", "line 3: b has no command"),
        ("[director]\nsample_rate = nan", "above 0"),
        ("scale = 2\n['a[2]']\ncommand = 'x'", "name of an instance"),
    ];
    for (rest, cause) in cases {
        let fault = plan(&format!("[a]\ncommand = 'x'\n{rest}")).unwrap_err();
        assert!(fault.contains(cause), "{fault}");
    }
    assert!(plan("[director]").unwrap_err().contains("no process"));
}

#[test]
fn of_several_brokers_the_enabled_one_is_ours() {
    let plan = plan(
        "broker = { command = 'mads broker -s old.ini', enabled = false }\n\
         hub.command = 'mads broker -s new.ini'",
    );
    assert_eq!(plan.unwrap().broker().unwrap().arguments, ["-s", "new.ini"]);
}

#[test]
fn a_start_command_begins_a_plan_and_then_changes_only_its_own_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(FILE_NAME);
    let settings = folder.path().join("my lab.ini");
    let plan = set_command(&path, &settings, "oven", "python oven.py").unwrap();
    assert_eq!(plan.broker().unwrap().arguments, ["-s", "my lab.ini"]);
    assert_eq!(plan.instances[1].after.as_deref(), Some("broker"));

    let text = "# Mine\r\n[oven]\r\ncommand  = 'old' # why\r\n";
    std::fs::write(&path, text).unwrap();
    set_command(&path, &settings, "oven", "new").unwrap();
    let edited = std::fs::read_to_string(&path).unwrap();
    assert_eq!(edited, text.replace("old", "new"));
}

#[test]
fn settings_are_not_taken_for_a_plan() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("lab.toml");
    for (text, is_plan) in [
        ("[director]\n[a]\ncommand = 'x'", true),
        ("[agents]\n[a]\ncommand = 'x'", false),
        ("# Nothing", false),
    ] {
        std::fs::write(&path, text).unwrap();
        assert_eq!(Plan::is_one(&path), is_plan, "{text}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn any_tables_are_refused_or_each_follows_its_after(
        tables in prop::collection::btree_map(
            "[a-d]",
            ("[a-d]?", 0..4_usize, "(x|mads| |broker|\"|;|\\\\|#|é|cd|\\$\\{ID\\}){0,8}"),
            0..5,
        ),
    ) {
        let mut text = String::new();
        for (name, (after, scale, command)) in &tables {
            text += &format!("[{name}]\nafter = '{after}'\nscale = {scale}\ncommand = '{command}'\n");
        }
        let reaches_a_start = |name: &String| {
            let chain = std::iter::successors(Some(name), |it| Some(&tables.get(*it)?.0));
            chain.take(6).any(String::is_empty)
        };
        let is_sound = !tables.is_empty() && tables.iter().all(|(name, (_, scale, command))| {
            *scale > 0 && !command.trim().is_empty() && reaches_a_start(name)
        });
        let plan = plan(&text);
        prop_assert_eq!(plan.is_ok(), is_sound);
        if let Ok(Plan { instances, .. }) = plan {
            prop_assert_eq!(instances.len(), tables.values().map(|it| it.1).sum::<usize>());
            for (index, instance) in instances.iter().enumerate() {
                let mut later = instances[index..].iter();
                prop_assert!(later.all(|it| Some(&it.table) != instance.after.as_ref()));
            }
        }
    }
}

#[test]
fn other_commands_in_the_entry_of_the_broker_are_warned_of() {
    let warnings = |command: &str| plan(&format!("b.command = '{command}'")).unwrap().warnings;
    let found = warnings("touch pre && mads broker & python a.py");
    assert!(found[0].starts_with("line 1: b.command has \"touch pre\", which is not run"));
    assert!(found[1].contains("python a.py"));
    assert_eq!(warnings("cd etc && mads broker >log 2>&1 &"), [""; 0]);
}
