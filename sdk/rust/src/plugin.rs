//! An opened plugin, and the one place where calls become methods.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::protocol::{Call, Host, Reply};
use crate::{Error, Lab, Options, Result, Scientist, Sensor, Universe};

/// Makes a plugin from its options. [`export!`](crate::export) writes one.
pub type Constructor = fn(&mut Options) -> Result<Plugin>;

/// An opened plugin of any kind.
pub enum Plugin {
    Universe(Box<dyn Universe>),
    Sensor(Box<dyn Sensor>),
    Scientist(Box<dyn Scientist>),
}

impl Plugin {
    /// Refuses options that the constructor does not take.
    pub fn open(
        constructor: impl FnOnce(&mut Options) -> Result<Self>,
        options: BTreeMap<String, String>,
    ) -> Result<Self> {
        let mut options = Options::new(options);
        let plugin = contain_panic(|| constructor(&mut options))?;
        options.finish().map(|()| plugin)
    }

    /// Serves one call. A panic comes back as an error.
    pub fn serve(&mut self, call: Call, mut host: &dyn Host) -> Result<Reply> {
        contain_panic(|| match (self, call) {
            (Self::Universe(universe), Call::Describe) => universe.describe().map(Reply::from),
            (Self::Universe(universe), Call::Run { form, batch }) => {
                universe.simulate(&form, &batch).map(Reply::from)
            }
            (Self::Sensor(sensor), Call::Describe) => sensor.describe().map(Reply::from),
            (Self::Sensor(sensor), Call::Sense(view)) => {
                sensor.sense(view, &mut host).map(Reply::from)
            }
            (Self::Scientist(scientist), Call::Investigate) => {
                scientist.investigate(&Lab(host)).map(|()| Reply::Done)
            }
            _ => Err(Call::out_of_place()),
        })
    }
}

fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(Error::failed(format!("it panicked: {}", text.unwrap_or("no message"))))
    })
}
