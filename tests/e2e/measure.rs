//! `measure`, on motions with known answers and on real ones.

use std::f64::consts::{PI, TAU};
use std::fs;

use sealab_ledger::{Chain, Writer};
use sealab_sdk::Seed;
use serde_json::{Value, json};

use crate::support::{Shell, mean, shared};

const GRAVITY: f64 = 980.0;
const NOISE: f64 = 0.7;
const LENGTH: f64 = 300.0;
/// Gravity over length, for the pendulum.
const STIFFNESS: f64 = 16.0;

type Point = [f64; 2];

fn sampled(rows: u32, at: impl Fn(f64) -> Point) -> Vec<Point> {
    (0..rows).map(|row| at(f64::from(row) / 30.0)).collect()
}

/// Positions at 30 Hz, by leapfrog steps. `pull` takes a position and a velocity.
fn integrated(rows: u32, start: [Point; 2], pull: impl Fn(Point, Point) -> Point) -> Vec<Point> {
    let ([mut place, mut velocity], step) = (start, 1.0 / 6000.0);
    let moved = |from: Point, rate: Point, time: f64| [0, 1].map(|i| from[i] + rate[i] * time);
    let mut row = || {
        let seen = place;
        for _ in 0..200 {
            place = moved(place, velocity, 0.5 * step);
            velocity = moved(velocity, pull(place, velocity), step);
            place = moved(place, velocity, 0.5 * step);
        }
        seen
    };
    (0..rows).map(|_| row()).collect()
}

fn toss() -> Vec<Point> {
    sampled(30, |t| [200.0 * t, 490.0 * t - 0.5 * GRAVITY * t * t])
}

/// From a height of 400, keeping 0.8 of its speed at each bounce.
fn bouncing(rows: u32, sideways: f64) -> Vec<Point> {
    sampled(rows, |t| {
        let mut speed = (800.0 * GRAVITY).sqrt();
        let mut since = t + speed / GRAVITY;
        while since > 2.0 * speed / GRAVITY {
            (since, speed) = (since - 2.0 * speed / GRAVITY, 0.8 * speed);
        }
        [sideways * t, speed * since - 0.5 * GRAVITY * since * since]
    })
}

/// A bob let go at 0.6 rad, with viscous, quadratic and dry friction.
fn pendulum(rows: u32, [viscous, quadratic, dry]: [f64; 3]) -> Vec<Point> {
    let angles = integrated(rows, [[0.6, 0.0], [0.0; 2]], |[angle, _], [rate, _]| {
        let loss = viscous * rate + quadratic * rate * rate.abs() + dry * rate.signum();
        [-STIFFNESS * angle.sin() - loss, 0.0]
    });
    angles.iter().map(|[angle, _]| [LENGTH * angle.sin(), -LENGTH * angle.cos()]).collect()
}

fn noisy(points: &[Point], seed: u64) -> Vec<Point> {
    let mut random = Seed::from(seed).random();
    points.iter().map(|point| point.map(|value| value + NOISE * random.normal())).collect()
}

/// As a camera that is turned by `angle` sees them.
fn table(points: &[Point], angle: f64) -> String {
    let (sin, cos) = angle.sin_cos();
    let line = |(row, [x, y]): (usize, &Point)| {
        format!("{},{},{}\n", row as f64 / 30.0, 500.0 + cos * x - sin * y, sin * x + cos * y)
    };
    "t,x,y\n".to_owned() + &String::from_iter(points.iter().enumerate().map(line))
}

fn measure_table(shell: &Shell, table: &str, options: &str) -> Value {
    shell.write("motion.csv", table);
    shell.json(&format!("measure motion.csv {options}")).remove(0)
}

fn measure(points: &[Point], options: &str) -> Value {
    measure_table(&Shell::new(), &table(&noisy(points, 0), 0.4), options)
}

fn number(result: &Value, key: &str) -> f64 {
    result[key].as_f64().unwrap_or_else(|| panic!("no `{key}` in {result}"))
}

