//! A plugin at work: a package with its options, and running instances of it.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use sealab_sdk::protocol::{Call, Host, NoHost, Reply};
use sealab_sdk::{Error, ErrorKind, Options, Result};

use crate::transport::{Endpoint, Launcher, load};
use crate::{Kind, Package, Registry};

/// How long a plugin may take to open, and a universe or a sensor to answer.
const DEFAULT_SECONDS: f64 = 60.0;

/// The option of every sensor, which the host serves.
const CONFIDENCE: &str = "confidence";

/// A plugin that any number of threads may call.
pub struct Plugin {
    pub package: Package,
    pub options: BTreeMap<String, String>,
    /// Whether it is a sensor with `confidence=false`.
    pub hides_confidence: bool,
    /// Instances that wait for a call. Declared first, so that they stop before their files go.
    idle: Mutex<Vec<Instance>>,
    launcher: Box<dyn Launcher>,
}

/// One running copy of a plugin, which serves one call at a time.
pub struct Instance {
    endpoint: Box<dyn Endpoint>,
    seconds: Option<f64>,
}

/// A host that stops waiting after some seconds. Only a sandbox can act on that.
struct Impatient<'a> {
    host: &'a dyn Host,
    since: Instant,
    seconds: f64,
}

impl Plugin {
    /// Starts one instance at once, so that bad options are refused before any episode.
    pub fn open(
        package: Package,
        options: BTreeMap<String, String>,
        registry: &Registry,
    ) -> Result<Self> {
        let shown = match package.manifest.kind {
            Kind::Sensor => Options::new(options.clone()).take::<bool>(CONFIDENCE),
            _ => Ok(None),
        };
        let hides_confidence = shown.map_err(|error| blame(&package, error))? == Some(false);
        let package = package.prepared(&options, &registry.home)?;
        let launcher = load(&package, registry).map_err(|error| blame(&package, error))?;
        let plugin = Self { package, options, hides_confidence, launcher, idle: Mutex::default() };
        let first = plugin.start()?;
        plugin.idle().push(first);
        Ok(plugin)
    }

    /// A new instance.
    pub fn start(&self) -> Result<Instance> {
        let manifest = &self.package.manifest;
        let given = manifest.limits.seconds;
        let attempt = || {
            let seconds = Some(given.unwrap_or(0.0).max(DEFAULT_SECONDS));
            let mut instance = Instance { endpoint: self.launcher.launch()?, seconds };
            instance.call(
                Call::Open {
                    name: manifest.name.clone(),
                    kind: manifest.kind.name().into(),
                    options: self.own_options(),
                },
                &NoHost,
            )?;
            // An episode bounds a scientist's time, and a problem runs for as long as its user waits.
            let usual =
                matches!(manifest.kind, Kind::Universe | Kind::Sensor).then_some(DEFAULT_SECONDS);
            Ok(Instance { seconds: given.or(usual), ..instance })
        };
        attempt().map_err(|error| self.blame(error))
    }

    /// The options that its code gets.
    pub fn own_options(&self) -> BTreeMap<String, String> {
        let mut options = self.options.clone();
        options.retain(|name, _| self.package.manifest.kind != Kind::Sensor || name != CONFIDENCE);
        options
    }

    /// An idle instance, or a new one. It is the caller's alone, and is never used again.
    pub fn take(&self) -> Result<Instance> {
        let waiting = self.idle().pop();
        waiting.map_or_else(|| self.start(), Ok)
    }

    /// Calls any instance, and keeps it for the next call unless it fails.
    pub fn call<T: TryFrom<Reply, Error = Error>>(&self, call: Call, host: &dyn Host) -> Result<T> {
        let mut instance = self.take()?;
        let answer =
            instance.call(call, host).and_then(T::try_from).map_err(|error| self.blame(error))?;
        self.idle().push(instance);
        Ok(answer)
    }

    /// The same with no limit on time, for work whose size its user chose, such as a long video.
    pub fn call_without_hurry<T: TryFrom<Reply, Error = Error>>(
        &self,
        call: Call,
        host: &dyn Host,
    ) -> Result<T> {
        let mut instance = Instance { seconds: None, ..self.take()? };
        instance.call(call, host).and_then(T::try_from).map_err(|error| self.blame(error))
    }

    /// Whether the plugin is kept from this machine's files, network and memory.
    pub fn is_confined(&self) -> bool {
        self.launcher.confines()
    }

    /// Names this plugin as the cause of an error.
    pub fn blame(&self, error: Error) -> Error {
        blame(&self.package, error)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Instance>> {
        self.idle.lock().expect("nothing panics while holding the list")
    }
}

impl Instance {
    pub fn call(&mut self, call: Call, host: &dyn Host) -> Result<Reply> {
        match self.seconds {
            Some(seconds) => {
                self.endpoint.call(call, &Impatient { host, since: Instant::now(), seconds })
            }
            None => self.endpoint.call(call, host),
        }
    }
}

impl Host for Impatient<'_> {
    fn call(&self, call: Call) -> Result<Reply> {
        self.host.call(call)
    }

    fn keep_waiting(&self) -> Result<()> {
        if self.since.elapsed().as_secs_f64() > self.seconds {
            return Err(Error::failed(format!("it gave no answer in {} s", self.seconds)).hint(
                "a slow plugin can ask for more, as `seconds` under `[limits]` in its manifest",
            ));
        }
        self.host.keep_waiting()
    }
}

fn blame(package: &Package, error: Error) -> Error {
    /// The most of a plugin's own words that is passed on, in characters.
    const MAX_TEXT: usize = 4000;
    let shorten = |text: String| text.chars().take(MAX_TEXT).collect();
    // Only the host can close an episode, whatever a plugin says.
    let kind =
        if error.kind == ErrorKind::Invalid { ErrorKind::Invalid } else { ErrorKind::Failed };
    let manifest = &package.manifest;
    Error { kind, message: shorten(error.message), hint: error.hint.map(shorten) }.within(format!(
        "{} `{}`",
        manifest.kind.name(),
        manifest.name
    ))
}
