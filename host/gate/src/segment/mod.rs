//! Masks for a clip, from SAM over the Files and Responses APIs.

mod stream;
mod upload;

use std::path::Path;

use sealab_episode::{Segmentation, Tokens};
use sealab_registry::digest_of_text;
use sealab_sdk::{Api, Error, Result, Segment, json};

use crate::courier::{Body, Mishap, Parcel};
use crate::purchase::{Order, Outcome, Receipt, buy, key_for};
use crate::{Gate, Model};
use stream::Masks;
use upload::Uploads;

const MAX_FRAMES: usize = 15_000;
const MAX_PROMPT_BYTES: usize = 20_000;

/// A clip that is written to a file only if it has to be sent.
pub struct Reel<'a> {
    /// Of its pixels, their size and their times.
    pub digest: &'a str,
    pub frames: usize,
    /// Each take of one clip is bought apart.
    pub take: u32,
    /// Writes it as an MP4.
    pub write: &'a mut dyn FnMut(&Path) -> Result<()>,
}

pub struct Segmented {
    pub record: Segmentation,
    pub text: String,
    /// Its name in the cache.
    pub hash: String,
}

impl Gate {
    /// For a reply that was just bought, and could not be read.
    pub fn reject(&self, hash: &str) {
        self.cache.set_aside(hash);
    }

    /// Any sensor that asks the same of the same frames
    /// gets the same reply. Every error is a fault.
    pub fn segment(
        &self,
        request: &Segment,
        reel: Reel<'_>,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Segmented> {
        let model = self.catalogue.segmenter(&request.model).map_err(|error| self.halt(error))?;
        if reel.frames > MAX_FRAMES || request.prompt.len() > MAX_PROMPT_BYTES {
            return Err(self.halt(
                Error::invalid(format!("SAM takes at most {MAX_FRAMES} frames, and a prompt of {MAX_PROMPT_BYTES} bytes"))
                    .hint("`--from` and `--to` choose a part of a video"),
            ));
        }
        let endpoint =
            format!("{}/{}", self.catalogue.provider_of(&model).url, Api::Responses.route());
        let hash = digest_of_text(
            &json!([endpoint, model.id, request.prompt, reel.digest, reel.take]).to_string(),
        );
        let _turn = self.cache.wait_for_turn(&hash).map_err(|error| self.halt(error))?;
        let (receipt, replayed) =
            self.remembered(&hash, || self.buy_masks(&model, &endpoint, request, reel, cancelled))?;
        let Receipt { outcome, tokens, usd, unconfirmed_usd, seconds, tries } = receipt;
        let Outcome::Answered(Masks { text, served_model, .. }) = outcome else {
            return Err(Error::failed("a stored reply of SAM holds no masks"));
        };
        let record = Segmentation {
            provider: model.provider,
            endpoint,
            served_model,
            prompt: request.prompt.clone(),
            reply_sha256: digest_of_text(&text),
            frames: tokens.frames,
            usd,
            unconfirmed_usd,
            seconds,
            tries,
            replayed,
        };
        Ok(Segmented { record, text, hash })
    }

    fn buy_masks(
        &self,
        model: &Model,
        endpoint: &str,
        request: &Segment,
        reel: Reel<'_>,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Receipt<Masks>> {
        let key = key_for(self, model)?;
        let mut headers =
            Vec::from_iter(key.iter().map(|key| ("authorization", format!("Bearer {key}"))));
        let folder = tempfile::tempdir()
            .map_err(|cause| Error::failed(format!("cannot make a temporary folder: {cause}")))?;
        let video = folder.path().join("clip.mp4");
        (reel.write)(&video).map_err(|error| self.halt(error))?;

        let url = &self.catalogue.provider_of(model).url;
        let mut uploads = Uploads::new(self, url, headers.clone(), key.as_deref());
        headers.push(("accept", "text/event-stream".into()));
        let worst = model.cost(&Tokens { frames: reel.frames as u64, ..Tokens::default() });
        let attempt = async || -> Result<(Masks, Option<Tokens>), Mishap> {
            let content = json!([
                { "type": "input_text", "text": request.prompt },
                { "type": "input_video", "file_id": uploads.id_of(&video).await? },
            ]);
            let body = json!({
                "model": model.id,
                "stream": true,
                "store": false,
                "metadata": { "mask_encoding": "one_bit", "include_confidence": "true" },
                "input": [{ "type": "message", "role": "user", "content": content }],
            });
            let body = Body::Json(&body.to_string());
            let parcel = Parcel { url: endpoint, headers: &headers, body, key: key.as_deref() };
            let masks = stream::masks(self.courier.send(&parcel).await?)?;
            let tokens = masks.frames.map(|frames| Tokens { frames, ..Tokens::default() });
            Ok((masks, tokens))
        };
        let order = Order { model, worst, has_answered: false };
        let bought = self.courier.wait_for(buy(self, order, attempt), cancelled);
        self.courier.wait_for(uploads.delete_all(), &|| false)?;
        match bought?? {
            Receipt { outcome: Outcome::Refused(complaint), .. } => Err(self.halt(Error::failed(
                format!("`{}` refused a call of `{}`: {complaint}", model.provider, model.id),
            ))),
            receipt => Ok(receipt),
        }
    }
}