#[track_caller]
fn assert_near(result: &Value, key: &str, truth: f64, share: f64) {
    assert!((number(result, key) / truth - 1.0).abs() < share, "`{key}` is not {truth}: {result}");
}

fn ledger(shell: &Shell, result: &Value) -> Vec<Value> {
    let text = fs::read_to_string(shell.path(result["ledger"].as_str().unwrap())).unwrap();
    let entry = |line: Value| json!({ "kind": line["kind"], "payload": line["payload"] });
    Chain::parse(&text).unwrap().entries.into_iter().map(entry).collect()
}

#[test]
fn each_situation_is_named_measured_and_forecast() {
    let dragged = integrated(50, [[0.0; 2], [700.0, 900.0]], |_, [u, v]| {
        [-1e-3 * u.hypot(v) * u, -GRAVITY - 1e-3 * u.hypot(v) * v]
    });
    let circle = sampled(150, |t| [150.0 * (3.0 * t).cos(), 150.0 * (3.0 * t).sin()]);
    let spring = sampled(300, |t| [100.0 * (-0.1 * t).exp() * (5.0 * t + 1.0).cos(), 0.0]);
    for (situation, points, key, truth) in [
        ("constant_velocity", sampled(60, |t| [100.0 * t, 0.0]), "speed", 100.0),
        (
            "uniform_acceleration",
            sampled(60, |t| [t * (40.0 + 75.0 * t), 0.0]),
            "acceleration",
            150.0,
        ),
        ("free_flight", toss(), "acceleration", GRAVITY),
        ("free_flight_with_drag", dragged, "acceleration", GRAVITY),
        ("circular", circle, "period", TAU / 3.0),
        ("swinging", spring, "period", TAU / 5.0),
    ] {
        let result = measure(&points, "");
        assert!(result["situation"] == situation && result["pass"] == true, "{result}");
        assert_near(&result, key, truth, 0.01);
    }
}

#[test]
fn errors_and_intervals_are_honest() {
    let (shell, circle) = (Shell::new(), sampled(40, |t| [(3.0 * t).cos(), (3.0 * t).sin()]));
    let circle = Vec::from_iter(circle.iter().map(|point| point.map(|value| 150.0 * value)));
    for (points, key, truth) in [(toss(), "acceleration", GRAVITY), (circle, "period", TAU / 3.0)] {
        let repeat =
            |seed| measure_table(&shell, &table(&noisy(&points, seed), 1.0), "--clock-error 0");
        let results = Vec::from_iter((0..40).map(repeat));
        let score = |r: &Value| (number(r, key) - truth) / number(r, &format!("{key}_stderr"));
        let spread = (results.iter().map(|r| score(r).powi(2)).sum::<f64>() / 40.0).sqrt();
        assert!((0.7..1.3).contains(&spread), "{key} is off by {spread} standard errors");
        let coverage = mean(&results, "coverage");
        assert!((0.72..0.92).contains(&coverage), "{key}: {coverage}");
    }
}

#[test]
fn a_short_track_allows_for_a_force_too_faint_to_show() {
    let shell = Shell::new();
    let points = integrated(12, [[0.0; 2], [2400.0, 200.0]], |_, [u, v]| {
        [-1e-4 * u.hypot(v) * u, -GRAVITY - 1e-4 * u.hypot(v) * v + 1e-3 * u * v]
    });
    let repeat = |seed| measure_table(&shell, &table(&noisy(&points, seed), 0.0), "");
    let coverage = mean(&Vec::from_iter((0..10).map(repeat)), "coverage");
    assert!(coverage > 0.7, "{coverage}");
}

#[test]
fn a_capital_t_is_the_time_of_a_motion() {
    let capitals = table(&noisy(&toss(), 0), 0.0).to_uppercase();
    assert_near(&measure_table(&Shell::new(), &capitals, ""), "acceleration", GRAVITY, 0.01);
}

