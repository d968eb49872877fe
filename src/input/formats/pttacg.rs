//! A PTTACG string or link on each line.

use crate::{
    Result,
    bitmap::Bitmap,
    input::{
        Collector,
        bytes::cut::Cut,
        parser::{Format, Guesser, Parser, Speculate, Split},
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
    decoder: LinkDecoder,
    board: Bitmap,
}

impl Parser for Lines {
    fn cut(&self) -> Cut {
        Cut::Lines
    }

    fn parse(&mut self, piece: &[u8], _: bool, out: &mut Collector<'_>) -> Result<()> {
        for line in lines(piece) {
            self.line += 1;
            if trim(line).is_empty() {
                continue;
            }
            match self.decoder.decode(line, out, &mut self.board) {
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
    /// The number of lines.
    type Guess = u64;

    fn guess(&self, piece: &[u8], _: usize, out: &mut Collector<'_>) -> Option<u64> {
        let mut parser = Lines::default();
        parser.parse(piece, false, out).ok()?;
        Some(parser.line)
    }

    fn adopt(&mut self, lines: &mut u64, out: &mut Collector<'_>) -> Result<bool> {
        out.place_guess(self.line, 0);
        self.line += *lines;
        Ok(true)
    }
}

impl Split for Lines {
    fn resume(&mut self, _: &[u8], _: u64) -> Option<usize> {
        Some(0)
    }
}
