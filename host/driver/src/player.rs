//! Who sits at the desk, and what the host does for them.

use std::sync::Arc;

use sealab_episode::Identity;
use sealab_registry::{Capability, Plugin};

use crate::setup::identity;

#[derive(Clone)]
pub enum Player {
    Plugin(Arc<Plugin>),
    /// An agent that runs elsewhere, and calls in with tools.
    Guest {
        name: String,
        python: bool,
        assist: bool,
    },
    /// At the web lab.
    Person,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Rights {
    pub true_form: bool,
    pub chat: bool,
    pub python: bool,
    /// The `fit` and `simulate` tools.
    pub assist: bool,
}

impl Player {
    pub fn plugin(&self) -> Option<&Plugin> {
        if let Self::Plugin(plugin) = self { Some(plugin) } else { None }
    }

    pub(crate) fn rights(&self) -> Rights {
        match *self {
            Self::Plugin(ref plugin) => Rights::of(plugin),
            Self::Guest { python, assist, .. } => Rights { python, assist, ..Rights::default() },
            Self::Person => Rights::default(),
        }
    }

    pub fn identity(&self) -> Identity {
        let (name, tools) = match self {
            Self::Plugin(plugin) => return identity(plugin),
            Self::Guest { name, python, assist } => {
                (&**name, vec![("python", python), ("assist", assist)])
            }
            Self::Person => ("person", Vec::new()),
        };
        Identity {
            name: name.into(),
            version: String::new(),
            digest: String::new(),
            options: tools
                .into_iter()
                .map(|(tool, given)| (tool.into(), given.to_string()))
                .collect(),
            transport: "remote".into(),
            confined: false,
            stand_in: false,
        }
    }
}

impl From<Plugin> for Player {
    fn from(plugin: Plugin) -> Self {
        Self::Plugin(plugin.into())
    }
}

impl Rights {
    pub fn of(plugin: &Plugin) -> Self {
        let asks_for = |capability| plugin.package.manifest.asks_for(capability);
        Self {
            true_form: asks_for(Capability::TrueForm),
            chat: asks_for(Capability::Chat),
            python: asks_for(Capability::Python),
            assist: true,
        }
    }
}
