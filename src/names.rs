//! Enums that users spell on a command line.

use crate::Error;

/// The error for a `name` that is none of some `known` ones. Of a long list it gives only the nearest.
pub(crate) fn unknown(noun: &str, name: &str, known: &[&str]) -> Error {
    const MOST_LISTED: usize = 16;
    const NEAREST: usize = 3;
    if known.len() <= MOST_LISTED {
        return Error::usage(format_args!(
            "unknown {noun} `{name}`; choose from {}",
            known.join(", ")
        ));
    }
    let (typed, mut known) = (name.trim().to_ascii_lowercase(), known.to_vec());
    known.sort_by(|a, b| {
        strsim::jaro_winkler(&typed, b).total_cmp(&strsim::jaro_winkler(&typed, a))
    });
    Error::usage(format_args!(
        "unknown {noun} `{name}`; the nearest are {}, and `minebatch solve --help` lists them all",
        known[..NEAREST].join(", ")
    ))
}

/// Declares an enum with `ALL`, `NAMES`, `name`, `Display` and `FromStr`, from one line per variant.
macro_rules! named_enum {
    (
        $(#[$meta:meta])*
        pub enum $enum:ident as $noun:literal {
            $($(#[$variant_meta:meta])* $variant:ident = $name:literal $(| $alias:literal)*,)+
        }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $enum {
            $($(#[$variant_meta])* $variant,)+
        }

        impl $enum {
            /// Every variant.
            pub const ALL: &[$enum] = &[$($enum::$variant),+];

            /// The name of every variant.
            pub const NAMES: &[&str] = &[$($name),+];

            /// The name on the command line, which `parse` reads in any letter case.
            pub fn name(self) -> &'static str {
                match self {
                    $($enum::$variant => $name,)+
                }
            }
        }

        impl std::fmt::Display for $enum {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $enum {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<$enum> {
                match name.trim().to_ascii_lowercase().as_str() {
                    $($name $(| $alias)* => Ok($enum::$variant),)+
                    _ => Err($crate::names::unknown($noun, name, $enum::NAMES)),
                }
            }
        }
    };
}

pub(crate) use named_enum;
