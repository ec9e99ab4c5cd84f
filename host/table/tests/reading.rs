//! Tables as people export them, and what must be refused.

use proptest::prelude::*;
use sealab_table::{Decimal, MAX_COLUMNS, MAX_LINE_BYTES, Options, Separator, Table};

const CLEAN: &str = "t*: 0 0.5 1 | x: -1.25 1200.5 3";

/// Each column by name, with the time starred, or else the first error.
fn read(text: &str, options: &Options) -> String {
    let columns = || -> sealab_law::Result<Vec<String>> {
        let table = Table::parse("table", text, options)?;
        let time = table.time()?.map(|field| &field.name);
        let column = |field: &sealab_table::Field| {
            let values = Vec::from_iter(field.numbers()?.iter().map(f64::to_string)).join(" ");
            let star = if time == Some(&field.name) { "*" } else { "" };
            Ok(format!("{}{star}: {values}", field.name))
        };
        table.fields.iter().filter(|field| field.is_numeric()).map(column).collect()
    };
    columns().map_or_else(|error| error.to_string(), |columns| columns.join(" | "))
}

fn named(columns: &str) -> Options {
    Options { columns: columns.split(',').map(String::from).collect(), ..Options::default() }
}

#[test]
fn every_export_of_one_table_reads_alike() {
    for text in [
        "t,x\n0,-1.25\n0.5,1200.5\n1,3",
        "t,x\r\n0,-1.25\r\n\r\n0.5,1200.5\r1,3\r\n  \r\n",
        "sep=;\nt (s); x [cm];\n0; -1,25;\n0,5; 1,2005E3;\n1; 3;\n;;\n",
        "t;x\n0;−1,25\n0,5;1.200,5\n1;3\n",
        "t;x\n0;-1,25\n0,5;1\u{a0}200,5\n1;3\n",
        "\"t\",\"x\"\n\"0\",\"-1,25\"\n\"0,5\",\"1200,5\"\n\"1\",\"3\"\n",
        "\"t\n(s)\", \"x\"\n0, \"-1.25\"\n0.5,\"1,200.5\"\n1,3\n",
        "Run 3,\nFrame rate,30\n,\nt,x\ns,m/s\n0,-1.25\n0.5,1200.5\n1,3\nTotal,1202.25\n",
        "mass_A\t\nt\tx\n0\t-1.25\n# a remark, 2\n0.5\t1200.5\n1\t3\n",
        "Run 3\nt\tx\tObject 1 y\n0\t-1.25\t\n0.5\t1200.5\t\n1\t3\t\n",
        "Time,Position\nt,x\n0,-1.25\n0.5,1200.5\n1,3\n",
        "# made on 3 May\n# t (in s)  x (m)\n# ----\n0 -1.25\n 0.5\t 1200.5\n1    3\n",
        "% t,x\n0 -1,25\n0,5 1200,5\n1 3\n",
        "b1 = 2 2.5\n3 Observations\n\nData:  t   x\n  0E0  -1.25\n  .5  1200.5\n  1.  3\n",
        "| t / s | x in m |\n|---|--:|\n| 0 | -1.25 |\n| 0.5 | 1200.5 |\n| 1 | 3 |\n",
        "who,t,x,note\nann,0,-1.25,\nbo,0.5,1200.5,\"slipped,\nbadly\"\ncy,1,3,fine\n",
    ] {
        assert_eq!(read(text, &Options::default()), CLEAN, "{text:?}");
    }
}

#[test]
fn titles_become_names_and_missing_cells_become_gaps() {
    for (text, expected) in [
        (
            ",Zeit (in s),v_{x},2nd mass,pi,x,x\n0,1,2,3,4,5,6\n",
            "c1: 0 | Zeit*: 1 | v_x: 2 | _2nd_mass: 3 | pi_: 4 | x: 5 | x_2: 6",
        ),
        ("T (K),t_ms,θ\n1,2,3\n", "T: 1 | t_ms*: 2 | θ: 3"),
        ("a,b\n1,\n#N/A,2\n3,n/a\n4,5\n6\n", "a: 1 NaN 3 4 6 | b: NaN 2 NaN 5 NaN"),
    ] {
        assert_eq!(read(text, &Options::default()), expected);
    }
}

