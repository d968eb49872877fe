//! The fields that are wanted of each record, as a tree of keys.

use crate::input::records::scanner::Item;

#[derive(Debug, Default)]
pub(super) struct Node {
    pub slots: Vec<usize>,
    pub children: Vec<(String, Node)>,
}

impl Node {
    pub(super) fn insert(&mut self, path: &str, slot: usize) {
        // A key may have dots of its own, as flattened tables do.
        self.child(path).slots.push(slot);
        if let Some((key, rest)) = path.split_once('.') {
            self.child(key).insert(rest, slot);
        }
    }

    /// The node for an item of this one's value, if anything in that is wanted.
    #[inline]
    pub(super) fn find(&self, item: &Item<'_>) -> Option<&Node> {
        self.children.iter().find(|(key, _)| item.is(key)).map(|(_, child)| child)
    }

    fn child(&mut self, key: &str) -> &mut Node {
        let place =
            self.children.iter().position(|(known, _)| known == key).unwrap_or(self.children.len());
        self.children
            .resize_with(self.children.len().max(place + 1), || (key.to_owned(), Node::default()));
        &mut self.children[place].1
    }
}
