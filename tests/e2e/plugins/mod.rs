//! Plugins from strangers: every transport, the sandbox, installation and the authors' tools.

mod authoring;
mod installing;
mod misbehaving;
mod sandbox;
mod transports;