#[test]
fn an_ambiguity_names_the_option_that_settles_it() {
    let usual = Options::default;
    let time = |name: &str| Options { time: Some(name.into()), ..usual() };
    let decimal = |mark| Options { decimal: Some(mark), ..usual() };
    let spaced = Options { separator: Some(Separator::Space), ..usual() };
    for (text, option, options, expected) in [
        ("0 1 2\n1 3 4\n", "--columns t,x,y", named("t,x,_"), "t*: 0 1 | x: 1 3"),
        ("a b c\n0 1\n1 3\n", "--columns t,x", named("t,x"), "t*: 0 1 | x: 1 3"),
        ("a;b\n1;1,250\n", "--decimal", decimal(Decimal::Comma), "a: 1 | b: 1.25"),
        ("a;b\n1;1.250\n", "--decimal", decimal(Decimal::Comma), "a: 1 | b: 1250"),
        ("a,b\n0.5,\"1,250\"\n", "--decimal", decimal(Decimal::Point), "a: 0.5 | b: 1250"),
        ("time,Zeit\n1,2\n", "--time time", time("Zeit"), "time: 1 | Zeit*: 2"),
        ("a\tb\n1\t2\n3\t\t4\n5\t6\n", "--separator space", spaced, "a: 1 3 5 | b: 2 4 6"),
        ("30,2\na,b\n1,2\n", "--skip 1", Options { skip: 1, ..usual() }, "a: 1 | b: 2"),
    ] {
        let refusal = read(text, &usual());
        assert!(refusal.contains(option), "{text:?}: {refusal}");
        assert_eq!(read(text, &options), expected);
    }
    assert_eq!(read("t,s\n1,2\n", &time("s")), "t_: 1 | s*: 2");
}

#[test]
fn a_spoiled_table_is_refused_at_the_line_that_spoils_it() {
    let wide = format!("{0}1\n{0}1\n", "1,".repeat(MAX_COLUMNS));
    for (text, expected) in [
        ("t,x\nabout 0,1\n1,2\n2,3\n", "line 2: `about 0,1` is neither"),
        ("t,x\n0,1\n\n\n1,2 cm\n2,3\n", "line 5: `2 cm` in column `x`"),
        ("t,x\n0,1\n1,2\n2,inf\n", "line 4: `inf` in column `x`"),
        ("t;x\n0.5;1\n1;2,5\n2;3\n", "line 3: `2,5` in column `x`"),
        ("t,x\n0,1\n0,5,2\n1,3\n", "line 3: `0,5,2` has 3 cells"),
        ("t,x\n0,0,1,5\n0,5,2,5\n", "`t,x` does not name the 4 columns"),
        ("t x y\n0 1 2\n1 2\n2 3 4\n", "line 3: `1 2` has 2 cells"),
        ("t,x\n0,1\npause\n1,2\n", "line 3: `pause` interrupts"),
        ("t,x,note\n0,1,a\n1,2,\"b\n2,3,c\n3,4,d\n", "line 3: a quote opens"),
        ("t,x\n", "no rows of numbers"),
        ("PK\u{3}\u{4}\0\0", "not text"),
        (&wide, "the limit is 1000"),
        (&"1".repeat(MAX_LINE_BYTES + 1), "a line has over"),
    ] {
        let refusal = read(text, &Options::default());
        assert!(refusal.contains(expected), "{expected}: {refusal}");
    }
    assert!(read("1,2\n", &named("t,x,y")).contains("3 names for the 2 columns"));
    assert!(read("1,2\n", &named("x,x")).contains("cannot name a column `x`"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_text_makes_the_reader_panic(text in "[-0-3,.;\t \n\n\r\"#|:()tx−é\u{feff}]{0,60}") {
        read(&text, &Options::default());
        read(&text, &named("t,x"));
    }

    #[test]
    fn numbers_come_back_exactly_in_every_dialect(
        rows in prop::collection::vec([-1e4..1e4f64, -1e-9..1e-9f64], 1..8),
        separator in prop::sample::select(vec![";", "\t", " ", " ; ", ",", ", "]),
        comma in any::<bool>(),
    ) {
        let mark = if comma && !separator.contains(',') { "," } else { "." };
        let line = |row: &[f64; 2]| row.map(|value| format!("{value:?}").replace('.', mark)).join(separator);
        let text = format!("a{separator}b\n{}", Vec::from_iter(rows.iter().map(line)).join("\n"));
        let table = Table::parse("table", &text, &Options::default()).unwrap();
        for (column, field) in table.fields.iter().enumerate() {
            prop_assert_eq!(&field.numbers().unwrap().0, &Vec::from_iter(rows.iter().map(|row| row[column])));
        }
        prop_assert_eq!(table.fields.len(), 2);
    }
}
