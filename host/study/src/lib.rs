//! Studies: many episodes, paired on the same worlds, under a protocol that is locked beforehand.
//!
//! A study's `file` is opened into a [`Design`], whose [`Protocol`] is locked in a [`Folder`]. The
//! [`Plan`] numbers its episodes, and a [`Study`] plays those that no `journal` has a [`Row`] for.

mod canary;
mod design;
mod estimate;
mod file;
mod folder;
mod guests;
mod hypothesis;
mod journal;
mod plan;
mod protocol;
mod row;
mod run;
mod study;
mod verify;

pub use design::Design;
pub use estimate::Estimate;
pub use folder::{Folder, Record};
pub use hypothesis::{Hypothesis, Measure, Rule, Selection, Statistic};
pub use journal::Journal;
pub use plan::{Plan, Role, Shard, View};
pub use protocol::{Entrant, Protocol};
pub use row::Row;
pub use run::{Follower, Terms};
pub use study::Study;
pub use verify::verify_any;
