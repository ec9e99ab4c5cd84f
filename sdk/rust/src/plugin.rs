//! An opened plugin, and the one place where calls become methods.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::protocol::{Call, Host, Reply};
use crate::{
    Error, Lab, Notebook, Options, Problem, Response, Result, Scientist, Sensor, Universe,
};

/// Makes a plugin from its options. [`export!`](crate::export) writes one.
pub type Constructor = fn(&mut Options) -> Result<Plugin>;

/// An opened plugin of any kind.
pub enum Plugin {
    Universe(Box<dyn Universe>),
    Sensor(Box<dyn Sensor>),
    Scientist(Box<dyn Scientist>),
    Problem(Box<dyn Problem>),
}

impl Plugin {
    /// Serves one call to an instance, whose first call opens it. A panic comes back as an error.
    #[doc(hidden)]
    pub fn serve(
        instance: &mut Option<Self>,
        construct: impl FnOnce(&str, &mut Options) -> Result<Self>,
        call: Call,
        mut host: &dyn Host,
    ) -> Result<Reply> {
        contain_panic(|| match (instance.as_mut(), call) {
            (None, Call::Open { name, kind, options }) => {
                let mut options = Options::new(options);
                let found = instance.insert(construct(&name, &mut options)?).kind();
                if found != kind {
                    return Err(Error::invalid(format!(
                        "its manifest says that it is a {kind}, but its code is a {found}"
                    )));
                }
                options.finish().map(|()| Reply::Done)
            }
            (Some(Self::Universe(universe)), Call::Describe) => {
                universe.describe().map(Reply::from)
            }
            (Some(Self::Universe(universe)), Call::Compose { seed, form }) => {
                universe.compose(seed, form.as_deref()).map(Reply::from)
            }
            (Some(Self::Universe(universe)), Call::Run { form, batch }) => {
                universe.simulate(&form, &batch).map(Reply::from)
            }
            (Some(Self::Sensor(sensor)), Call::Describe) => sensor.describe().map(Reply::from),
            (Some(Self::Sensor(sensor)), Call::Sense(view)) => {
                sensor.sense(view, &mut host).map(Reply::from)
            }
            (Some(Self::Scientist(scientist)), Call::Investigate) => {
                scientist.investigate(&Lab(host)).map(|()| Reply::Done)
            }
            (Some(Self::Scientist(scientist)), Call::Answer(query)) => {
                scientist.answer(&query, &Lab(host)).map(|reply| Response(reply).into())
            }
            (Some(Self::Sensor(sensor)), Call::Examine { clip, task }) => {
                sensor.examine(&clip, &task, &mut host).map(Reply::from)
            }
            (Some(Self::Problem(problem)), Call::Solve { arguments }) => {
                problem.solve(&arguments, &Notebook(host)).map(Reply::from)
            }
            (_, call) => Err(call.refusal()),
        })
    }

    fn kind(&self) -> &'static str {
        match self {
            Self::Universe(_) => "universe",
            Self::Sensor(_) => "sensor",
            Self::Scientist(_) => "scientist",
            Self::Problem(_) => "problem",
        }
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
