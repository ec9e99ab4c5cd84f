//! `fit` and `discover`, on tables with known answers.

use std::f64::consts::PI;
use std::fs;

use sealab_sdk::Seed;
use serde_json::Value;

use crate::support::{Finished, Shell, shared};

const NIST: [(&str, &str); 13] = [
    ("BoxBOD", "y = b1 * (1 - exp(-b2*x))"),
    ("Chwirut2", "y = exp(-b1*x) / (b2 + b3*x)"),
    ("DanWood", "y = b1 * x**b2"),
    (
        "ENSO",
        "w = 2*pi*x; y = b1 + b2*cos(w/12) + b3*sin(w/12) + b5*cos(w/b4) + b6*sin(w/b4) \
         + b8*cos(w/b7) + b9*sin(w/b7)",
    ),
    ("Eckerle4", "y = b1/b2 * exp(-0.5 * ((x - b3)/b2)^2)"),
    ("Gauss1", "y = b1*exp(-b2*x) + b3*exp(-(x - b4)^2/b5^2) + b6*exp(-(x - b7)^2/b8^2)"),
    ("Kirby2", "y = (b1 + b2*x + b3*x^2) / (1 + b4*x + b5*x^2)"),
    ("Lanczos3", "y = b1*exp(-b2*x) + b3*exp(-b4*x) + b5*exp(-b6*x)"),
    ("MGH09", "y = b1 * (x^2 + x*b2) / (x^2 + x*b3 + b4)"),
    ("MGH17", "y = b1 + b2*exp(-x*b4) + b3*exp(-x*b5)"),
    ("Misra1a", "y = b1 * (1 - exp(-b2*x))"),
    ("Nelson", "log(y) = b1 - b2*x1 * exp(-b3*x2)"),
    ("Thurber", "y = (b1 + b2*x + b3*x^2 + b4*x^3) / (1 + b5*x + b6*x^2 + b7*x^3)"),
];

/// Seals a fixed form, whose constant it fits through the lab. It is sandboxed.
const SPRING_FITTER: &str = r#"
from sealab import Alternative, Lab, Scientist, Seal, Theory, Unknown

class Spring(Scientist):
    def investigate(self, lab: Lab) -> None:
        (measurement,) = lab.measurements()
        assert lab.brief().limits.experiments == 0 and not lab.questions()
        assert measurement.trial.times[0] == 0
        theory = Theory("r = k * x\nx'' = -r + drift * t", "x = x0; x' = 0")
        unknowns = {"k": Unknown(guess=1.1e-6), "drift": Unknown(range=(0, 0)), "x0": Unknown()}
        others = [Alternative(law="x' = b^2", constants={"b": -2.0}, weight=WEIGHT)]
        constants = lab.fit(theory, unknowns).constants
        lab.seal(Seal(law=theory.law, start=theory.start, constants=constants, alternatives=others))
"#;

fn try_fit(shell: &Shell, line: &str, law: &str) -> Finished {
    Shell::finish(shell.command(&format!("fit {line} --json")).args(["--law", law]))
}

fn fit(shell: &Shell, line: &str, law: &str) -> Value {
    let finished = try_fit(shell, line, law);
    assert_eq!(finished.code, 0, "{law}: {}", finished.stderr);
    finished.results().remove(0)
}

fn table<const N: usize>(header: &str, rows: u32, mut row: impl FnMut(f64) -> [f64; N]) -> String {
    let line = |index| row(f64::from(index)).map(|value| value.to_string()).join(",") + "\n";
    format!("{header}\n{}", String::from_iter((0..rows).map(line)))
}

fn is_near(found: &Value, expected: f64, share: f64) -> bool {
    found.as_f64().is_some_and(|found| (found / expected - 1.0).abs() < share)
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, share: f64) {
    assert!(is_near(found, expected, share), "found {found}, expected {expected}");
}

