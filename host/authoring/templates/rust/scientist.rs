use sealab_sdk::law::Unknown;
use sealab_sdk::{Lab, Result, Scientist, Seal, Theory};

/// Supposes that everything falls steadily against drag, and lets the lab fit that.
struct Galileo;

impl Scientist for Galileo {
    fn investigate(&mut self, lab: &Lab<'_>) -> Result<()> {
        let brief = lab.brief()?;
        for experiment in brief.space_filling_design(0.into()) {
            lab.experiment(experiment)?;
        }

        let (mut law, mut names) = (String::new(), vec!["drag".to_owned()]);
        for name in &brief.observe {
            law += &format!("{name}'' = pull_{name} - drag * {name}'\n");
            names.push(format!("pull_{name}"));
        }
        let theory = Theory::from(law.as_str());
        let unknowns = names.into_iter().map(|name| (name, Unknown::default())).collect();
        let fit = lab.fit(theory.clone(), unknowns, None)?;
        lab.seal(Seal::of(theory, fit.constants))
    }
}

sealab_sdk::export!(Scientist, |_options| Ok(Galileo));
