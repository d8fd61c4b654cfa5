use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DMat3, DQuat, DVec3};

use super::thinning::distance_from_segment;
use super::*;
use crate::series::{ALL_TIME, Calibration, Line};
use crate::{Cancel, Pointer};

fn guess(json: &str) -> Option<(Guess, crate::Value)> {
    let payload = crate::wire::parse_json(json.as_bytes()).unwrap();
    let place = Pointer::from_iter([&payload.entries()[0].0]);
    let guess = Guess::of(&payload, &place)?;
    let value = guess.place.find(&payload).unwrap().clone();
    Some((guess, value))
}

/// Checks the guess for the payload's first value, and each reading of that.
#[track_caller]
fn check(json: &str, expected: &str) {
    let Some((guess, value)) = guess(json) else {
        return assert_eq!("none", expected);
    };
    let described = |format: &Format| match format.read_value(&value) {
        Ok(Pose::Point(at)) => format!("{at}"),
        Ok(Pose::Frame(at, Ok(rotation))) => {
            let degrees = roll_pitch_yaw(rotation).map(|it| it.to_degrees().round() as i32);
            format!("{at} {degrees:?}")
        }
        Ok(Pose::Skeleton(it)) => {
            format!("{} joints, {} bones", it.joints.len(), it.bones().count())
        }
        Ok(Pose::Frame(_, Err(flaw))) | Err(flaw) => flaw.to_string(),
    };
    let readings = Vec::from_iter(guess.formats.iter().map(described)).join(" or ");
    assert_eq!(format!("{:?} {readings}", guess.likelihood), expected);
}

#[test]
fn each_spelling_of_a_pose_is_recognised() {
    let turned = "Sure [1, 2, 3] [0, 0, 90]";
    for json in [
        r#"{"H":[[0,-1,0,1],[1,0,0,2],[0,0,1,3],[0,0,0,0.9999999999999999]]}"#,
        r#"{"H":[0,-1,0,1,1,0,0,2,0,0,1,3,0,0,0,1]}"#,
        r#"{"a":{"position":[9,9,9],"H":[0,-1,0,1,1,0,0,2,0,0,1,3,0,0,0,1]}}"#,
        r#"{"a":{"position":[1,2,3],"R":[[0,-1,0],[1,0,0],[0,0,1]]}}"#,
        r#"{"a":{"position":[1,2,3],"rotation":[0,0,1.5708]}}"#,
        r#"{"a":{"position":[1,2,3],"attitude_deg":[0,0,90]}}"#,
        r#"{"a":{"pos":{"x":1,"y":2,"z":3},"orientation":{"x":0,"y":0,"z":0.71,"w":0.71}}}"#,
        r#"{"a":{"position":[1,2,3],"q_xyzw":[0,0,0.7071,0.7071]}}"#,
        r#"{"a":{"X":1,"Y":2,"Z":3,"qw":0.7071,"qx":0,"qy":0,"qz":0.7071}}"#,
        r#"{"a":{"x":1,"y":2,"z":3,"roll":0,"pitch":0,"yaw":90}}"#,
    ] {
        check(json, turned);
    }
    check(
        r#"{"a":{"x":1,"y":2,"theta":1.5708}}"#,
        "Sure [1, 2, 0] [0, 0, 90]",
    );
    check(
        r#"{"a":{"x":1,"y":2,"theta":7.854}}"#,
        "Sure [1, 2, 0] [0, 0, 90]",
    );
    check(r#"{"position_enc":[1,2,3]}"#, "Likely [1, 2, 3]");
    check(
        r#"{"fusionPose":[0.5236,0,0]}"#,
        "Likely [0, 0, 0] [30, 0, 0]",
    );
    check(
        r#"{"joints":{"HIPL":{"crd":[1,2,3]},"KNEL":{"crd":[1,null,3]},"ANKL":{"crd":[1,0,3]},
            "HIPR":{"crd":[2,2,3]},"typ":"3D"}}"#,
        "Sure 3 joints, 1 bones",
    );
}

#[test]
fn an_array_does_not_say_the_order_of_its_quaternion() {
    check(
        r#"{"p":[1,2,3,0.866,0,0,0.5]}"#,
        "Sure [1, 2, 3] [0, 0, 60] or [1, 2, 3] [120, 0, 0]",
    );
}

