//! The one list of tools, behind every way in.
//!
//! Its schemas use only what every provider's strict mode takes: closed objects, lists, numbers
//! and text, with no bounds and no alternatives.

use sealab_registry::Interpreter;
use sealab_sdk::{Brief, Tool, Value, json};

use crate::player::Rights;

pub(crate) fn tools(brief: &Brief, rights: Rights) -> Vec<Tool> {
    let tool = |name: &str, description: &str, parameters| Tool {
        name: name.into(),
        description: description.into(),
        parameters,
    };
    let limits = &brief.limits;
    let experiment = match brief.is_static {
        true => format!("Reads the sensor at up to {} settings of the controls.", limits.settings),
        false => format!(
            "Runs the apparatus for up to {} s, and gives the sensor's readings, with null for gaps.",
            limits.seconds
        ),
    };
    let python = format!(
        "Runs Python with numpy (as np) and scipy, and gives what it prints, up to {} bytes. \
         Nothing is kept between calls, and each has {} s. These variables are set: `brief`; \
         `experiments`, a list of the results of run_experiment, as in experiments[0]['values'][NAME]; and `questions`, a list that is \
         empty until you have been given them. In these, lists of numbers are numpy arrays, with NaN for gaps.",
        Interpreter::OUTPUT,
        Interpreter::TIME.as_secs()
    );
    let (required, trial) =
        trial_fields(brief, ("seconds", number("How long it runs. 3 if left out.")));
    let (_, timed_by_list) = trial_fields(
        brief,
        (
            "times",
            numbers("When to read it, in ascending seconds. 30 a second for 3 s if left out."),
        ),
    );
    let unknown = [
        ("guess", number("Where the search begins.")),
        ("low", number("With `high`, a range to search.")),
        ("high", number("")),
    ];
    let unknowns = object([("name", text(""))].into_iter().chain(unknown), &["name"]);
    let all = [
        (
            true,
            tool(
                "get_brief",
                "Gives the rules, the apparatus, the sensor and your budget. Read it first.",
                no_fields(),
            ),
        ),
        (
            true,
            tool(
                "run_experiment",
                &format!("{experiment} You have {} experiments.", limits.experiments),
                object(trial, &[required]),
            ),
        ),
        (
            true,
            tool(
                "get_questions",
                "Gives the tests to forecast, and closes experiments for good.",
                no_fields(),
            ),
        ),
        (
            rights.python,
            tool("run_python", &python, object([("code", text("A whole program."))], &["code"])),
        ),
        (
            rights.assist,
            tool(
                "fit",
                "Fits the constants of your law to all your experiments. Of two laws, the one with the lower deviance fits better.",
                object(
                    law_fields(list(unknowns, "Each constant to be fitted.")),
                    &["law", "constants"],
                ),
            ),
        ),
        (
            rights.assist,
            tool(
                "simulate",
                "Runs your own law, which uses up no experiment.",
                object(
                    law_fields(constants()).into_iter().chain(timed_by_list),
                    &["law", required],
                ),
            ),
        ),
        (
            true,
            tool(
                "seal",
                "Seals your answer and ends the episode. A malformed seal is refused with the reason.",
                seal(brief),
            ),
        ),
    ];
    all.into_iter().filter_map(|(is_granted, tool)| is_granted.then_some(tool)).collect()
}

/// The name of the field that sets the controls, and all the fields of a trial.
fn trial_fields(
    brief: &Brief,
    timing: (&'static str, Value),
) -> (&'static str, Vec<(&'static str, Value)>) {
    let each = |schema: fn(&str) -> Value| {
        let controls = brief.controls.iter().map(|(name, control)| {
            (
                name.as_str(),
                schema(format!("From {} to {} {}", control.min, control.max, control.unit).trim()),
            )
        });
        described(whole_object(controls), "How each control is set.")
    };
    match brief.is_static {
        true => ("settings", vec![("settings", each(numbers))]),
        false => ("controls", vec![("controls", each(number)), timing]),
    }
}

fn seal(brief: &Brief) -> Value {
    let prediction = [
        ("point", numbers("A value for each time, or each setting, of the question.")),
        ("low", numbers("With `high`, a central 80% interval for each. May be empty.")),
        ("high", numbers("")),
    ];
    let answer = whole_object(
        brief.observe.iter().map(|name| (name.as_str(), object(prediction.clone(), &["point"]))),
    );
    let forecast = (
        "forecast",
        list(answer, "An answer to each question, in order. May be empty if there is a law."),
    );
    let explanation =
        ("explanation", text("What you found, in a few sentences. It is not graded."));
    object([explanation].into_iter().chain(law_fields(constants())).chain([forecast]), &[])
}

fn law_fields(constants: Value) -> [(&'static str, Value); 3] {
    [
        ("law", text("Statements in the law language.")),
        ("start", text("Initial values of states that you add. Usually empty.")),
        ("constants", constants),
    ]
}

fn constants() -> Value {
    list(
        whole_object([("name", text("")), ("value", number(""))]),
        "The value of each constant in the law.",
    )
}

fn no_fields() -> Value {
    object([], &[])
}

fn whole_object<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let fields = Vec::from_iter(fields);
    let names: Vec<&str> = fields.iter().map(|(name, _)| *name).collect();
    object(fields, &names)
}

fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": Value::from_iter(fields), "required": required, "additionalProperties": false })
}

fn list(items: Value, description: &str) -> Value {
    described(json!({ "type": "array", "items": items }), description)
}

fn numbers(description: &str) -> Value {
    list(number(""), description)
}

fn number(description: &str) -> Value {
    described(json!({ "type": "number" }), description)
}

fn text(description: &str) -> Value {
    described(json!({ "type": "string" }), description)
}

fn described(mut schema: Value, description: &str) -> Value {
    if !description.is_empty() {
        schema["description"] = description.into();
    }
    schema
}
