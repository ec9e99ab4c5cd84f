//! Checks a seal against the questions, and runs its law.

use sealab_sdk::law::{MAX_NAMES, Source, names};
use sealab_sdk::{
    Alternative, Answer, Batch, Brief, Column, Error, Model, Prediction, Question, Result, Seal,
    Series, Theory, Values,
};

const MAX_EXPLANATION_BYTES: usize = 20_000;
const MAX_ALTERNATIVES: usize = 20;

/// A well-formed seal, with an answer to every question.
#[derive(Clone, Debug)]
pub(crate) struct Answers {
    pub forecast: Vec<Answer>,
    /// What the sealed law gives on the ordinary tests, where it may have gaps.
    pub by_law: Option<Vec<Series>>,
    pub constants: Values,
}

/// The forecast of a seal, which is its law's if it gave no other. A malformed one has none.
pub fn points(seal: &Seal, brief: &Brief, questions: &[Question]) -> Vec<Answer> {
    Answers::of(seal, brief, questions).map(|answers| answers.forecast).unwrap_or_default()
}

impl Answers {
    /// An error is the reason that the seal is malformed.
    pub fn of(seal: &Seal, brief: &Brief, questions: &[Question]) -> Result<Self> {
        check_constants(&seal.constants)?;
        if seal.explanation.as_ref().is_some_and(|text| text.len() > MAX_EXPLANATION_BYTES) {
            return Err(Error::invalid(format!(
                "an explanation has at most {MAX_EXPLANATION_BYTES} bytes"
            )));
        }
        if seal.alternatives.len() > MAX_ALTERNATIVES {
            return Err(Error::invalid(format!(
                "a seal has at most {MAX_ALTERNATIVES} alternatives"
            )));
        }
        for (index, alternative) in seal.alternatives.iter().enumerate() {
            check_alternative(alternative, brief)
                .map_err(|error| error.within(format!("alternative {}", index + 1)))?;
        }
        if seal.law.is_none() && seal.start.is_some() {
            return Err(Error::invalid("a seal has a `start` only with a law"));
        }

        let run = |theory| {
            let law = brief.compile(&theory, seal.constants.keys())?;
            let needed =
                questions.iter().filter(|question| seal.forecast.is_none() || !question.stretch);
            let batch = Batch::exact(
                seal.constants.clone(),
                needed.map(|question| question.trial.clone()).collect(),
            );
            Ok(law.simulate(&batch)?.remove(0))
        };
        let by_law: Option<Vec<Series>> = seal.theory().map(run).transpose()?;
        let forecast = match (&seal.forecast, &by_law) {
            (Some(forecast), _) => forecast.clone(),
            (None, Some(runs)) => {
                if let Some(test) =
                    runs.iter().position(|run| !run.values().all(Column::is_complete))
                {
                    return Err(Error::invalid(format!(
                        "the law diverges or is undefined in question {}",
                        test + 1
                    ))
                    .hint("mend the law, or seal a forecast with it"));
                }
                runs.iter().cloned().map(Prediction::points).collect()
            }
            (None, None) => return Err(Error::invalid("a seal needs a law, a forecast or both")),
        };

        if forecast.len() != questions.len() {
            let (found, wanted) = (forecast.len(), questions.len());
            return Err(Error::invalid(format!(
                "the forecast has {found} answers for {wanted} questions"
            )));
        }
        for (index, (answer, question)) in forecast.iter().zip(questions).enumerate() {
            check_answer(answer, question, brief)
                .map_err(|error| error.within(format!("answer {}", index + 1)))?;
        }
        Ok(Self { forecast, by_law, constants: seal.constants.clone() })
    }
}

fn check_constants(constants: &Values) -> Result<()> {
    if let Some((name, value)) = constants.iter().find(|(_, value)| !value.is_finite()) {
        return Err(Error::invalid(format!("the constant `{name}` is {value}")));
    }
    if constants.len() > MAX_NAMES {
        return Err(Error::invalid(format!("a seal has at most {MAX_NAMES} constants")));
    }
    Ok(())
}

/// An alternative has no `start`, so it is compiled with every state at 0, and not run.
fn check_alternative(alternative: &Alternative, brief: &Brief) -> Result<()> {
    let Alternative { law, constants, weight } = alternative;
    check_constants(constants)?;
    if !(0.0..=1.0).contains(weight) {
        return Err(Error::invalid(format!("a weight is from 0 to 1, not {weight}")));
    }
    let assigned = names(&[Source::new("law", law)])?.assigned;
    let at_rest = assigned.iter().map(|(name, order)| match order {
        0 => String::new(),
        1 => format!("{name} = 0\n"),
        _ => format!("{name} = 0; {name}' = 0\n"),
    });
    let theory = Theory { law: law.clone(), start: at_rest.collect() };
    Brief { start: String::new(), ..brief.clone() }.compile(&theory, constants.keys()).map(drop)
}

fn check_answer(answer: &Answer, question: &Question, brief: &Brief) -> Result<()> {
    if let Some(extra) = answer.keys().find(|name| !brief.observe.contains(name)) {
        return Err(Error::unknown("observed name", extra, &brief.observe));
    }
    for name in &brief.observe {
        let prediction =
            answer.get(name).ok_or_else(|| Error::invalid(format!("`{name}` is missing")))?;
        if prediction.low.is_some() != prediction.high.is_some() {
            return Err(Error::invalid(format!(
                "the interval of `{name}` needs both `low` and `high`"
            )));
        }
        let columns = [
            ("point", Some(&prediction.point)),
            ("low", prediction.low.as_ref()),
            ("high", prediction.high.as_ref()),
        ];
        for (key, column) in columns.into_iter().filter_map(|(key, column)| Some((key, column?))) {
            let (found, wanted) = (column.len(), question.trial.rows());
            if found != wanted {
                return Err(Error::invalid(format!(
                    "`{key}` of `{name}` has {found} values, not {wanted}"
                )));
            }
            if !column.is_complete() {
                return Err(Error::invalid(format!(
                    "`{key}` of `{name}` holds a value that is not a finite number"
                )));
            }
        }
    }
    Ok(())
}
