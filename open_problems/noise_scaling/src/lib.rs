//! A toy problem. Least squares says that error grows in proportion to noise; does it?

use sealab_sdk::{EpisodePlan, Findings, Notebook, Problem, Result, Table, json, libm};

const SIGMAS: [f64; 3] = [0.5, 2.0, 8.0];
const WORLDS: u64 = 9;

struct NoiseScaling;

impl Problem for NoiseScaling {
    fn solve(&mut self, arguments: &[String], notebook: &Notebook<'_>) -> Result<Findings> {
        let universe = arguments.first().map_or("projectile", String::as_str);
        // The prediction is in the ledger before anything is measured.
        notebook.seal("exponent", json!({ "low": 0.8, "high": 1.2 }))?;

        let mut medians = Vec::new();
        for sigma in SIGMAS {
            let error = |seed| {
                let (sensor, scientist) =
                    (format!("noisy_oracle:sigma={sigma}"), "reference".into());
                let plan =
                    EpisodePlan { universe: universe.into(), sensor, scientist, camera: 0, seed };
                Ok(notebook.play(plan)?.error)
            };
            let mut errors: Vec<f64> = (0..WORLDS).map(error).collect::<Result<_>>()?;
            errors.sort_by(f64::total_cmp);
            medians.push(errors[errors.len() / 2]);
        }
        let exponent = libm::log(medians[2] / medians[0]) / libm::log(SIGMAS[2] / SIGMAS[0]);
        notebook.record("exponent", json!(exponent))?;

        let confirmed = (0.8..=1.2).contains(&exponent);
        let rows =
            SIGMAS.iter().zip(medians).map(|(sigma, error)| vec![json!(sigma), json!(error)]);
        Ok(Findings {
            summary: format!("On {universe}, error grows as noise to the power {exponent:.2}."),
            values: [("exponent".into(), json!(exponent)), ("confirmed".into(), json!(confirmed))]
                .into(),
            tables: vec![Table {
                title: "The reference fitter".into(),
                columns: vec!["noise".into(), "median error".into()],
                rows: rows.collect(),
            }],
            ..Findings::default()
        })
    }
}

sealab_sdk::export!(Problem, |_options| Ok(NoiseScaling));