#[test]
fn turning_the_camera_changes_no_value() {
    let shell = Shell::new();
    for points in [toss(), bouncing(130, 60.0), pendulum(150, [0.1, 0.0, 0.0])] {
        let turned = |angle| measure_table(&shell, &table(&noisy(&points, 1), angle), "");
        let upright = turned(0.0);
        for result in [0.7, 0.5 * PI, PI].map(turned) {
            assert_eq!(result["situation"], upright["situation"]);
            assert_near(&result, "acceleration", number(&upright, "acceleration"), 1e-4);
        }
    }
}

#[test]
fn the_friction_of_a_pendulum_is_told_and_never_negative() {
    for (damping, friction) in [
        ("none", [0.0; 3]),
        ("viscous", [0.1, 0.0, 0.0]),
        ("quadratic", [0.0, 0.08, 0.0]),
        ("dry", [0.0, 0.0, 0.12]),
        ("viscous+quadratic", [0.08, 0.08, 0.0]),
    ] {
        let result = measure(&pendulum(600, friction), "--length 0.5");
        assert!(result["damping"] == damping && result["pass"] == true, "{result}");
        assert_eq!(result["period_model"], "amplitude_dependent");
        assert_eq!(result["damping_models"].as_array().unwrap().len(), 8);
        assert_near(&result, "small_swing_period", TAU / STIFFNESS.sqrt(), 0.002);
        assert_near(&result, "acceleration", 0.5 * STIFFNESS, 0.004);
    }
    let growing = measure(&pendulum(300, [-0.02, 0.0, 0.0]), "");
    assert_eq!(growing["damping"], "none", "{growing}");
}

#[test]
fn one_column_with_uneven_times_and_gaps_gives_a_constant_period() {
    let mut random = Seed::from(2).random();
    let line = |row: u32| {
        let t = (f64::from(row) + random.uniform(0.0, 0.8)) / 25.0;
        let angle = 0.2 * (-0.05 * t).exp() * (TAU * t / 1.3).cos() + 0.002 * random.normal();
        if (90..140).contains(&row) { format!("{t},\n") } else { format!("{t},{angle}\n") }
    };
    let table = "t,angle\n".to_owned() + &String::from_iter((0..500).map(line));
    let result = measure_table(&Shell::new(), &table, "");
    assert_near(&result, "period", 1.3, 1e-3);
    assert_near(&result["friction"]["viscous"], "value", 0.1, 0.03);
    assert!(result["damping"] == "viscous" && result["period_model"] == "constant", "{result}");
    assert_eq!(result["rows"]["read"], 450);
}

#[test]
fn rest_bounces_and_wild_readings_do_not_bend_the_acceleration() {
    let held = measure(&[vec![[0.0; 2]; 50], toss()].concat(), "");
    assert!((50.0..=51.0).contains(&number(&held["rows"], "before_release")), "{held}");
    let caught = measure(&[toss(), vec![toss()[29]; 12]].concat(), "");
    let mut wild = toss();
    [7, 21, 22].into_iter().for_each(|row| wild[row][1] += 120.0);
    let wild = measure(&wild, "");
    assert_eq!(wild["rows"]["fitted"], 27);
    let bounced = measure(&bouncing(130, 60.0), "");
    assert!(bounced["bounces"] == 3 && bounced["pass"] == true, "{bounced}");
    assert_near(&bounced, "restitution", 0.8, 0.02);
    for result in [held, caught, wild, bounced] {
        assert_eq!(result["situation"], "free_flight", "{result}");
        assert_near(&result, "acceleration", GRAVITY, 0.01);
    }

    let rebound = |t: f64| [(200.0 * t - 300.0).abs() * if t < 1.5 { 1.0 } else { 0.7 }, 0.0];
    let cart = measure(&sampled(120, rebound), "");
    assert!(cart["situation"] == "constant_velocity" && cart["pass"] == true, "{cart}");
    assert_near(&cart, "restitution", 0.7, 0.03);
}

