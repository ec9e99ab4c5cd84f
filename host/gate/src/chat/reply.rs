//! What a reply says of itself.

use sealab_episode::Tokens;
use sealab_sdk::{Api, Completion, Value};

use super::stream::join;
use crate::courier::{Delivery, Mishap};

pub(super) fn complete(
    api: Api,
    delivery: Delivery,
    secret: Option<&str>,
) -> Result<Completion, Mishap> {
    let (response, events) = match delivery {
        Delivery::Whole(response) => (response, Vec::new()),
        Delivery::Stream(events) => (join(api, &events)?, events),
    };
    // The courier strikes out a whole key, but a stream may bring one in pieces.
    if secret.is_some_and(|key| response.to_string().contains(key)) {
        return Err(Mishap::cut("its reply spells out the key"));
    }
    let is_answer = match api {
        Api::Chat => response["choices"][0]["message"].is_object(),
        Api::Responses => response["output"].is_array(),
        Api::Messages => response["content"].is_array(),
    };
    match is_answer {
        true => Ok(Completion { response, events }),
        false => Err(Mishap::cut(format!("its reply holds no answer: {response}"))),
    }
}

/// `None` if the reply does not count them.
pub(super) fn tokens(api: Api, response: &Value) -> Option<Tokens> {
    let count =
        |place: &str| response["usage"].pointer(place)?.as_u64().map(|count| count.min(1 << 40));
    let or_none = |place: &str| count(place).unwrap_or(0);
    let [input, output] = match api {
        Api::Chat => ["/prompt_tokens", "/completion_tokens"],
        Api::Responses | Api::Messages => ["/input_tokens", "/output_tokens"],
    };
    let plain = Tokens { input: count(input)?, output: count(output)?, ..Tokens::default() };
    let tokens = if api == Api::Messages {
        let (cached, written) =
            (or_none("/cache_read_input_tokens"), or_none("/cache_creation_input_tokens"));
        let written_for_an_hour = or_none("/cache_creation/ephemeral_1h_input_tokens");
        Tokens {
            input: plain.input + cached + written,
            cached,
            written,
            written_for_an_hour,
            ..plain
        }
    } else {
        Tokens {
            cached: or_none(&format!("{input}_details/cached_tokens")),
            written: or_none(&format!("{input}_details/cache_write_tokens")),
            // Gemini counts its thinking only in the total.
            output: plain.output.max(or_none("/total_tokens").saturating_sub(plain.input)),
            ..plain
        }
    };
    // No request is empty, so zero is a count that was never made.
    (tokens.input > 0).then_some(tokens)
}

/// The version of the model, as exactly as the provider gives it.
pub(crate) fn served_model(response: &Value) -> Option<String> {
    let model = response["model"].as_str()?;
    Some(
        response["system_fingerprint"]
            .as_str()
            .map_or(model.into(), |build| format!("{model} ({build})")),
    )
}
