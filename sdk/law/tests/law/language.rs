use proptest::prelude::*;
use sealab_law::{Batch, MAX_SOURCE_BYTES, Model, Source, Values, names, substitute};

use crate::{at_settings, compile, run, seeded, timed};

fn value_of(law: &str) -> f64 {
    run(&compile(law, "", &[]).unwrap(), Values::new(), at_settings([3.0]))[0]
}

#[test]
fn formulas_mean_what_they_do_on_paper() {
    let cases = [
        ("1 + 2 * u - 8 / 4 / 2", 6.0),
        ("-u^2", -9.0),
        ("2^u^2", 512.0),
        ("2 ** -u * 16", 2.0),
        ("(-2)^u", -8.0),
        ("u^-2 * 9 + u^0 + 4^0.5", 4.0),
        ("10 - u - 2", 5.0),
        ("1.5e2 + .5 + 2. + 1E-1", 152.6),
        ("(u > 2) + (u <= 2) + (u == 3) + (u != 3) + (u >= 4) + (1 + u < 5)", 3.0),
        ("if(u > 5, log(-1), 7)", 7.0),
        ("min(u, 2, 5) + max(u, 4) + hypot(u, 4, 12)", 19.0),
        ("sign(-u) + sign(0) + abs(-u) + sqrt(u + 1)", 4.0),
        ("atan2(u, u) * 4 / pi + sin(asin(0.5)) + cos(acos(0.25)) + tan(atan(u))", 4.75),
        ("cosh(u) - sinh(u) - exp(-u) + tanh(0) + log(exp(u))", 3.0),
        ("(1 +\n u) # a comment", 4.0),
    ];
    for (formula, expected) in cases {
        let found = value_of(&format!("x = {formula}"));
        assert!((found - expected).abs() < 1e-12, "{formula} gave {found}");
    }
}

#[test]
fn statements_come_in_any_order() {
    assert_eq!(value_of("x = b + ω; b = 2 * ω\r\n\r\n  ω = u;"), 9.0);
}

#[test]
fn errors_point_into_the_formula() {
    let cases = [
        ("x'' = -k * vel", "x = 0; x' = 0"),
        ("speed = 1\nx = 2 * sped", ""),
        ("x = 2 u", ""),
        ("x = 1,5", ""),
        ("x = (1 + k\ny = 2", ""),
        ("x = 1 +", ""),
        ("x = sine(k)", ""),
        ("x = atan2(k)", ""),
        ("x = 1 < k < 2", ""),
        ("x = 1e999", ""),
        ("x = np.exp(k)", ""),
        ("x = k > 1 and k < 2", ""),
        ("x’ = k", ""),
        ("x = a; a = b + k; b = x", ""),
        ("x = 1; x' = k", ""),
        ("u = 1; x = k", ""),
        ("t = 1; x = k", ""),
        ("x''' = k", ""),
        ("y = k", ""),
        ("x'' = k", "x = 0"),
        ("x' = k", "x = 0; x = 1"),
        ("x' = k; when x > 1: x' = 0", "x = 0"),
        ("x' = k; when x > 1 x = 0", "x = 0"),
    ];
    let shown = cases.map(|(law, start)| compile(law, start, &["k"]).unwrap_err().to_string());
    insta::assert_snapshot!(shown.join("\n\n"));
}

#[test]
fn long_laws_compile_and_excessive_ones_are_refused() {
    assert_eq!(value_of(&format!("x = 0{}", "+u".repeat(40_000))), 120_000.0);
    let chain: String = (0..5000).map(|link| format!("a{link} = a{} + 1\n", link + 1)).collect();
    assert_eq!(value_of(&format!("x = a0\n{chain}a5000 = u")), 5003.0);

    for deep in ["(".repeat(20_000), "-".repeat(20_000), "u^".repeat(20_000)] {
        assert!(compile(&format!("x = {deep}u"), "", &[]).unwrap_err().message.contains("nests"));
    }
    assert!(
        compile(&" ".repeat(MAX_SOURCE_BYTES + 1), "", &[]).unwrap_err().message.contains("limit")
    );
}

fn token_soup() -> impl Strategy<Value = String> {
    let tokens = "x x' x'' u t a when if min sin ( ) , : ; = + - * / ^ < == 1 0 2.5 1e9 . ' # \n é";
    let token = prop::sample::select(tokens.split(' ').collect::<Vec<_>>());
    prop::collection::vec(token, 0..14).prop_map(|tokens| tokens.join(" "))
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn the_parser_never_panics(text in prop_oneof![".{0,40}", token_soup()], prefix in "(x = |x' = |x' = 1; when |)") {
        match compile(&format!("{prefix}{text}"), "x = 1; x' = 0", &[]) {
            Ok(law) => {
                let runs = law.simulate(&Batch::exact(Values::new(), vec![timed(1.0, 0.1)])).unwrap();
                prop_assert_eq!(runs[0][0]["x"].len(), 4);
            }
            Err(error) => prop_assert!(error.message.contains("-->") || error.message.contains("observed")),
        }
    }
}

#[test]
fn names_are_found_and_replaced_without_compiling() {
    let law = "r = sin(sin * t) # k\nx'' = -k * x' / r + pi; when x < floor: x' = -e * x'";
    let found = names(&[Source::new("law", law), Source::new("start", "v' = 1; v = v0")]).unwrap();
    assert_eq!(found.assigned, [("r".into(), 0), ("v".into(), 1), ("x".into(), 2)].into());
    assert_eq!(Vec::from_iter(found.free), ["e", "floor", "k", "sin", "v0"]);

    let two = |name: &str| ["sin", "k"].contains(&name).then(|| "2".to_owned());
    assert_eq!(
        substitute(&Source::new("law", law), two).unwrap(),
        "r = sin(2 * t) # k\nx'' = -2 * x' / r + pi; when x < floor: x' = -e * x'"
    );
}