#[test]
fn si_values_carry_the_errors_of_the_scale_and_the_clock() {
    let plain = measure(&toss(), "--clock-error 0");
    let scaled = measure(&toss(), "--scale 100 --scale-error 3 --clock-error 2");
    assert!(plain["si"] == false && scaled["si"] == true);
    assert_near(&scaled, "acceleration", number(&plain, "acceleration") / 100.0, 1e-9);
    // The clock counts twice, and 3% and 4% make 5%.
    assert_near(&scaled, "acceleration_stderr", 0.05 * 9.8, 0.02);
}

#[test]
fn the_seal_comes_first_and_owes_nothing_to_the_second_half() {
    let (shell, mut points) = (Shell::new(), noisy(&toss(), 3));
    let honest = measure_table(&shell, &table(&points, 0.0), "");
    points[15..].iter_mut().for_each(|point| point[1] -= 60.0);
    let surprised = measure_table(&shell, &table(&points, 0.0), "");
    assert!(honest["pass"] == true && surprised["pass"] == false, "{honest} {surprised}");

    let [honest, surprised] = [honest, surprised].map(|result| ledger(&shell, &result));
    let kinds = Vec::from_iter(honest.iter().map(|entry| entry["kind"].as_str().unwrap()));
    assert_eq!(kinds, ["measure", "experiment", "questions", "seal", "truth", "grade", "findings"]);
    assert_eq!(honest[1..4], surprised[1..4]);
    assert_ne!(
        honest[0]["payload"]["source"]["sha256"],
        surprised[0]["payload"]["source"]["sha256"]
    );
}

#[test]
fn verify_regrades_and_catches_forgeries_with_perfect_chains() {
    let shell = Shell::new();
    let result = measure_table(&shell, &table(&noisy(&toss(), 4), 0.0), "");
    let verified = shell.json(&format!("verify runs --head {}", result["head"].as_str().unwrap()));
    assert_eq!(verified[0]["outcome"], "graded");

    let entries = ledger(&shell, &result);
    let problem = |forge: &dyn Fn(&mut Vec<Value>)| {
        let (mut entries, path) = (entries.clone(), shell.path("forged.jsonl"));
        forge(&mut entries);
        let mut writer = Writer::create(path.clone()).unwrap();
        entries.iter().for_each(|entry| writer.append(entry).unwrap());
        let finding = shell.run("verify forged.jsonl --json").results().remove(0);
        fs::remove_file(path).unwrap();
        finding["problem"].as_str().unwrap_or("none").to_owned()
    };
    assert_eq!(problem(&|_| {}), "none");
    for (line, pointer, value, complaint) in [
        (5, "/error", json!(1e-4), "line 6, `grade`, differs"),
        (5, "/coverage", json!(0.123), "line 6, `grade`, differs"),
        (4, "/0/x/span", json!(1e6), "line 5, `truth`, differs"),
        (4, "/0/x/probes", json!([1.0]), "do not follow on"),
        (3, "/forecast/0/y/point/0", json!(0.0), "line 6, `grade`, differs"),
        (2, "/0/trial/times/0", json!(0.0), "do not follow on"),
    ] {
        let found = problem(&|e| *e[line]["payload"].pointer_mut(pointer).unwrap() = value.clone());
        assert!(found.contains(complaint), "{pointer}: {found}");
    }
    assert!(problem(&|entries| entries.swap(3, 4)).contains("in this order"));
    for kept in 1..entries.len() {
        assert!(problem(&|entries| entries.truncate(kept)).contains("cut short"));
    }
}

