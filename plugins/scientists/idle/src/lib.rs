//! The floor that any scientist must beat.

use sealab_sdk::{Brief, Experiment, Lab, Result, Scientist, Seal, Theory, Values};

pub struct Idle;

impl Scientist for Idle {
    fn investigate(&mut self, lab: &Lab<'_>) -> Result<()> {
        let brief = lab.brief()?;
        let mut first_look = None;
        let mut statements = Vec::new();
        for name in &brief.observe {
            let stays = format!("{name}' = 0");
            let alone = Brief { observe: vec![name.clone()], ..brief.clone() };
            if alone.compile(&Theory::from(stays.as_str()), []).is_ok() {
                statements.push(stays);
                continue;
            }
            // The brief does not say where this one starts, so look once.
            if first_look.is_none() {
                first_look = Some(lab.experiment(mid_range(&brief))?.readings.values);
            }
            let seen = first_look.iter().flat_map(|values| values[name].present()).next();
            statements.push(format!("{name} = {:?}", seen.unwrap_or(0.0)));
        }
        lab.seal(Seal::of(statements.join("\n").as_str().into(), Values::new()))
    }
}

fn mid_range(brief: &Brief) -> Experiment {
    let middles = brief.controls.iter().map(|(name, control)| (name.clone(), control.at(0.5)));
    match brief.is_static {
        true => Experiment::at_settings(
            middles.map(|(name, middle)| (name, vec![middle].into())).collect(),
        ),
        false => Experiment::timed(middles.collect(), 1.0),
    }
}

sealab_sdk::export!(Scientist, |_options| Ok(Idle));
