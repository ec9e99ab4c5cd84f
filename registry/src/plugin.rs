//! A plugin at work: a package with its options, and running instances of it.

use std::collections::BTreeMap;
use std::sync::Mutex;

use sealab_sdk::protocol::{Call, Host, Reply};
use sealab_sdk::{Error, Options, Result, UniverseFile};

use crate::package::{Code, Package};

/// A plugin that any number of threads may call.
pub struct Plugin {
    pub package: Package,
    pub options: BTreeMap<String, String>,
    idle: Mutex<Vec<Instance>>,
}

/// One running copy of a plugin, which serves one call at a time.
pub struct Instance(sealab_sdk::Plugin);

impl Plugin {
    /// Starts one instance at once, so that bad options are refused before any episode.
    pub fn open(package: Package, options: BTreeMap<String, String>) -> Result<Self> {
        let plugin = Self { package, options, idle: Mutex::default() };
        let first = plugin.start().map_err(|error| plugin.blame(error))?;
        Ok(Self { idle: Mutex::new(vec![first]), ..plugin })
    }

    /// An instance that has served no call.
    pub fn start(&self) -> Result<Instance> {
        let constructor = |options: &mut Options| match &self.package.code {
            Code::Builtin(constructor) => constructor(options),
            Code::UniverseFile { universe, .. } => {
                Ok(sealab_sdk::Plugin::Universe(Box::new(UniverseFile::clone(universe))))
            }
        };
        sealab_sdk::Plugin::open(constructor, self.options.clone()).map(Instance)
    }

    /// Calls any idle instance, or a new one. An instance that fails is not used again.
    pub fn call<T: TryFrom<Reply, Error = Error>>(&self, call: Call, host: &dyn Host) -> Result<T> {
        let idle = || self.idle.lock().expect("nothing panics while holding the list");
        let attempt = || {
            let waiting = idle().pop();
            let mut instance = waiting.map_or_else(|| self.start(), Ok)?;
            let answer = instance.call(call, host)?.try_into()?;
            idle().push(instance);
            Ok(answer)
        };
        attempt().map_err(|error| self.blame(error))
    }

    /// Names this plugin as the cause of an error.
    pub fn blame(&self, error: Error) -> Error {
        let manifest = &self.package.manifest;
        error.within(format!("{} `{}`", manifest.kind.name(), manifest.name))
    }
}

impl Instance {
    pub fn call(&mut self, call: Call, host: &dyn Host) -> Result<Reply> {
        self.0.serve(call, host)
    }
}
