//! `export!`, which makes a crate a plugin.

/// Makes this crate a plugin of one kind, given a function from [`Options`](crate::Options)
/// to a `Result` of the plugin. The crate has a `plugin.toml` beside its `Cargo.toml`.
///
/// Linked into the host, the crate is a built-in. Built as a `cdylib`, it is a native library, or
/// for `wasm32-unknown-unknown` a WebAssembly plugin.
#[macro_export]
macro_rules! export {
    ($kind:ident, $open:expr) => {
        const _: () = {
            use $crate::internal::include_dir;

            static SOURCE: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/src");
            $crate::internal::inventory::submit! {
                $crate::internal::Builtin::Crate {
                    manifest: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/plugin.toml")),
                    source: &SOURCE,
                    open: |options| {
                        let plugin = $crate::internal::construct($open, options)?;
                        Ok($crate::Plugin::$kind(Box::new(plugin)))
                    },
                }
            }
        };
    };
}

/// Builds the universe files in these folders, each a `universe.toml`, into the host.
#[macro_export]
macro_rules! export_universe_files {
    ($($name:literal),* $(,)?) => {$(
        $crate::internal::inventory::submit! {
            $crate::internal::Builtin::UniverseFile {
                name: $name,
                text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $name, "/universe.toml")),
            }
        }
    )*};
}

/// Builds every file in this folder of the crate into the host, each as a universe.
#[macro_export]
macro_rules! export_universe_folder {
    ($folder:tt) => {
        const _: () = {
            use $crate::internal::include_dir;

            static FILES: include_dir::Dir = include_dir::include_dir!($folder);
            $crate::internal::inventory::submit! { $crate::internal::Builtin::UniverseFolder(&FILES) }
        };
    };
}

/// Builds Python plugins into the host. They share the files in the crate's `python` folder, and
/// each has its manifest in `NAME.toml`.
#[macro_export]
macro_rules! export_python {
    ($($name:literal),* $(,)?) => {
        const _: () = {
            use $crate::internal::include_dir;

            static FILES: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/python");
            $($crate::internal::inventory::submit! {
                $crate::internal::Builtin::Python {
                    manifest: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $name, ".toml")),
                    files: &FILES,
                }
            })*
        };
    };
}

/// What the macros expand to, and what the registry collects. Not for plugin authors.
pub mod internal {
    pub use {include_dir, inventory};

    use crate::{Constructor, Options, Result};

    pub enum Builtin {
        Crate {
            manifest: &'static str,
            source: &'static include_dir::Dir<'static>,
            open: Constructor,
        },
        Python {
            manifest: &'static str,
            files: &'static include_dir::Dir<'static>,
        },
        UniverseFile {
            name: &'static str,
            text: &'static str,
        },
        UniverseFolder(&'static include_dir::Dir<'static>),
    }

    inventory::collect!(Builtin);

    /// Gives an author's closure its argument type.
    pub fn construct<T>(
        open: impl Fn(&mut Options) -> Result<T>,
        options: &mut Options,
    ) -> Result<T> {
        open(options)
    }
}
