//! A PTTACG string or link on each line.

use crate::{
    Result,
    bitmap::Bitmap,
    input::{
        Collector,
        bytes::cut::Cut,
        parse::parser::{Format, Guesser, Parser, Speculate, Split},
        text::link::{LinkDecoder, parameters, trim},
    },
    text::lines,
};

pub(in crate::input) const FORMAT: Format =
    Format { sniff: |head, _| sniff(head), open: |_, _| Ok((Box::new(Lines::default()), 0)) };

fn sniff(head: &[u8]) -> bool {
    let first = lines(head).map(trim).find(|line| !line.is_empty());
    first.is_some_and(|line| parameters(line).any(|(key, _)| key == b'b') && !line.contains(&b' '))
}

#[derive(Default)]
struct Lines {
    line: u64,
    /// The lines that did not fit the last chunk.
    pending: Vec<u8>,
    decoder: LinkDecoder,
    board: Bitmap,
}

impl Parser for Lines {
    fn cut(&self) -> Cut {
        Cut::Lines
    }

    fn has_only_layouts(&self) -> bool {
        true
    }

    fn parse(&mut self, piece: &[u8], _: bool, out: &mut Collector<'_>) -> Result<()> {
        let pending = std::mem::take(&mut self.pending);
        let mut rest = if pending.is_empty() { piece } else { &pending };
        for line in lines(rest) {
            if !out.takes_more() {
                self.pending = rest.to_vec();
                break;
            }
            (rest, self.line) = (&rest[line.len()..], self.line + 1);
            if trim(line).is_empty() {
                continue;
            }
            match self.decoder.decode(line, out.rules.backend, &mut self.board) {
                Ok(()) => out.batch.push(self.board.grid()),
                Err(error) => out.reject(error.on_line(self.line))?,
            }
        }
        Ok(())
    }

    fn guesser(&self) -> Option<Box<dyn Guesser>> {
        Some(Box::new(Lines::default()))
    }

    fn splitter(&mut self) -> Option<&mut dyn Split> {
        Some(self)
    }
}

impl Speculate for Lines {
    /// The number of lines that were read, and the lines that did not fit the chunk.
    type Guess = (u64, Vec<u8>);

    fn guess(&self, piece: &[u8], _: usize, out: &mut Collector<'_>) -> Option<Self::Guess> {
        let mut parser = Lines::default();
        parser.parse(piece, false, out).ok()?;
        Some((parser.line, parser.pending))
    }

    fn adopt(
        &mut self,
        (lines, pending): &mut Self::Guess,
        out: &mut Collector<'_>,
    ) -> Result<bool> {
        out.place_guess(self.line, 0);
        (self.line, self.pending) = (self.line + *lines, std::mem::take(pending));
        Ok(true)
    }
}

impl Split for Lines {
    fn resume(&mut self, _: &[u8], _: u64) -> Option<usize> {
        Some(0)
    }
}
