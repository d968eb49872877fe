//! The columns of a table in memory, in a form that every thread can read without the GIL.

use std::ops::Range;

use arrow_array::{
    Array, ArrayRef, RecordBatchReader,
    cast::AsArray,
    downcast_dictionary_array, downcast_integer_array,
    ffi_stream::RecordBatchStreamReader,
    types::{Float16Type, Float32Type, Float64Type},
};
use arrow_schema::DataType;
use minebatch::{Token, TokenKind};
use pyo3::{
    exceptions::PyValueError,
    prelude::*,
    types::{PyBool, PyCapsule, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple},
};

const DEEPEST: usize = 200;

#[pyclass(frozen)]
pub(crate) struct Values(Storage);

enum Storage {
    /// The caller's own buffers, in chunks, each with the row at which it begins.
    Arrow(Vec<(usize, ArrayRef)>),
    /// The packed tokens of Python's objects, and the range of each row's.
    Packed(Vec<u8>, Vec<Range<usize>>),
}

#[pymethods]
impl Values {
    /// Takes the one column of a table through Arrow's C stream interface, unless its type isn't a plain one.
    #[staticmethod]
    fn of_arrow(table: &Bound<'_, PyAny>) -> PyResult<Option<Values>> {
        let capsule = table.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
        let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule of this name holds a stream, as the interface defines it. The reader moves that
        // out, and leaves one that is marked as released.
        let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) };
        let is_plain = |reader: &RecordBatchStreamReader| matches!(&reader.schema().fields()[..], [only] if is_plain(only.data_type()));
        let Some(batches) = reader.ok().filter(is_plain) else { return Ok(None) };
        let mut rows = 0;
        let chunks = batches.map(|batch| {
            let column = batch.ok()?.column(0).clone();
            rows += column.len();
            Some((rows - column.len(), column))
        });
        Ok(chunks.collect::<Option<_>>().map(|chunks| Values(Storage::Arrow(chunks))))
    }

    /// `...` stands for a record that lacks the field. `plain` makes a simpler value of any other type.
    #[staticmethod]
    fn of_objects(objects: &Bound<'_, PyAny>, plain: &Bound<'_, PyAny>) -> PyResult<Values> {
        let (mut packed, mut rows) = (Vec::new(), Vec::new());
        for object in objects.try_iter()? {
            let (object, start) = (object?, packed.len());
            if !object.is(objects.py().Ellipsis()) {
                pack(&object, plain, DEEPEST, &mut packed)?;
            }
            rows.push(start..packed.len());
            objects.py().check_signals()?;
        }
        Ok(Values(Storage::Packed(packed, rows)))
    }
}

impl Values {
    pub(crate) fn push_tokens<'a>(&'a self, row: usize, out: &mut Vec<Token<'a>>) {
        match &self.0 {
            Storage::Arrow(chunks) => {
                let (start, chunk) =
                    &chunks[chunks.partition_point(|&(start, _)| start <= row) - 1];
                push_tokens(chunk, row - start..row - start + 1, out);
            }
            Storage::Packed(packed, rows) => out.extend(Token::unpack(&packed[rows[row].clone()])),
        }
    }
}

/// Whether [`push_tokens`] knows a type.
fn is_plain(kind: &DataType) -> bool {
    use DataType::*;
    match kind {
        List(item) | LargeList(item) | FixedSizeList(item, _) => is_plain(item.data_type()),
        Struct(fields) => fields.iter().all(|field| is_plain(field.data_type())),
        Dictionary(_, values) => is_plain(values),
        _ => {
            kind.is_integer()
                || kind.is_floating()
                || matches!(kind, Null | Boolean | Utf8 | LargeUtf8 | Utf8View)
        }
    }
}

