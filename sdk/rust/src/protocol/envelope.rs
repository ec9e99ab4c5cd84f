//! The one wrapper in which calls and replies cross every transport.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::{Call, Reply};
use crate::{Error, Result};

/// The version of the interface, which is numbered apart from the crates.
pub const INTERFACE_VERSION: u32 = 1;
/// The longest envelope that a plugin may send, in bytes.
pub const MAX_ENVELOPE_BYTES: usize = 64 << 20;

/// What an envelope holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    Call(Call),
    Reply(Result<Reply>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// For processes. The bytes of frames are left out, to follow the line in bulk.
    Json,
    /// For native libraries and WebAssembly.
    MessagePack,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<C, R, E> {
    version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<C>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ok: Option<R>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<E>,
}

/// As much of a bad envelope as it takes to say what is wrong with it.
#[derive(Deserialize)]
struct Outline {
    version: u32,
    call: Option<Method>,
    ok: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Method {
    method: String,
}

impl Message {
    pub fn encode(&self, encoding: Encoding) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.encode_into(&mut bytes, encoding);
        bytes
    }

    /// Replaces the contents of `bytes`. Growing a new buffer for each large reply is slow.
    pub(crate) fn encode_into(&self, bytes: &mut Vec<u8>, encoding: Encoding) {
        bytes.clear();
        let (call, reply) = match self {
            Self::Call(call) => (Some(call), None),
            Self::Reply(reply) => (None, Some(reply.as_ref())),
        };
        let envelope = Envelope {
            version: INTERFACE_VERSION,
            call,
            ok: reply.and_then(Result::ok),
            error: reply.and_then(Result::err),
        };
        let written = match encoding {
            Encoding::Json => serde_json::to_writer(bytes, &envelope).ok(),
            Encoding::MessagePack => rmp_serde::encode::write_named(bytes, &envelope).ok(),
        };
        written.expect("every message can be written to memory");
    }

    /// Reads what a plugin sent. A call whose parameters cannot be read comes out as
    /// [`Call::Unreadable`], for the host to refuse. Anything else that is wrong is an error.
    pub fn decode(bytes: &[u8], encoding: Encoding) -> Result<Self> {
        if bytes.len() > MAX_ENVELOPE_BYTES {
            return Err(Error::failed(format!(
                "it sent a message of over {MAX_ENVELOPE_BYTES} bytes"
            )));
        }
        Self::decode_trusted(bytes, encoding)
    }

    pub(crate) fn decode_trusted(bytes: &[u8], encoding: Encoding) -> Result<Self> {
        let reason = match read::<Envelope<Call, Reply, Error>>(bytes, encoding) {
            Ok(Envelope { version: INTERFACE_VERSION, call, ok, error }) => match (call, ok, error)
            {
                (Some(call), None, None) => return Ok(Self::Call(call)),
                (None, Some(reply), None) => return Ok(Self::Reply(Ok(reply))),
                (None, None, Some(error)) => return Ok(Self::Reply(Err(error))),
                _ => "expected exactly one of `call`, `ok` and `error`".into(),
            },
            Ok(_) => String::new(),
            Err(reason) => reason.chars().take(500).collect(),
        };
        match read::<Outline>(bytes, encoding) {
            Ok(Outline { version, .. }) if version != INTERFACE_VERSION => {
                Err(Error::failed(format!("it speaks interface version {version}, where version {INTERFACE_VERSION} is expected"))
                    .hint("build the plugin with the SDK of the sealab that runs it"))
            }
            Ok(Outline { call: Some(Method { method }), .. }) => Ok(Self::Call(Call::Unreadable { method, reason })),
            Ok(Outline { ok: Some(_), .. }) => Err(Error::failed(format!("its reply is malformed: {reason}"))),
            _ => {
                let start = String::from_utf8_lossy(&bytes[..bytes.len().min(60)]);
                Err(Error::failed(format!("it sent something that is no message ({reason}), beginning {:?}", start.trim_end())))
            }
        }
    }

    /// The bytes that [`Encoding::Json`] leaves out, in the order that they follow the line.
    pub fn bulk(&self) -> impl Iterator<Item = &[u8]> {
        let frames = match self {
            Self::Reply(Ok(Reply::Frames(frames))) => &frames[..],
            _ => &[],
        };
        frames.iter().flat_map(|frame| &frame.planes).map(|plane| &plane.data[..])
    }

    pub fn into_call(self) -> Result<Call> {
        match self {
            Self::Call(call) => Ok(call),
            Self::Reply(_) => Err(Error::failed("it sent a reply where a call belongs")),
        }
    }

    pub fn into_reply(self) -> Result<Result<Reply>> {
        match self {
            Self::Reply(reply) => Ok(reply),
            Self::Call(_) => Err(Error::failed("it sent a call where a reply belongs")),
        }
    }
}

fn read<T: DeserializeOwned>(bytes: &[u8], encoding: Encoding) -> Result<T, String> {
    /// As deep as JSON may nest, and shallow enough for any thread's stack.
    const MAX_DEPTH: usize = 128;
    match encoding {
        Encoding::Json => serde_json::from_slice(bytes).map_err(|cause| {
            // A place in a line that its author never sees is no help.
            cause.to_string().split(" at line ").next().unwrap_or_default().into()
        }),
        Encoding::MessagePack => {
            let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
            reader.set_max_depth(MAX_DEPTH);
            T::deserialize(&mut reader).map_err(|cause| cause.to_string())
        }
    }
}
