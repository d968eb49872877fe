//! Lists as Python prints them, which is how a data frame saves them in CSV.

/// Respells `[(0, np.int64(1)), {'x': True}]` as JSON. What is no such literal stays broken.
pub(crate) fn to_json(mut literal: &[u8]) -> Vec<u8> {
    const WORDS: [(&str, &str); 5] = [
        ("True", "true"),
        ("False", "false"),
        ("None", "null"),
        ("np.True_", "true"),
        ("np.False_", "false"),
    ];
    // For each open parenthesis, whether it is a tuple's rather than a NumPy scalar's.
    let mut json = Vec::with_capacity(literal.len());
    let mut is_tuple = Vec::new();
    while let Some(&first) = literal.first() {
        let word = WORDS.iter().find(|(word, _)| literal.starts_with(word.as_bytes()));
        let (len, spelling): (usize, &[u8]) = match (first, word) {
            (_, Some((word, spelling))) => (word.len(), spelling.as_bytes()),
            (b'\'' | b'"', _) => {
                let content = literal[1..].split(|&byte| byte == first).next().unwrap_or_default();
                json.push(b'"');
                json.extend(content);
                (content.len() + 2, b"\"")
            }
            (b'n', _) if literal.starts_with(b"np.") => {
                is_tuple.push(false);
                (memchr::memchr(b'(', literal).map_or(literal.len(), |at| at + 1), b"")
            }
            (b'(', _) => {
                is_tuple.push(true);
                (1, b"[")
            }
            (b')', _) => (1, if is_tuple.pop() == Some(false) { b"" } else { b"]" }),
            _ => (1, &literal[..1]),
        };
        json.extend(spelling);
        literal = literal.get(len..).unwrap_or_default();
    }
    json
}