#[test]
fn fit_reaches_nists_certified_values() {
    let Some(folder) = shared("data/nist") else { return };
    let shell = Shell::new();
    let certified = |(name, law): &(&str, &str), start: usize| {
        let path = format!("{folder}/{name}.dat");
        let text = fs::read_to_string(&path).unwrap();
        // A name, `=`, two starts, the value and its standard error.
        let rows = text.lines().map(|line| Vec::from_iter(line.split_whitespace()));
        let rows = Vec::from_iter(
            rows.filter(|row| matches!(row[..], [b, "=", _, _, _, _] if b.starts_with('b'))),
        );
        let guesses =
            Vec::from_iter(rows.iter().map(|row| format!("{}={}", row[0], row[1 + start])));
        let results =
            try_fit(&shell, &format!("{path} --guess {}", guesses.join(",")), law).results();
        let agrees = |row: &Vec<&str>| {
            let found = &results[0]["constants"][row[0]];
            is_near(&found["value"], row[4].parse().unwrap(), 1e-6)
                && is_near(&found["stderr"], row[5].parse().unwrap(), 1e-3)
        };
        !results.is_empty() && !rows.is_empty() && rows.iter().all(agrees)
    };
    for (start, allowed) in [(2, 0), (1, 1)] {
        let missed =
            Vec::from_iter(NIST.iter().filter(|case| !certified(case, start)).map(|case| case.0));
        assert!(missed.len() <= allowed, "from start {start}: {missed:?}");
    }
}

