//! How values are laid out: big-endian, with no padding.

use encoding_rs::WINDOWS_1252;

/// The bytes are not what the command's layout calls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LayoutError {
    #[error("it ends too early")]
    Short,
    #[error("it has {0} bytes too many")]
    Long(usize),
    #[error("it holds an impossible count")]
    Count,
    #[error("it holds an unknown {0}")]
    Choice(&'static str),
    #[error("there is no such command")]
    UnknownCommand,
}

/// A value with a layout on the wire.
pub trait Wire: Sized {
    fn put(&self, out: &mut Vec<u8>);

    /// Reads one value from the front of `input`, allocating in proportion to `input` at most.
    fn take(input: &mut &[u8]) -> Result<Self, LayoutError>;

    fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.put(&mut out);
        out
    }

    /// Reads one value that must fill `input` exactly.
    fn from_bytes(mut input: &[u8]) -> Result<Self, LayoutError> {
        let value = Self::take(&mut input)?;
        if input.is_empty() { Ok(value) } else { Err(LayoutError::Long(input.len())) }
    }
}

macro_rules! numbers {
    ($($number:ty),+) => {$(
        impl Wire for $number {
            fn put(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_be_bytes());
            }

            fn take(input: &mut &[u8]) -> Result<Self, LayoutError> {
                let (bytes, rest) = input.split_first_chunk().ok_or(LayoutError::Short)?;
                *input = rest;
                Ok(Self::from_be_bytes(*bytes))
            }
        }
    )+};
}

numbers!(u8, u16, u32, i32, f32, f64);

/// Declares structs whose fields follow one another on the wire.
macro_rules! records {
    ($($(#[$doc:meta])* $name:ident $(<$generic:ident>)? {
        $($(#[$field_doc:meta])* $field:ident: $type:ty),* $(,)?
    })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name $(<$generic>)? {
            $($(#[$field_doc])* pub $field: $type),*
        }

        impl $(<$generic: Wire>)? Wire for $name $(<$generic>)? {
            fn put(&self, _out: &mut Vec<u8>) {
                $(self.$field.put(_out);)*
            }

            fn take(_input: &mut &[u8]) -> Result<Self, LayoutError> {
                Ok(Self { $($field: Wire::take(_input)?),* })
            }
        }
    )+};
}

/// Declares enums that travel as a number. The first variant is the default.
macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident: $number:ty { $($variant:ident = $code:literal),+ })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum $name {
            #[default]
            $($variant = $code),+
        }

        impl Wire for $name {
            fn put(&self, out: &mut Vec<u8>) {
                (*self as $number).put(out);
            }

            fn take(input: &mut &[u8]) -> Result<Self, LayoutError> {
                match <$number>::take(input)? {
                    $($code => Ok(Self::$variant),)+
                    _ => Err(LayoutError::Choice(stringify!($name))),
                }
            }
        }
    )+};
}

pub(super) use {choices, records};

impl Wire for () {
    fn put(&self, _: &mut Vec<u8>) {}

    fn take(_: &mut &[u8]) -> Result<Self, LayoutError> {
        Ok(())
    }
}

/// A flag in 32 bits.
impl Wire for bool {
    fn put(&self, out: &mut Vec<u8>) {
        u32::from(*self).put(out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, LayoutError> {
        Ok(u32::take(input)? != 0)
    }
}

/// A flag in 16 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ShortBool(pub bool);

impl Wire for ShortBool {
    fn put(&self, out: &mut Vec<u8>) {
        u16::from(self.0).put(out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, LayoutError> {
        Ok(Self(u16::take(input)? != 0))
    }
}

/// A count or a length: an `i32` that is never negative.
impl Wire for usize {
    fn put(&self, out: &mut Vec<u8>) {
        i32::try_from(*self).unwrap_or(i32::MAX).put(out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, LayoutError> {
        i32::take(input)?.try_into().map_err(|_| LayoutError::Count)
    }
}

/// In the code page of the controller's software, as its files are.
impl Wire for String {
    fn put(&self, out: &mut Vec<u8>) {
        let (bytes, ..) = WINDOWS_1252.encode(self);
        bytes.len().put(out);
        out.extend_from_slice(&bytes);
    }

    fn take(input: &mut &[u8]) -> Result<Self, LayoutError> {
        let length = usize::take(input)?;
        let bytes = input.split_off(..length).ok_or(LayoutError::Short)?;
        Ok(WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned())
    }
}

/// A count, then the items. `Vec<u8>` is a string whose bytes must survive a round trip.
impl<T: Wire> Wire for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.len().put(out);
        self.iter().for_each(|item| item.put(out));
    }

    fn take(input: &mut &[u8]) -> Result<Self, LayoutError> {
        let count = usize::take(input)?;
        (0..count).map(|_| T::take(input)).collect()
    }
}

/// A last argument that only newer releases have.
impl<T: Wire> Wire for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|value| value.put(out));
    }

    fn take(input: &mut &[u8]) -> Result<Self, LayoutError> {
        (!input.is_empty()).then(|| T::take(input)).transpose()
    }
}

/// A list of strings, led by its size in bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Names(pub Vec<String>);

impl Wire for Names {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.iter().map(|name| name.to_bytes().len()).sum::<usize>().put(out);
        self.0.put(out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, LayoutError> {
        // The vendor's own client fills the size in wrongly.
        i32::take(input)?;
        Wire::take(input).map(Self)
    }
}

/// Numbers, row after row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    pub rows: usize,
    pub columns: usize,
    pub values: Vec<f32>,
}

impl Wire for Matrix {
    fn put(&self, out: &mut Vec<u8>) {
        self.rows.put(out);
        self.columns.put(out);
        let words: Vec<_> = self.values.iter().map(|value| value.to_be_bytes()).collect();
        out.extend_from_slice(words.as_flattened());
    }

    fn take(input: &mut &[u8]) -> Result<Self, LayoutError> {
        let (rows, columns) = (usize::take(input)?, usize::take(input)?);
        let length = rows.checked_mul(columns).and_then(|count| count.checked_mul(4));
        let length = length.ok_or(LayoutError::Count)?;
        let (words, _) = input.split_off(..length).ok_or(LayoutError::Short)?.as_chunks();
        let values = words.iter().map(|word| f32::from_be_bytes(*word)).collect();
        Ok(Self { rows, columns, values })
    }
}

records! {
    /// Ends every reply.
    Trailer { failed: bool, text: String }
}

impl Trailer {
    /// Whether `bytes` is a trailer and no more, judging by its length field.
    pub(super) fn fills(bytes: &[u8]) -> bool {
        bytes.get(4..).is_some_and(|mut text| usize::take(&mut text) == Ok(text.len()))
    }
}

/// The last return values, left undecoded because they differ between releases.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tail(pub Vec<u8>);

impl Wire for Tail {
    fn put(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.0);
    }

    fn take(input: &mut &[u8]) -> Result<Self, LayoutError> {
        let end = (0..input.len()).rev().find(|start| Trailer::fills(&input[*start..]));
        let tail = end.and_then(|end| input.split_off(..end)).ok_or(LayoutError::Short)?;
        Ok(Self(tail.to_vec()))
    }
}
