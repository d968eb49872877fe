//! Enums that users spell on a command line.

/// Declares an enum with `ALL`, `name`, `Display` and `FromStr`, from one line per variant.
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
                    _ => Err($crate::Error::usage(format_args!(
                        "unknown {} `{name}`; choose from {}",
                        $noun,
                        [$($name),+].join(", "),
                    ))),
                }
            }
        }
    };
}

pub(crate) use named_enum;