#[test]
fn a_straight_line_has_the_textbook_answer() {
    let shell = Shell::new();
    // As a spreadsheet saves "Unicode text".
    let text = "\u{feff}x\ty\r\n0\t1\r\n1\t3\r\n2\t2\r\n\t9\r\n3\t6\r\n";
    shell.write("line.txt", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    let found = fit(&shell, "line.txt", "y = a + b * x");
    assert_near(&found["constants"]["b"]["value"], 1.4, 1e-8);
    assert_near(&found["constants"]["b"]["stderr"], 0.42f64.sqrt(), 1e-6);
    assert_near(&found["rss"], 4.2, 1e-9);
    assert_near(&found["bic"], 4.0 * 1.05f64.ln() + 2.0 * 4f64.ln(), 1e-9);
    let through_zero = fit(&shell, "line.txt --fix a=0", "Y = a + b * X");
    assert_near(&through_zero["constants"]["b"]["value"], 25.0 / 14.0, 1e-8);
}

#[test]
fn dynamics_are_fitted_without_guesses_in_any_unit_of_time() {
    let shell = Shell::new();
    for (unit, origin) in [(1.0, 0.0), (1e-9, -3e-9), (86_400.0, 1.7e9)] {
        let mut random = Seed::from(1).random();
        let swing = |row: f64| {
            let time = row / 20.0;
            let x = 2.0 * (-0.02 * time).exp() * (5.0 * time + 1.0).cos();
            [origin + unit * time, 7.0 + x + 0.05 * random.normal()]
        };
        shell.write("swing.csv", table("time,x", 2000, swing));
        let found = fit(&shell, "swing.csv", "x'' = -k * (x - rest) - c * x'");
        assert_near(&found["constants"]["k"]["value"], 25.0004 / (unit * unit), 1e-4);
        assert_near(&found["constants"]["c"]["value"], 0.04 / unit, 0.02);
        assert_near(&found["runs"][0]["initial"]["x"]["value"], 7.0 + 2.0 * 1f64.cos(), 0.005);
        assert_eq!(found["runs"][0]["from"], origin);
    }
}

#[test]
fn t_is_the_tables_own_time() {
    let shell = Shell::new();
    let parabola = |row: f64| [row, row - 5.0, 1.5 * (row - 5.0).powi(2)];
    shell.write("late.csv", table("Frame,Zeit (s),x", 30, parabola));
    for law in ["x' = a * t", "x = a * Zeit^2 / 2", "x = a * t * (Frame - 5) / 2"] {
        assert_near(&fit(&shell, "late.csv", law)["constants"]["a"]["value"], 3.0, 1e-6);
    }
}

#[test]
fn a_frequency_is_found_and_not_its_alias() {
    let shell = Shell::new();
    for period in [0.7, 1.65, 3.1] {
        let wave =
            |row: f64| [row / 20.0, (-row / 1600.0).exp() * (PI * row / 10.0 / period + 0.5).cos()];
        shell.write("wave.csv", table("t,x", 2000, wave));
        let found = fit(&shell, "wave.csv", "x = A * exp(-t / tau) * cos(2 * pi * t / T + phase)");
        let found = found["constants"]["T"]["value"].as_f64().unwrap().abs();
        assert_near(&found.into(), period, 1e-6);
    }
}

#[test]
fn a_time_constant_in_microseconds_needs_no_guess() {
    let shell = Shell::new();
    shell
        .write("rc.csv", table("t,v", 100, |row| [row * 1e-7, 300.0 * (-row / 20.0).exp() + 20.0]));
    let found = fit(&shell, "rc.csv", "v = A * exp(-t / tau) + rest");
    assert_near(&found["constants"]["tau"]["value"], 2e-6, 1e-6);
}

#[test]
fn what_simulate_prints_gives_back_its_constants() {
    let shell = Shell::new();
    shell.write(
        "shot.csv",
        shell.run("simulate projectile --form power --set g=300,vt=400,beta=2").stdout,
    );
    let law =
        "drag = g / vt^beta * hypot(x', y')^(beta - 1); x'' = -drag * x'; y'' = -drag * y' - g";
    let found = fit(&shell, "shot.csv", law);
    for (name, value) in [("g", 300.0), ("vt", 400.0), ("beta", 2.0)] {
        assert_near(&found["constants"][name]["value"], value, 1e-4);
    }
}

#[test]
fn robust_discounts_an_outlier_that_least_squares_follows() {
    let shell = Shell::new();
    let line = |x: f64| [x, 2.0 * x + 0.01 * (x * x).sin() + if x == 38.0 { 500.0 } else { 0.0 }];
    shell.write("line.csv", table("x,y", 40, line));
    let slope = |line| fit(&shell, line, "y = a * x")["constants"]["a"]["value"].clone();
    assert_near(&slope("line.csv"), 2.0 + 500.0 * 38.0 / 20_540.0, 1e-3);
    assert_near(&slope("line.csv --robust"), 2.0, 1e-3);
}

#[test]
fn a_gap_begins_a_new_run_only_where_one_run_does_not_fit() {
    let shell = Shell::new();
    let time = |row: f64| row / 10.0 + (row / 20.0).floor();
    let fall = |time: f64| 50.0 + 3.0 * time - 4.9 * time * time;
    shell.write("hidden.csv", table("t,y", 60, |row| [time(row), fall(time(row))]));
    shell.write("thrown.csv", table("t,y", 60, |row| [time(row), fall(time(row % 20.0))]));
    shell.write("again.csv", table("t,y", 60, |row| [time(row % 20.0), fall(time(row % 20.0))]));
    for (line, runs) in
        [("hidden.csv", 1), ("hidden.csv --gaps split", 3), ("thrown.csv", 3), ("again.csv", 3)]
    {
        let found = fit(&shell, line, "y'' = -g");
        assert_eq!(found["runs"].as_array().unwrap().len(), runs, "{line}");
        assert_near(&found["constants"]["g"]["value"], 9.8, 1e-6);
    }
    assert_eq!(
        fit(&shell, "thrown.csv --gaps join", "y'' = -g")["runs"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn real_exports_give_their_known_values() {
    let Some(folder) = shared("data/tables") else { return };
    let shell = Shell::new();
    let fit = |line: &str, law| fit(&shell, &format!("{folder}/{line}"), law);
    // The author's own fit has a period of 1.65 s and a decay time of 80.5 s.
    let swing =
        fit("pendulum_angle_decay.txt --columns t,x,_", "x = A * exp(-t / tau) * cos(w * t + p)");
    let speed = swing["constants"]["w"]["value"].as_f64().unwrap().abs();
    assert_near(&(2.0 * PI / speed).into(), 1.646, 0.005);
    assert_near(&swing["constants"]["tau"]["value"], 80.5, 0.01);
    let flights = fit("tracker_projectile_gaps.txt --columns t,x,y", "x'' = 0; y'' = -g");
    assert_eq!(flights["runs"].as_array().unwrap().len(), 5);
    assert_near(&flights["observed"]["y"]["r2"], 1.0, 0.005);
    assert_eq!(fit("tracker_straight_line.txt", "x'' = 0; y'' = 0")["readings"], 2 * 47);
    let viana = fit("viana_semicolon_decimal_comma.csv", "Objekt_1_x_Koordinate' = v");
    assert_eq!((&viana["readings"], &viana["runs"][0]["from"]), (&12.into(), &1.666.into()));
}

#[test]
fn a_plot_keeps_text_as_text_and_replaces_no_file() {
    let shell = Shell::new();
    shell.write("line.csv", table("x (<script>),y (a&b)", 10, |x| [x, 2.0 * x + x.sin()]));
    fit(&shell, "line.csv --plot line.svg", "y = a * x * (x < 99)");
    let svg = fs::read_to_string(shell.path("line.svg")).unwrap();
    assert!(
        ["x (&lt;script&gt;)", "y (a&amp;b)", "(x &lt; 99)"].iter().all(|text| svg.contains(text))
    );
    assert_eq!(svg.matches("<circle").count(), 2 * 10);

    let again = try_fit(&shell, "line.csv --plot line.svg", "y = a");
    assert!(again.code == 2 && again.stderr.contains("already exists"), "{}", again.stderr);
    assert_eq!(fs::read_to_string(shell.path("line.svg")).unwrap(), svg);
}

#[test]
fn bad_requests_name_their_cause() {
    let shell = Shell::new();
    shell.write("good.csv", table("t,x,u", 10, |t| [t, t - 1.0, t * t]));
    shell.write("static.csv", table("a,x", 10, |a| [a, a]));
    shell.write("mixed.csv", "t,x\n0,1\n2,3\n1,2\n3,4\n");
    for (line, law, cause) in [
        ("absent.csv", "x = a", "cannot read absent.csv"),
        ("good.csv", "z = a * t", "the columns are `t`, `x`, `u`"),
        ("good.csv", "x = a +", "the law:1:8"),
        ("good.csv --guess b=1", "x = a * t", "unknown constant or initial value `b`"),
        ("good.csv", "x' = a * u", "line 3: the law's dynamics read the column `u`"),
        ("good.csv", "log(x) = a", "line 2: `x` is -1, which has no logarithm"),
        ("good.csv --plot a.png", "x = a", "must end in `.svg`"),
        ("static.csv", "x' = k", "`--time`"),
        ("mixed.csv", "x' = k", "line 4: time goes back, from 2 to 1"),
        ("mixed.csv", "x = a + b*t + c*t^2 + d*t^3", "too little data"),
    ] {
        let Finished { code, stderr, .. } = try_fit(&shell, line, law);
        assert!(code == 2 && stderr.contains(cause), "{law}: exit {code}: {stderr}");
    }
}

#[test]
fn any_scientist_can_study_a_table() {
    let shell = Shell::new();
    let swing = |row: f64| [row, 500.0 + 100.0 * row, 3.0 * (0.1 * row).cos(), 1.0];
    shell.write("slow.csv", table("frame,t,x,r", 200, swing));
    shell.write(
        "spring/plugin.toml",
        "name = \"spring\"\nkind = \"scientist\"\nversion = \"0.1.0\"\npython = \"spring.py\"\n",
    );
    shell.write("spring/spring.py", SPRING_FITTER.replace("WEIGHT", "0.25"));
    let line = "discover slow.csv --observe x --scientist ./spring";
    let found = shell.json(line).remove(0);
    let law = found["law"].as_str().unwrap();
    assert!(law.ends_with("x'' = -r_ + 0 * (t - 500)"), "{law}");
    assert_eq!(
        found["alternatives"],
        serde_json::json!([{ "law": "x' = (-2)^2", "weight": 0.25 }])
    );
    assert_near(&found["tables"][0]["fit"]["observed"]["x"]["r2"], 1.0, 1e-8);
    assert_near(&fit(&shell, "slow.csv", law)["runs"][0]["initial"]["x"]["value"], 3.0, 1e-4);

    shell.write("spring/spring.py", SPRING_FITTER.replace("WEIGHT", "7"));
    for (line, code, cause) in [
        (line, 1, "alternative 1: a weight is from 0 to 1, not 7"),
        ("discover slow.csv --scientist reference", 2, "must be told the true form"),
    ] {
        let finished = shell.run(line);
        assert!(finished.code == code && finished.stderr.contains(cause), "{}", finished.stderr);
    }
}

#[test]
fn discover_finds_dynamics_that_fit_can_run_on_another_table() {
    let shell = Shell::new();
    let swing = |size: f64, phase: f64| {
        let x = move |time: f64| size * (-0.2 * time).exp() * (3.0 * time + phase).cos();
        table("frame,t,x,x-velocity", 200, move |row| {
            [row, 2.0 + row / 30.0, x(row / 30.0), row % 3.0]
        })
    };
    for (name, size, phase) in [("a.csv", 1.0, 0.0), ("b.csv", 2.0, 1.0), ("unseen.csv", 5.0, 2.0)]
    {
        shell.write(name, swing(size, phase));
    }
    let found = shell.json("discover a.csv b.csv --plot found.svg").remove(0);
    assert!(found["alternatives"].is_array() && shell.path("found.svg").exists());
    let unseen = fit(&shell, "unseen.csv", found["law"].as_str().unwrap());
    assert_eq!(unseen["constants"], serde_json::json!({}));
    assert_eq!(unseen["readings"], 200);
    assert_near(&unseen["observed"]["x"]["r2"], 1.0, 1e-6);
}

#[test]
fn discover_finds_a_formula_where_there_is_no_time() {
    let shell = Shell::new();
    let pull = |mass: f64, distance: f64| [6.0 * mass / (distance * distance), mass, distance];
    shell.write("near.csv", table("F,m,r", 40, |row| pull(1.0 + row % 7.0, 1.0 + row / 10.0)));
    shell.write("far.csv", table("F,m,r", 40, |row| pull(9.0 + row % 5.0, 6.0 + row / 10.0)));
    let found = shell.json("discover near.csv --observe F").remove(0);
    let far = fit(&shell, "far.csv", found["law"].as_str().unwrap());
    assert_near(&far["observed"]["F"]["r2"], 1.0, 1e-6);

    shell.write("capital.csv", table("T,V", 10, |row| [row, row * row]));
    let refusal = shell.run("discover capital.csv");
    assert!(refusal.code == 2 && refusal.stderr.contains("`--time none`"), "{}", refusal.stderr);
}

#[test]
fn a_bounce_between_readings_biases_no_constant() {
    let shell = Shell::new();
    let height = |mut time: f64| {
        let mut speed = (2.0f64 * 9.81).sqrt();
        time += speed / 9.81;
        while time > 2.0 * speed / 9.81 {
            (time, speed) = (time - 2.0 * speed / 9.81, 0.8 * speed);
        }
        speed * time - 0.5 * 9.81 * time * time
    };
    shell.write("ball.csv", table("t,y", 150, |row| [row / 60.0, height(row / 60.0)]));
    let found = fit(&shell, "ball.csv", "y'' = -g; when y < 0: y = 0, y' = -e * y'");
    assert_near(&found["constants"]["g"]["value"], 9.81, 1e-6);
    assert_near(&found["constants"]["e"]["value"], 0.8, 1e-6);
}

#[test]
fn a_probes_dropouts_do_not_bend_the_law_and_are_pointed_out() {
    let shell = Shell::new();
    let cooling = |row: f64| (10.0 * (21.0 + 64.0 * (-0.1 * row).exp())).round() / 10.0;
    shell.write("clean.csv", table("t,u", 40, |row| [row, cooling(row)]));
    shell.write(
        "probe.csv",
        table("t,u", 40, |row| [row, if row % 12.0 == 7.0 { -127.0 } else { cooling(row) }]),
    );
    let law = shell.json("discover probe.csv").remove(0)["law"].as_str().unwrap().to_owned();
    assert_near(&fit(&shell, "clean.csv", &law)["observed"]["u"]["r2"], 1.0, 1e-4);
    let robust = fit(&shell, "probe.csv --robust", "u' = -k * (u - room)");
    assert_eq!(robust["observed"]["u"]["outliers"], 3);
}

#[test]
fn a_time_that_may_be_no_clock_is_not_guessed_at() {
    let shell = Shell::new();
    let period = |row: f64| [0.2 + 0.1 * row, 2.0 * (0.2 + 0.1 * row).sqrt()];
    shell.write("period.csv", table("L (m),T (s)", 12, period));
    let refusal = shell.run("discover period.csv");
    assert!(refusal.code == 2 && refusal.stderr.contains("`--time none`"), "{}", refusal.stderr);
    assert!(shell.run("discover period.csv --time none").stdout.contains("sqrt(L)"));

    shell.write("typo.csv", table("t,x", 30, |row| [if row == 17.0 { 1.7 } else { row }, row]));
    assert!(try_fit(&shell, "typo.csv", "x' = k").stderr.contains("line 19: time goes back"));
}