#[test]
fn a_named_scientist_finds_the_law() {
    let shell = Shell::new();
    let spring = sampled(200, |t| [100.0 * (5.0 * t).cos(), 60.0 * (3.0 * t).sin()]);
    let result = measure_table(&shell, &table(&noisy(&spring, 5), 0.0), "--scientist discoverer");
    // None of the host's own situations has two frequencies.
    assert!(number(&result, "error") < 0.02 && number(&result, "coverage") > 0.6, "{result}");
    assert!(result["law"].as_str().unwrap().contains("x''"));
    assert!(result["cautions"][0].as_str().unwrap().contains("none of the known situations"));
    assert_eq!(ledger(&shell, &result)[0]["payload"]["scientist"]["name"], "discoverer");
    assert_eq!(shell.run("verify runs").code, 0);
}

#[test]
fn bad_input_names_its_cause_and_leaves_no_ledger() {
    let shell = Shell::new();
    shell.write("toss.csv", table(&toss(), 0.0));
    shell.write("short.csv", table(&toss()[..7], 0.0));
    shell.write("still.csv", table(&[[1.0; 2]; 20], 0.0));
    shell.write("frames.csv", "frame,x\n0,1\n1,2\n");
    shell.write("wide.csv", "t,a,b,c\n0,1,2,3\n1,2,3,4\n");
    shell.write("back.csv", "t,x\n0,1\n2,2\n1,3\n");
    for (line, cause) in [
        ("short.csv", "it takes 8 rows"),
        ("still.csv", "nothing moves"),
        ("frames.csv", "--capture-rate"),
        ("wide.csv", "--observe x,y"),
        ("back.csv", "time goes back"),
        ("missing.csv", "cannot read"),
        ("toss.csv --observe z", "unknown column `z`"),
        ("toss.csv --capture-rate 30", "needs a column `frame`"),
        ("toss.csv --size 0.1", "the object's width"),
        ("toss.csv --scale 0", "above 0"),
        ("toss.csv --scale 1 --length 1", "cannot be used with"),
        ("toss.csv --clock-error 200", "from 0 to 100"),
        ("toss.csv --tap 1,2", "`--tap` is only for videos"),
        ("toss.mp4 --columns t,x", "`--columns` is only for tables"),
        ("toss.csv --scientist reference", "true form"),
    ] {
        let finished = shell.run(&format!("measure {line}"));
        assert!(
            finished.code == 2 && finished.stderr.contains(cause),
            "{line}: {}",
            finished.stderr
        );
    }
    assert!(!shell.path("runs").exists());
}

#[test]
fn real_tables_give_their_known_values() {
    let shell = Shell::new();
    if let Some(table) = shared("data/tables/pendulum_angle_decay.txt") {
        let result = &shell.json(&format!("measure {table} --columns t,angle,_"))[0];
        assert_near(result, "period", 1.646, 0.01);
        assert!(result["pass"] == true && result["period_model"] == "amplitude_dependent");
    }
    if let Some(table) = shared("data/footage/ball_toss.marks.csv") {
        let line = format!("measure {table} --capture-rate 15.152 --scale 398.709");
        let result = &shell.json(&line)[0];
        assert_near(result, "acceleration", 10.27, 0.03);
        assert!(number(result, "coverage") >= 0.6, "{result}");
        let story = shell.run(&line).stdout;
        assert!(story.contains("free flight") && story.contains("m/s²"), "{story}");
    }
    if let Some(table) = shared("data/footage/rolling_ball.marks.csv") {
        let line = format!("measure {table} --capture-rate 2.997 --scale 262.047");
        assert_near(&shell.json(&line)[0], "speed", 0.317, 0.01);
    }
}

#[test]
fn real_videos_give_their_known_values() {
    let shell = Shell::new();
    if let Some(video) = shared("data/footage/ball_toss.mp4") {
        let line = format!("measure {video} --tap 131,208 --frame 2 --scale 398.709");
        let result = &shell.json(&line)[0];
        assert_near(result, "acceleration", 10.27, 0.03);
        assert!(number(result, "coverage") >= 0.6, "{result}");
    }
    if let Some(video) = shared("data/footage/pendulum_damped.mp4") {
        assert_near(
            &shell.json(&format!("measure {video} --tap 121,220"))[0],
            "period",
            1.292,
            0.01,
        );
    }
}
