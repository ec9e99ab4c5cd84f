//! Plugins in this very program, whose messages need no encoding.

use std::sync::Arc;

use sealab_sdk::protocol::{Call, Host, Reply};
use sealab_sdk::{Constructor, Options, Plugin, Result, UniverseFile};

use super::{Endpoint, Launcher};

#[derive(Clone)]
pub(super) enum Linked {
    Code(Constructor),
    File(Arc<UniverseFile>),
}

struct Object {
    source: Linked,
    plugin: Option<Plugin>,
}

impl Launcher for Linked {
    fn launch(&self) -> Result<Box<dyn Endpoint>> {
        Ok(Box::new(Object { source: self.clone(), plugin: None }))
    }

    fn confines(&self) -> bool {
        matches!(self, Self::File(_))
    }
}

impl Endpoint for Object {
    fn call(&mut self, call: Call, host: &dyn Host) -> Result<Reply> {
        let constructor = |_: &str, options: &mut Options| match &self.source {
            Linked::Code(constructor) => constructor(options),
            Linked::File(universe) => Ok(Plugin::Universe(Box::new(UniverseFile::clone(universe)))),
        };
        Plugin::serve(&mut self.plugin, constructor, call, host)
    }
}
