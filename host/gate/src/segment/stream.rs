//! Reads the events of SAM's stream. Only one that is whole and agrees with itself is a reply.

use sealab_sdk::{Event, Value};
use serde::{Deserialize, Serialize};

use crate::courier::{Delivery, Mishap, Trouble};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Masks {
    /// Empty if nothing matched.
    pub text: String,
    pub served_model: Option<String>,
    /// The frames that were billed, if the reply says.
    pub frames: Option<u64>,
}

pub(super) fn masks(delivery: Delivery) -> Result<Masks, Mishap> {
    let Delivery::Stream(events) = delivery else {
        return Err(Mishap::cut("its reply is no stream"));
    };
    let mut lane = Lane::default();
    for Event { data, .. } in
        events.iter().filter(|event| !matches!(event.data.trim(), "" | "[DONE]"))
    {
        let event: Value =
            serde_json::from_str(data).map_err(|_| Mishap::cut("its stream was cut"))?;
        let first = |places: &[&str]| {
            places
                .iter()
                .find_map(|place| event.pointer(place)?.as_str())
                .unwrap_or("no reason was given")
        };
        let kind = event["type"].as_str().unwrap_or_default();
        match (kind.trim_start_matches("response."), event["part"]["type"].as_str()) {
            ("refusal.delta" | "refusal.done", _) | (_, Some("refusal")) => {
                let refusal = Mishap::cut(first(&["/refusal", "/part/refusal", "/delta"]));
                return Err(Mishap { kind: Trouble::Refused, ..refusal });
            }
            ("error" | "failed" | "incomplete", _) => {
                let reason = first(&[
                    "/response/error/message",
                    "/response/incomplete_details/reason",
                    "/error/message",
                    "/message",
                ]);
                return Err(Mishap::cut(format!("its stream ended with `{kind}`: {reason}")));
            }
            ("output_text.delta", _) => lane.add(&event)?,
            ("output_text.done", _) => lane.end(&event, &event["text"])?,
            ("content_part.done", Some("output_text")) => {
                lane.end(&event, &event["part"]["text"])?
            }
            ("completed", _) => {
                let response = &event["response"];
                return Ok(Masks {
                    text: lane
                        .whole
                        .ok_or_else(|| Mishap::cut("its stream completed without a final text"))?,
                    served_model: response["model"].as_str().map(Into::into),
                    frames: response["usage"]["video_frames_processed"].as_u64(),
                });
            }
            _ => {}
        }
    }
    Err(Mishap::cut("its stream was cut"))
}

/// The one text of a reply, which comes in pieces and then whole.
#[derive(Default)]
struct Lane {
    place: Option<[Value; 3]>,
    pieces: Option<String>,
    whole: Option<String>,
}

impl Lane {
    fn add(&mut self, event: &Value) -> Result<(), Mishap> {
        let piece = event["delta"].as_str().filter(|_| self.holds(event) && self.whole.is_none());
        self.pieces.get_or_insert_default().push_str(piece.ok_or_else(disagreement)?);
        Ok(())
    }

    fn end(&mut self, event: &Value, text: &Value) -> Result<(), Mishap> {
        let text = text.as_str().filter(|_| self.holds(event)).ok_or_else(disagreement)?;
        if self.pieces.iter().chain(&self.whole).any(|earlier| earlier != text) {
            return Err(disagreement());
        }
        self.whole = Some(text.into());
        Ok(())
    }

    fn holds(&mut self, event: &Value) -> bool {
        let place = ["item_id", "output_index", "content_index"].map(|key| event[key].clone());
        *self.place.get_or_insert_with(|| place.clone()) == place
    }
}

fn disagreement() -> Mishap {
    Mishap::cut("the parts of its stream do not make one text")
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use futures_util::FutureExt;
    use sealab_sdk::json;

    use super::*;
    use crate::courier::events_in;

    fn read(text: &str) -> Result<Masks, String> {
        let events = events_in(text.into()).now_or_never().expect("it is all in memory");
        events.and_then(masks).map_err(|mishap| mishap.complaint)
    }

    fn framed(events: &[Value]) -> String {
        events
            .iter()
            .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
            .collect()
    }

    fn delta(text: &str) -> Value {
        json!({ "type": "response.output_text.delta", "item_id": "a", "delta": text })
    }

    fn done(text: &str) -> Value {
        json!({ "type": "response.output_text.done", "item_id": "a", "text": text })
    }

    fn completed() -> Value {
        json!({ "type": "response.completed" })
    }

    #[test]
    fn a_recorded_stream_gives_its_text_and_none_of_its_beginnings_does() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/sam");
        if !folder.exists() && std::env::var("CI").as_deref() != Ok("true") {
            return eprintln!("skipped: {} is absent", folder.display());
        }
        for (name, billed) in [("live_image_wheel", None), ("live_video_pillow_3frames", Some(200))]
        {
            let file = std::fs::read(folder.join(format!("{name}.events.json"))).unwrap();
            let events: Vec<Value> = serde_json::from_slice(&file).unwrap();
            let (whole, stream) =
                (&events[events.len() - 1]["response"]["output"][0]["content"][0], framed(&events));
            let masks = read(&stream).unwrap();
            assert_eq!((json!(masks.text), masks.frames), (whole["text"].clone(), billed));
            for end in 0..stream.trim_end().len() {
                assert!(read(&stream[..end]).is_err(), "{name} was accepted at byte {end}");
            }
        }
    }

    #[test]
    fn no_match_is_a_reply_and_so_is_text_that_comes_only_whole() {
        let unknown = json!({ "type": "response.novelty" });
        for text in ["", "<0f>"] {
            let stream =
                framed(&[unknown.clone(), done(text), completed()]) + ": bye\n\ndata: [DONE]\n\n";
            assert_eq!(read(&stream).unwrap().text, text);
        }
    }

    #[test]
    fn a_stream_that_fails_or_contradicts_itself_is_no_reply() {
        let mut elsewhere = delta("b");
        elsewhere["item_id"] = "b".into();
        let incomplete = json!({ "type": "response.incomplete", "response": { "incomplete_details": { "reason": "too long" } } });
        for (events, cause) in [
            (vec![delta("a")], "without a final text"),
            (vec![delta("a"), done("ab")], "one text"),
            (vec![done("a"), delta("b")], "one text"),
            (vec![done("a"), done("b")], "one text"),
            (vec![delta("a"), elsewhere, done("ab")], "one text"),
            (vec![done("a"), incomplete], "too long"),
            (
                vec![
                    json!({ "type": "response.failed", "response": { "error": { "message": "broke" } } }),
                ],
                "broke",
            ),
            (vec![json!({ "type": "error", "message": "busy" })], "busy"),
            (vec![json!({ "type": "response.refusal.done", "refusal": "not that" })], "not that"),
        ] {
            let complaint = read(&(framed(&events) + &framed(&[completed()]))).unwrap_err();
            assert!(complaint.contains(cause), "{complaint}");
        }
    }
}
