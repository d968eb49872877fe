//! Generated boards: the promised stream, uniformity, and the published moments.

use std::collections::HashMap;

use minebatch::{
    Board, BoardFormat, Column, FirstClick, Generator, Input, SimdLevel, Solver, Spec,
};

use crate::support::{convert, rect, table};

fn generator(spec: &str, seed: u64) -> Generator {
    Generator::new(spec.parse().unwrap(), seed)
}

/// These are a promise to users. A change that fails this test is wrong.
#[test]
fn seeds_give_the_same_boards_in_every_release() {
    let opening = |generator: Generator| generator.first_click(FirstClick::Opening, 3, 2).unwrap();
    let pinned = [
        (generator("expert", 1), 0, 0x4208_7382),
        (generator("beginner", 0), 1_000_000_000_000, 0x6aa9_596b),
        (opening(generator("intermediate", u64::MAX)), 7, 0xed5e_b8cb),
        (generator("300x300/1-30%", 2), 0, 0x8958_db37),
        (opening(generator("5-100x5-100/0-60%", 3)), 0, 0xdcc5_429f),
        (
            generator("1-40/12.5-100%", 4).first_click(FirstClick::None, 0, 0).unwrap(),
            0,
            0xe2af_48ab,
        ),
    ];
    for level in SimdLevel::available() {
        let checksums = pinned.clone().map(|(generator, skip, _)| {
            let mut out = flate2::CrcWriter::new(std::io::sink());
            Solver::new()
                .simd(level)
                .convert(Input::random(&generator, skip, 100), BoardFormat::Rect, &mut out)
                .unwrap();
            out.crc().sum()
        });
        assert_eq!(
            checksums,
            pinned.clone().map(|(.., checksum)| checksum),
            "{level}: {checksums:#x?}"
        );
    }
}

#[test]
fn a_board_depends_only_on_its_case() {
    for spec in ["expert", "32x64/0-100%", "1-70x1-70/20%", "200x150/10%"] {
        let generator = generator(spec, 5);
        let expected = rect(&Vec::from_iter((11..=50).map(|case| generator.board(case)))) + "0 0\n";
        for (size, threads) in [(100, 3), (5000, 2), (1 << 20, 1)] {
            let mut out = Vec::new();
            let solver = Solver::new().chunk_size(size).threads(threads);
            solver.convert(Input::random(&generator, 10, 40), BoardFormat::Rect, &mut out).unwrap();
            assert!(out == expected.as_bytes(), "{spec} in chunks of {size}");
            let cases =
                table(&solver, Input::random(&generator, 10, 40), &[Column::Case, Column::Index]);
            assert_eq!(cases, Vec::from_iter((11..=50).map(|case| vec![case, case])));
        }
    }
}

#[test]
fn specs() {
    let values = |spec: &str, column| {
        let (histograms, _) =
            Solver::new().stats(Input::random(&generator(spec, 6), 0, 500), &[column]).unwrap();
        Vec::from_iter(histograms[0].counts().map(|(value, _)| value))
    };
    assert_eq!(values("5x2/25%", Column::Mines), [3]);
    assert_eq!(values("10x10/1.5-4.4%", Column::Mines), [2, 3, 4]);
    assert_eq!(values("40x40/100%", Column::Mines), [1600]);
    assert_eq!(values("2-4x7/1", Column::Cols), [2, 3, 4]);
    assert_eq!(values("2-4/1", Column::Rows), [2, 3, 4]);
    for spec in [
        "",
        "9x9",
        "0x9/1",
        "3x3/10",
        "2-9/5",
        "9x9/101%",
        "9-5/1",
        "9x9/5-1",
        "2000000x1/1",
        "9x9/%",
        "9x9/-1",
    ] {
        assert!(spec.parse::<Spec>().is_err(), "{spec}");
    }
    assert!(generator("3x3/9", 0).first_click(FirstClick::Safe, 0, 0).is_err());
    assert!(generator("3x3/5", 0).first_click(FirstClick::Opening, 0, 0).is_ok());
    assert!(generator("3x3/1", 0).first_click(FirstClick::Opening, 1, 1).is_err());
    assert!(generator("3-9/1", 0).first_click(FirstClick::Safe, 3, 0).is_err());
}

#[test]
fn every_layout_is_equally_likely() {
    let choose = |n: u64, k: u64| (0..k).fold(1, |ways, i| ways * (n - i) / (i + 1));
    for (rule, reserved) in [(FirstClick::None, 0), (FirstClick::Safe, 1), (FirstClick::Opening, 6)]
    {
        // Few mines are only added, more are also removed, and many are laid as safe cells.
        for mines in [1, 3, 5, 10 - reserved / 2 * 2] {
            let generator =
                generator(&format!("4x3/{mines}"), mines).first_click(rule, 0, 1).unwrap();
            let layouts = choose(12 - reserved, mines);
            let text = convert(Input::random(&generator, 0, 200 * layouts), BoardFormat::Pttacg);
            let mut seen = HashMap::new();
            str::from_utf8(&text)
                .unwrap()
                .lines()
                .for_each(|line| *seen.entry(line).or_insert(0.0) += 1.0);
            assert_eq!(seen.len() as u64, layouts, "{rule}, {mines} mines");
            for board in seen.keys().map(|line| line.parse::<Board>().unwrap()) {
                assert_eq!(board.mines(), mines);
                assert!(rule == FirstClick::None || !board.is_mine(0, 1));
                assert!(rule != FirstClick::Opening || board.counts()[1] == 0);
            }
            let chi_square: f64 =
                seen.values().map(|count: &f64| (count - 200.0).powi(2) / 200.0).sum();
            let freedom = layouts as f64 - 1.0;
            assert!(
                chi_square < freedom + 5.0 * (2.0 * freedom).sqrt(),
                "{rule}, {mines} mines: {chi_square}"
            );
        }
    }
}

/// The figures are from Metasweeper's histograms of 10^8 boards a level.
#[test]
fn moments_match_the_published_ones() {
    const BOARDS: u64 = 200_000;
    for (spec, sd, means) in [
        ("8x8/10", 5.4809, [17.2029, 2.6684, 3.0715, 21.6961]),
        ("16x16/40", 11.6972, [64.9224, 7.2055, 8.0309, 83.7115]),
        ("30x16/99", 19.4351, [173.5713, 13.3318, 10.3085, 130.7401]),
    ] {
        let columns = [Column::Clicks, Column::Openings, Column::Islands, Column::Cell1];
        let (histograms, _) =
            Solver::new().stats(Input::random(&generator(spec, 8), 0, BOARDS), &columns).unwrap();
        let error = |sd: f64| 4.0 * sd / (BOARDS as f64).sqrt();
        assert!((histograms[0].sd().unwrap() - sd).abs() < error(sd), "{spec}");
        for (histogram, mean) in histograms.iter().zip(means) {
            assert!(
                (histogram.mean().unwrap() - mean).abs() < error(histogram.sd().unwrap()),
                "{spec}: {mean}"
            );
        }
    }
}
