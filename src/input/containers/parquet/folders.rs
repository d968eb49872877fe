//! The fields that Hive and Spark keep in the names of folders, such as `split=train`.

use std::path::Path;

use percent_encoding::percent_decode_str;

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// Each key in a file's path with its value, outermost first.
pub(super) fn fields(file: &str) -> Vec<(String, Option<String>)> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let folders = Path::new(file).parent().into_iter().flatten();
    folders
        .filter_map(|folder| folder.to_str()?.split_once('='))
        .map(|(key, value)| (decode(key), (value != NULL).then(|| decode(value))))
        .collect()
}
