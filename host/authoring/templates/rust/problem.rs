use sealab_sdk::{EpisodePlan, Findings, Notebook, Problem, Result, json};

/// Does the reference fitter pass every world through noise?
struct PassRate;

impl Problem for PassRate {
    fn solve(&mut self, arguments: &[String], notebook: &Notebook<'_>) -> Result<Findings> {
        notebook.seal("passes", json!(10))?;
        let mut passes = 0;
        for seed in 0..10 {
            let score = notebook.play(EpisodePlan {
                universe: arguments.first().cloned().unwrap_or("projectile".into()),
                sensor: "noisy_oracle".into(),
                scientist: "reference".into(),
                camera: 0,
                seed,
            })?;
            passes += u32::from(score.pass);
        }
        notebook.record("passes", json!(passes))?;
        Ok(Findings {
            summary: format!("10 passes were predicted, and {passes} were found."),
            values: [("passes".into(), json!(passes))].into(),
            ..Findings::default()
        })
    }
}

sealab_sdk::export!(Problem, |_options| Ok(PassRate));
