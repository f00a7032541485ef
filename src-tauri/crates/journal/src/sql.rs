//! Cached statements, and columns that hold a value as its text.

use std::str::FromStr;

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, OptionalExtension, Params, Row};

use crate::Result;

pub(crate) trait Sql {
    /// Returns the number of rows changed.
    fn change(&self, sql: &str, params: impl Params) -> Result<usize>;

    /// Returns the id of the new row.
    fn insert(&self, sql: &str, params: impl Params) -> Result<u32>;

    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>>;

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>>;
}

impl Sql for Connection {
    fn change(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.prepare_cached(sql)?.execute(params)?)
    }

    fn insert(&self, sql: &str, params: impl Params) -> Result<u32> {
        let id = self.prepare_cached(sql)?.insert(params)?;
        Ok(id.try_into().map_err(|_| rusqlite::Error::IntegralValueOutOfRange(0, id))?)
    }

    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }
}

/// A timestamp or a named enum, stored as it prints.
pub(crate) struct Parsed<T>(pub T);

impl<T: FromStr<Err: std::error::Error + Send + Sync + 'static>> FromSql for Parsed<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str()?.parse().map(Self).map_err(FromSqlError::other)
    }
}

pub(crate) fn parsed<T>(row: &Row, column: &str) -> rusqlite::Result<T>
where
    Parsed<T>: FromSql,
{
    row.get(column).map(|Parsed(value)| value)
}