#[test]
fn other_numbers_are_not_taken_for_a_pose() {
    check(r#"{"accel":[1,2,3]}"#, "Possible [1, 2, 3]");
    check(
        r#"{"cov":[[1,0,0],[0,1,0],[0,0,1]]}"#,
        "Possible [0, 0, 0] [0, 0, 0]",
    );
    let (pins, _) = guess(r#"{"pins":[0,0,0,1]}"#).unwrap();
    assert_eq!(pins.likelihood, Likelihood::Possible);
    for json in [r#"{"a":[1,2]}"#, r#"{"a":{"x":1,"y":2}}"#, r#"{"a":"x"}"#] {
        check(json, "none");
    }
}

#[test]
fn a_part_of_a_pose_stands_for_the_whole_but_a_row_of_a_matrix_does_not() {
    check(
        r#"{"rotation":[0,0,1.5708],"position":[1,2,3]}"#,
        "Likely [1, 2, 3] [0, 0, 90]",
    );
    check(
        r#"{"x":1,"y":2,"theta":1.5708}"#,
        "Possible [1, 2, 0] [0, 0, 90]",
    );
    check(r#"{"speed":5,"x":1,"y":2,"theta":1.5708}"#, "none");
    let matrix = br#"{"H":[[1,0,0,0],[0,1,0,0],[0,0,1,0],[0,0,0,1]]}"#;
    let payload = crate::wire::parse_json(matrix).unwrap();
    assert_eq!(Guess::of(&payload, &"/H/3".parse().unwrap()), None);
}

#[test]
fn no_payload_makes_a_guess_or_its_reading_panic() {
    fn any_value(random: &mut fastrand::Rng, depth: usize) -> String {
        let keys = "x y z w H R q pose position rotation theta joints NEC_ crd".split(' ');
        let keys = Vec::from_iter(keys);
        let scalars = ["0", "1", "-0.5", "1e308", "null", "true", "\"a\""];
        let mut parts = Vec::new();
        match random.usize(..3) {
            0 if depth > 0 => {
                for _ in 0..[0, 3, 4, 7, 9, 16][random.usize(..6)] {
                    parts.push(any_value(random, depth / 2));
                }
                format!("[{}]", parts.join(","))
            }
            1 if depth > 0 => {
                for _ in 0..random.usize(..6) {
                    let key = keys[random.usize(..keys.len())];
                    parts.push(format!("{key:?}:{}", any_value(random, depth - 1)));
                }
                format!("{{{}}}", parts.join(","))
            }
            _ => scalars[random.usize(..scalars.len())].to_owned(),
        }
    }
    let mut random = fastrand::Rng::with_seed(4);
    let mut poses = 0;
    for _ in 0..3000 {
        let json = format!(r#"{{"pose":{}}}"#, any_value(&mut random, 3));
        let Some((guess, value)) = guess(&json) else {
            continue;
        };
        for pose in guess.formats.iter().flat_map(|it| it.read_value(&value)) {
            assert!(pose.points().iter().all(|it| it.is_finite()), "{json}");
            poses += 1;
        }
    }
    assert!(poses > 0);
}

#[test]
fn what_is_no_rotation_says_why() {
    let quaternion = r#"{"q":{"w":0,"x":0,"y":0,"z":0}}"#;
    check(
        quaternion,
        "Possible the quaternion's length is 0.000, not 1",
    );
    check(
        r#"{"R":[2,0,0,0,1,0,0,0,1]}"#,
        "Possible the matrix stretches or shears",
    );
    check(
        r#"{"R":[-1,0,0,0,1,0,0,0,1]}"#,
        "Possible the matrix mirrors",
    );
    let by_columns = r#"{"H":[1,0,0,0,0,1,0,0,0,0,1,0,5,6,7,1]}"#;
    check(by_columns, "Possible the matrix's last row is not 0 0 0 1");
}

#[test]
fn the_angles_are_those_of_the_rotation_also_near_gimbal_lock() {
    let turned = |[roll, pitch, yaw]: [f64; 3]| {
        DQuat::from_rotation_z(yaw) * DQuat::from_rotation_y(pitch) * DQuat::from_rotation_x(roll)
    };
    let is_same = |a, b| DMat3::from_quat(a).abs_diff_eq(DMat3::from_quat(b), 1e-6);
    let mut random = fastrand::Rng::with_seed(1);
    for from_lock in [0.0, 1e-15, 1e-12, 1e-8, 1e-6, 1e-3, 0.5, 1.5] {
        for _ in 0..50 {
            let sign = if random.bool() { 1.0 } else { -1.0 };
            let [roll, yaw] = [(); 2].map(|()| TAU * (random.f64() - 0.5));
            let angles = [roll, sign * (FRAC_PI_2 - from_lock), yaw];
            let rotation = EulerOrder::RollPitchYaw.rotation(angles);
            let rows = DMat3::from_quat(rotation).transpose().to_cols_array();
            for sent in [rotation, -rotation, rotation_of(&rows).unwrap()] {
                let found = roll_pitch_yaw(sent);
                assert!(is_same(turned(found), turned(angles)), "{angles:?}");
                if from_lock > 1e-7 {
                    assert!(DVec3::from(found).abs_diff_eq(angles.into(), 1e-8));
                } else {
                    assert_eq!(found[0], 0.0);
                }
            }
        }
    }
}

fn point_format() -> Format {
    Format::point([0, 1, 2].map(|index| Pointer::from_iter([index])))
}

fn with_track<T>(lines: &[Line; 3], read: impl FnOnce(Track<'_>) -> T) -> T {
    read(Track {
        format: &point_format(),
        calibration: &Calibration::default(),
        lines: lines.iter().collect(),
    })
}

fn trail_of(positions: &[DVec3]) -> Trail {
    let lines = [0, 1, 2].map(|axis| {
        let points = positions.iter().enumerate();
        Line::from_iter(points.map(|(index, it)| [index as f64 / 1000.0, it[axis]]))
    });
    with_track(&lines, |it| it.trail(&ALL_TIME, &Cancel::default()))
}

#[test]
fn a_trail_breaks_at_a_null_at_a_silence_and_where_a_line_lacks_a_message() {
    let times = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 20.0, 21.0];
    let lines = [
        Line::from_iter(times.map(|it| [it, it])),
        Line::from_iter(times.map(|it| [it, if it == 2.0 { f64::NAN } else { it }])),
        Line::from_iter(
            times
                .iter()
                .filter(|it| ![5.0, 21.0].contains(*it))
                .map(|&it| [it, it]),
        ),
    ];
    let trail = with_track(&lines, |it| it.trail(&ALL_TIME, &Cancel::default()));
    assert!(
        trail
            .points
            .iter()
            .all(|it| it.position == DVec3::splat(it.time))
    );
    let runs = trail.points.chunk_by(|_, next| next.is_joined);
    let runs = Vec::from_iter(runs.map(|run| Vec::from_iter(run.iter().map(|it| it.time))));
    assert_eq!(
        runs,
        [vec![0.0, 1.0], vec![3.0, 4.0], vec![6.0], vec![20.0]]
    );

    let at = |time| with_track(&lines, |it| it.at(time)).unwrap();
    assert_eq!(at(None), (20.0, Ok(Pose::Point(DVec3::splat(20.0)))));
    assert_eq!(at(Some(2.5)), (2.0, Err(Flaw::Missing)));
}

#[test]
fn a_thinned_trail_keeps_its_shape_its_spike_and_its_gap() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut positions = Vec::from_iter((0..150_000).map(|index| {
        let angle = f64::from(index) / 97.0;
        DVec3::new(angle.cos(), angle.sin(), random.f64() / 1000.0)
    }));
    // It points inwards, so it is not the extreme of any coordinate.
    let spike = DVec3::new(0.1, 0.2, 0.0005);
    positions[77_777] = spike;
    positions.push(DVec3::NAN);
    positions.extend([DVec3::splat(5.0), DVec3::splat(6.0)]);

    let trail = trail_of(&positions);
    let tolerance = trail.tolerance.unwrap();
    assert!(trail.points.len() <= Trail::MAX_POINTS && tolerance < 0.05);
    assert!(
        trail
            .points
            .iter()
            .any(|it| it.position == spike && it.time == 77.777)
    );
    let joined = trail.points.windows(2).filter(|it| it[1].is_joined);
    let segments = Vec::from_iter(joined.map(|it| [it[0].position, it[1].position]));
    let is_drawn = |point| {
        segments
            .iter()
            .any(|it| distance_from_segment(point, *it) <= tolerance)
    };
    assert!(
        positions[..150_000]
            .iter()
            .step_by(1009)
            .all(|it| is_drawn(*it))
    );
    assert!(is_drawn(DVec3::splat(5.5)));
    assert!(segments.iter().all(|[a, b]| (a.z > 1.0) == (b.z > 1.0)));
    assert!(!is_drawn(DVec3::new(-0.5, -0.5, 0.0)));
}

#[test]
fn noise_and_standing_still_are_thinned_too() {
    let mut random = fastrand::Rng::with_seed(3);
    let noise = (0..20_000).map(|_| DVec3::from([(); 3].map(|()| random.f64())));
    assert!(trail_of(&Vec::from_iter(noise)).points.len() <= Trail::MAX_POINTS);
    assert_eq!(trail_of(&vec![DVec3::ONE; 20_000]).points.len(), 1);
}
