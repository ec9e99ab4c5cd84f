//! The scientist that finds the form of the law.

use std::fs;

use serde_json::Value;

use crate::support::{Shell, UNIVERSES, mean, repository, shared};

fn law(result: &Value) -> &str {
    result["law"].as_str().unwrap()
}

#[test]
fn it_passes_through_noise_and_is_strict_on_exact_readings() {
    let shell = Shell::new();
    for name in UNIVERSES {
        let play =
            |sensor| shell.json(&format!("run {name} --sensor {sensor} --key ci --seeds 0..4"));
        let noisy = play("noisy_oracle");
        assert_eq!((mean(&noisy, "pass"), mean(&noisy, "told_form")), (1.0, 0.0), "{name}");
        assert_eq!(mean(&play("oracle"), "strict"), 1.0, "{name}");
    }
}

#[test]
fn it_survives_gaps_jumps_and_drift() {
    let line = "run projectile --sensor sam_synthetic --camera 3 --key ci --seeds 0..6";
    // At this level a world now and then leaves two laws tied.
    assert!(mean(&Shell::new().json(line), "pass") > 0.8);
}

#[test]
fn it_finds_composed_laws_first_order_flows_and_formulas() {
    let shell = Shell::new();
    for name in ["generated:difficulty=1", "drifter", "attraction"] {
        let results =
            shell.json(&format!("run {name} --sensor noisy_oracle --key ci --seeds 0..3"));
        assert_eq!(mean(&results, "pass"), 1.0, "{name}");
    }
}

#[test]
fn it_finds_a_floor_that_the_brief_does_not_mention() {
    let shell = Shell::new();
    shell.write(
        "drop.toml",
        r#"name = "drop"
description = "A ball is let go."
observe = ["y"]
start = "y = height; y' = 0"
controls.height = { min = 250, max = 450 }
bodies.ball = { x = 320, y = "y" }
[forms.floor]
constants = { g = [200, 300], e = [0.8, 0.9] }
law = "y'' = -g; when (y < 60) * (y' < 0): y' = -e * y'"
"#,
    );
    let result = shell.json("run drop.toml --sensor noisy_oracle --key ci").remove(0);
    assert!(result["pass"] == true && law(&result).contains("when"), "{result}");
}

#[test]
fn names_and_descriptions_tell_it_nothing() {
    let shell = Shell::new();
    let path = repository().join("plugins/universes/tethered_block/universe.toml");
    let text = fs::read_to_string(path).unwrap();
    let description = text.lines().find(|line| line.starts_with("description")).unwrap();
    shell.write("plain.toml", &text);
    shell.write(
        "misleading.toml",
        text.replace(description, "description = 'A planet obeys an inverse-square law.'")
            .replace("\nblock =", "\nbeacon =")
            .replace("\"block\"", "\"beacon\""),
    );
    let [plain, misleading] = ["plain", "misleading"]
        .map(|name| shell.json(&format!("run {name}.toml --sensor oracle --key ci")).remove(0));
    assert_eq!(law(&plain), law(&misleading));
}

#[test]
fn it_repeats_with_any_number_of_jobs() {
    let [alone, together] = [1, 2].map(|jobs| {
        let line = format!("run orbit --sensor noisy_oracle --key ci --seeds 0..2 --jobs {jobs}");
        let results = Shell::new().json(&line);
        results
            .iter()
            .map(|result| (law(result).to_owned(), result["error"].clone()))
            .collect::<Vec<_>>()
    });
    assert_eq!(alone, together);
}

#[test]
fn it_explains_a_real_pendulum_and_real_throws() {
    let Some(tables) = shared("data/tables") else { return };
    let shell = Shell::new();
    for (table, observed, least) in [
        ("pendulum_angle_decay.txt --columns t,a,_", "a", 0.95),
        ("tracker_projectile_gaps.txt --columns t,x,y", "y", 0.99),
    ] {
        let found = shell.json(&format!("discover {tables}/{table}")).remove(0);
        let r2 = found["tables"][0]["fit"]["observed"][observed]["r2"].as_f64().unwrap();
        assert!(r2 > least && law(&found).contains(&format!("{observed}'' = -")), "{found}");
    }
}
