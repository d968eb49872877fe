//! Whether one partial game *beats* another: is no worse, whatever is chosen from here on.
//!
//! From a state, the rest of a game costs something that is the same for all states, and:
//!
//! ```text
//! + 1 for each of the state's *liable* items that a later chord touches
//! - 1 for each time that later chords join two groups
//! ```
//!
//! An unflagged mine is liable, as it will need its flag. So is a lone cell that is open already: a
//! chord next to it saves the other state a click, and this one none.
//!
//! So `a` beats `b` if it is ahead by at least all that it might lose. It might lose one for each
//! liable item that only it has, and one for each separate thing that only `b`'s groups reach. But
//! such a loss is made up for if any chord that causes it also touches an item that only `b` has.

use crate::bits::set_bits;

/// All that the rest of the board needs to know about the choices so far.
#[derive(Clone, Copy, Default)]
pub(super) struct State {
    pub liable: u64,
    /// The links of all its groups.
    pub reach: u64,
    /// The clicks so far, less the lone cells and the openings that need none of their own.
    pub cost: i32,
    /// Twice the index of the previous state, plus one if the candidate was taken.
    pub parent: u32,
    /// Where its groups are in their list. Each is the links that it reaches.
    pub first_group: u32,
    pub groups: u32,
}

impl State {
    #[inline(always)]
    pub(super) fn groups<'a>(&self, list: &'a [u64]) -> &'a [u64] {
        &list[self.first_group as usize..][..self.groups as usize]
    }

    /// A quick test that rules out most pairs. It optimistically lets every item make up for a loss.
    #[inline(always)]
    pub(super) fn may_beat(&self, other: &State) -> bool {
        let lacks_link = u32::from(other.reach & !self.reach != 0);
        let least_loss =
            (self.liable.count_ones() + lacks_link) as i32 - other.liable.count_ones() as i32;
        other.cost - self.cost >= least_loss.max(0)
    }
}

/// How the items and links astride the cut depend on each other, by their bits.
pub(super) struct Relations {
    /// The other items that every remaining candidate of an item touches.
    pub with_item: [u64; 64],
    /// The items that a link touches. An opening has none.
    pub with_link: [u64; 64],
    /// The links that would be connected to a link anyway, if both were taken.
    pub linked: [u64; 64],
    /// The links that are openings.
    pub openings: u64,
}

impl Default for Relations {
    fn default() -> Relations {
        Relations { with_item: [0; _], with_link: [0; _], linked: [0; _], openings: 0 }
    }
}

impl Relations {
    /// The groups of both states are in `list`.
    #[inline(always)]
    pub(super) fn beats(&self, a: &State, b: &State, list: &[u64]) -> bool {
        let mut spare = b.liable & !a.liable;
        let mut lead = b.cost - a.cost - self.lost_items(a.liable & !b.liable, &mut spare);
        // The links that no group of `a` has are lost in any case, and are quicker to count.
        if lead < 0 || self.lost_links(b.reach & !a.reach, &mut { spare }) > lead {
            return false;
        }
        let own = a.groups(list);
        let (own, mut used) = (&own[..own.len().min(64)], 0u64);
        for &group in b.groups(list) {
            let is_unused = |n: usize| used >> n & 1 == 0;
            if let Some(n) = (0..own.len()).find(|&n| (group & !own[n] == 0) & is_unused(n)) {
                used |= 1 << n;
                continue;
            }
            // Several groups in place of one can only be joined more often, so they lose nothing.
            let (mut missing, used_before) = (group, used);
            for (n, &part) in own.iter().enumerate() {
                if used >> n & 1 == 0 && missing & part != 0 {
                    (used, missing) = (used | 1 << n, missing & !part);
                }
            }
            // A group that stands for another already can stand for a part of this at a loss of one.
            for n in set_bits(used_before) {
                if (missing & own[n]).count_ones() > 1 {
                    (lead, missing) = (lead - 1, missing & !own[n]);
                }
            }
            lead -= self.lost_links(missing, &mut spare);
            if lead < 0 {
                return false;
            }
        }
        true
    }

    /// Counts the `items` that no `spare` one makes up for, and uses those up that do. An item that
    /// has a choice waits until the others are served.
    #[inline(always)]
    pub(super) fn lost_items(&self, items: u64, spare: &mut u64) -> i32 {
        let (mut lost, mut waiting) = (0, 0);
        for item in set_bits(items) {
            let choices = self.with_item[item % 64] & *spare;
            let has_choice = choices & choices.wrapping_sub(1) != 0;
            waiting |= u64::from(has_choice) << item;
            *spare ^= if has_choice { 0 } else { choices };
            lost += i32::from(choices == 0);
        }
        for item in set_bits(waiting) {
            lost += use_one(self.with_item[item % 64], spare);
        }
        lost
    }

    /// The same for some links. Those that are all linked to each other can be only one part of a
    /// group, so this counts the cliques of a greedy cover.
    #[inline(always)]
    pub(super) fn lost_links(&self, mut links: u64, spare: &mut u64) -> i32 {
        let mut lost = 0;
        while links != 0 {
            let (mut fitting, mut touched_by_all) = (links, !0);
            while fitting != 0 {
                let link = fitting.trailing_zeros() as usize % 64;
                links &= !(1 << link);
                fitting &= self.linked[link] & links;
                touched_by_all &= self.with_link[link];
            }
            lost += use_one(touched_by_all, spare);
        }
        lost
    }
}

/// Takes one of `choices` out of `spare`. Returns 1 if there is none.
#[inline(always)]
fn use_one(choices: u64, spare: &mut u64) -> i32 {
    let choices = choices & *spare;
    *spare ^= choices & choices.wrapping_neg();
    i32::from(choices == 0)
}
