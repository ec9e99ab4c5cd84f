//! Calls of language models, in the three APIs that their clients speak.

mod reply;
mod request;
mod stream;

use sealab_episode::Tokens;
use sealab_sdk::Completion;

use crate::courier::{Body, Courier, Mishap, Parcel};
pub(crate) use reply::served_model;
pub(crate) use request::Request;

impl Request {
    /// One try: the reply, and its tokens if it counts them.
    pub(crate) async fn send(
        &self,
        courier: &Courier,
        url: &str,
        key: Option<&str>,
    ) -> Result<(Completion, Option<Tokens>), Mishap> {
        let parcel = Parcel { url, headers: &self.headers(key), body: Body::Json(&self.text), key };
        let completion = reply::complete(self.api, courier.send(&parcel).await?, parcel.secret())?;
        let tokens = reply::tokens(self.api, &completion.response);
        Ok((completion, tokens))
    }
}