/// The type is looked at once for all of `rows`, which are the items of one list or a single value.
fn push_tokens<'a>(array: &'a dyn Array, rows: Range<usize>, out: &mut Vec<Token<'a>>) {
    use TokenKind::*;
    let nulls = array.nulls();
    macro_rules! each {
        (|$row:ident| $push:expr) => {
            for $row in rows {
                if nulls.is_some_and(|nulls| nulls.is_null($row)) {
                    out.push(Null.alone())
                } else {
                    $push
                }
            }
        };
    }
    macro_rules! scalars {
        ($array:expr, |$value:ident| $token:expr) => {{
            let array = $array;
            each!(|row| {
                let $value = array.value(row);
                out.push($token)
            })
        }};
    }
    let list = |items: &'a ArrayRef, range: Range<usize>, out: &mut Vec<Token<'a>>| {
        out.push(List.alone());
        push_tokens(items, range, out);
        out.push(EndOfList.alone());
    };
    downcast_integer_array!(
        array => scalars!(array, |number| Integer.number(number)),
        DataType::Boolean => scalars!(array.as_boolean(), |flag| Bool.number(flag)),
        DataType::Float16 => scalars!(array.as_primitive::<Float16Type>(), |float| Single.float(float)),
        DataType::Float32 => scalars!(array.as_primitive::<Float32Type>(), |float| Single.float(float)),
        DataType::Float64 => scalars!(array.as_primitive::<Float64Type>(), |float| Double.float(float)),
        DataType::Utf8 => scalars!(array.as_string::<i32>(), |text| Text.bytes(text.as_bytes())),
        DataType::LargeUtf8 => scalars!(array.as_string::<i64>(), |text| Text.bytes(text.as_bytes())),
        DataType::Utf8View => scalars!(array.as_string_view(), |text| Text.bytes(text.as_bytes())),
        DataType::List(_) => {
            let (items, ends) = (array.as_list::<i32>().values(), array.as_list::<i32>().value_offsets());
            each!(|row| list(items, ends[row] as usize..ends[row + 1] as usize, out))
        }
        DataType::LargeList(_) => {
            let (items, ends) = (array.as_list::<i64>().values(), array.as_list::<i64>().value_offsets());
            each!(|row| list(items, ends[row] as usize..ends[row + 1] as usize, out))
        }
        DataType::FixedSizeList(_, len) => {
            let (items, len) = (array.as_fixed_size_list().values(), *len as usize);
            each!(|row| list(items, row * len..(row + 1) * len, out))
        }
        DataType::Struct(fields) => each!(|row| {
            out.push(Struct.alone());
            for (field, column) in fields.iter().zip(array.as_struct().columns()) {
                out.push(Key.bytes(field.name().as_bytes()));
                push_tokens(column, row..row + 1, out);
            }
            out.push(EndOfStruct.alone())
        }),
        _ => downcast_dictionary_array!(
            array => each!(|row| array.key(row).into_iter().for_each(|key| push_tokens(array.values(), key..key + 1, out))),
            _ => each!(|_row| out.push(Null.alone()))
        )
    )
}

fn pack(
    value: &Bound<'_, PyAny>,
    plain: &Bound<'_, PyAny>,
    depth: usize,
    out: &mut Vec<u8>,
) -> PyResult<()> {
    use TokenKind::*;
    let depth = depth
        .checked_sub(1)
        .ok_or_else(|| PyValueError::new_err("a value is nested too deeply, or holds itself"))?;
    if value.is_instance_of::<PyInt>() {
        match value.extract::<i64>() {
            Ok(number) => if value.is_instance_of::<PyBool>() { Bool } else { Integer }
                .number(number)
                .pack(out),
            Err(_) => Digits.bytes(value.str()?.to_str()?.as_bytes()).pack(out),
        }
    } else if let Ok(text) = value.cast::<PyString>() {
        Text.bytes(text.to_string_lossy().as_bytes()).pack(out);
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        List.alone().pack(out);
        value.try_iter()?.try_for_each(|item| pack(&item?, plain, depth, out))?;
        EndOfList.alone().pack(out);
    } else if let Ok(members) = value.cast::<PyDict>() {
        Struct.alone().pack(out);
        for (key, member) in members {
            Key.bytes(key.str()?.to_string_lossy().as_bytes()).pack(out);
            pack(&member, plain, depth, out)?;
        }
        EndOfStruct.alone().pack(out);
    } else if let Ok(float) = value.cast::<PyFloat>() {
        Double.float(float.value()).pack(out);
    } else if value.is_none() {
        Null.alone().pack(out);
    } else {
        pack(&plain.call1((value,))?, plain, depth, out)?;
    }
    Ok(())
}
