//! Joins the stretches of a run's results into whole arrays.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use minebatch::{Column, Quantity, Table, ValueType};
use numpy::{Element, PyArray1};
use pyo3::{exceptions::PyValueError, prelude::*, types::PyDict};

use crate::{call::Carried, fields::Gathered};

/// An array that stops the run if memory runs out, rather than abort the interpreter.
#[derive(Default)]
pub(crate) struct Growing<T>(Vec<T>);

impl<T: Element + Copy> Growing<T> {
    pub(crate) fn extend(&mut self, values: &[T], is_out_of_memory: &AtomicBool) {
        let capacity = self.0.capacity();
        if self.0.try_reserve(values.len()).is_err() {
            return is_out_of_memory.store(true, Relaxed);
        }
        if self.0.capacity() > capacity {
            self.ask_for_huge_pages();
        }
        self.0.extend_from_slice(values);
    }

    /// Advises the system to use huge pages, as NumPy does. Page faults otherwise take most of a copy's time.
    fn ask_for_huge_pages(&self) {
        #[cfg(target_os = "linux")]
        if let len @ 4_000_000.. = self.0.capacity() * size_of::<T>() {
            let offset = self.0.as_ptr().addr() % 4096;
            let start = self.0.as_ptr().wrapping_byte_sub(offset).cast_mut();
            // SAFETY: this advice changes no memory, only the size of the pages that will back it.
            unsafe { libc::madvise(start.cast(), offset + len, libc::MADV_HUGEPAGE) };
        }
    }

    pub(crate) fn into_array(self, py: Python<'_>) -> Bound<'_, PyArray1<T>> {
        PyArray1::from_vec(py, self.0)
    }
}

/// The shapes of the boards, run-length encoded as rows, columns and count.
#[derive(Default, IntoPyObject)]
pub(crate) struct Shapes(Vec<(usize, usize, usize)>);

impl Shapes {
    pub(crate) fn push(&mut self, (rows, cols): (usize, usize)) {
        match self.0.last_mut() {
            Some(last) if (last.0, last.1) == (rows, cols) => last.2 += 1,
            _ => self.0.push((rows, cols, 1)),
        }
    }
}

#[derive(Clone, Default)]
struct Values {
    whole: Vec<i64>,
    decimals: Vec<f64>,
    texts: Vec<String>,
}

pub(crate) struct Rows {
    columns: Vec<(Quantity, Values)>,
    fields: Vec<(String, Gathered)>,
    /// The case of each row, if the caller takes the carried fields from a table of its own.
    cases: Option<Vec<i64>>,
}

/// The columns, the stretches of each carried field, and any cases.
pub(crate) type PyRows<'py> =
    (Bound<'py, PyDict>, Bound<'py, PyDict>, Option<Bound<'py, PyArray1<i64>>>);

pub(crate) fn refuse_clash(
    columns: impl IntoIterator<Item = String>,
    fields: &[String],
) -> PyResult<()> {
    match columns.into_iter().find(|name| fields.contains(name)) {
        Some(name) => Err(PyValueError::new_err(format!(
            "`{name}` is both in `columns=` and in `with_fields=`; `!{name}` leaves it out of `*`"
        ))),
        None => Ok(()),
    }
}

impl Rows {
    pub(crate) fn new(columns: Vec<Quantity>, carried: &Carried) -> PyResult<Rows> {
        refuse_clash(columns.iter().map(Quantity::to_string), &carried.names)?;
        let columns = columns.into_iter().map(|column| (column, Values::default())).collect();
        let of_files = carried.names.iter().filter(|_| !carried.are_held);
        Ok(Rows {
            columns,
            fields: of_files.map(|name| (name.clone(), Gathered::default())).collect(),
            cases: carried.are_held.then(Vec::new),
        })
    }

    pub(crate) fn needed(&self) -> Vec<Column> {
        self.columns
            .iter()
            .flat_map(|(column, _)| column.columns())
            .chain(self.cases.as_ref().map(|_| Column::Case))
            .collect()
    }

    pub(crate) fn add(&mut self, table: &Table) {
        for (place, (_, gathered)) in self.fields.iter_mut().enumerate() {
            table.fields(place).for_each(|field| gathered.push(field));
        }
        if let (Some(cases), Some(more)) = (&mut self.cases, table.numbers(Column::Case)) {
            cases.extend(more.iter().map(|case| case.cast_signed()));
        }
        for (column, Values { whole, decimals, texts }) in &mut self.columns {
            match column.value_type() {
                ValueType::Whole => whole.extend(
                    table.numbers(column.dividend()).into_iter().flatten().map(|n| n.cast_signed()),
                ),
                ValueType::Decimal => decimals.extend(
                    table
                        .decimals(*column)
                        .into_iter()
                        .flatten()
                        .map(|n| n.map_or(f64::NAN, |n| n.to_f64())),
                ),
                _ => texts.extend(
                    table.texts(column.dividend()).into_iter().flatten().map(str::to_owned),
                ),
            }
        }
    }

    pub(crate) fn into_python(self, py: Python<'_>) -> PyResult<PyRows<'_>> {
        let table = PyDict::new(py);
        for (column, Values { whole, decimals, texts }) in self.columns {
            let name = column.to_string();
            match column.value_type() {
                ValueType::Whole => table.set_item(name, PyArray1::from_vec(py, whole)),
                ValueType::Decimal => table.set_item(name, PyArray1::from_vec(py, decimals)),
                _ => table.set_item(name, texts),
            }?;
        }
        let fields = PyDict::new(py);
        for (name, gathered) in self.fields {
            fields.set_item(&name, gathered.into_python(py, &name)?)?;
        }
        Ok((table, fields, self.cases.map(|cases| PyArray1::from_vec(py, cases))))
    }
}
