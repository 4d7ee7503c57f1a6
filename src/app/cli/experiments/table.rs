//! Figures in rows and columns, printed as Markdown.

use glam::{DVec2, dvec2};

pub struct Table {
    title: String,
    /// The first is that of the rows' own numbers.
    headings: Vec<&'static str>,
    pub rows: Vec<(u32, Vec<f64>)>,
}

/// With at least three digits.
fn figure(value: f64) -> String {
    let decimals = if value.fract() == 0.0 {
        0.0
    } else {
        (2.0 - value.log10().floor()).clamp(0.0, 3.0)
    };
    format!("{value:.0$}", decimals as usize)
}

impl Table {
    pub fn new(title: &str, machine: &str, headings: &[&'static str]) -> Self {
        Self {
            title: format!("{title}, on {machine}"),
            headings: headings.into(),
            rows: Vec::new(),
        }
    }

    pub fn text(&self) -> String {
        let line = |cells: Vec<String>| {
            let padded = cells
                .iter()
                .zip(&self.headings)
                .map(|(cell, heading)| format!("| {cell:>0$} ", heading.len().max(7)));
            padded.chain(["|\n".into()]).collect::<String>()
        };
        let head = [
            line(self.headings.iter().map(|&it| it.into()).collect()),
            line(vec!["---".into(); self.headings.len()]),
        ];
        let rows = self.rows.iter().map(|(number, values)| {
            line(
                [number.to_string()]
                    .into_iter()
                    .chain(values.iter().copied().map(figure))
                    .collect(),
            )
        });
        format!(
            "{}\n\n{}",
            self.title,
            head.into_iter().chain(rows).collect::<String>()
        )
    }

    /// A column with its heading, for a chart. Columns count from the first figure.
    pub fn curve(&self, column: usize) -> (&'static str, Vec<DVec2>) {
        let points = self
            .rows
            .iter()
            .map(|(number, values)| dvec2(f64::from(*number), values[column]));
        (self.headings[1 + column], points.collect())
    }

    /// Says where one column's rate overtakes the other's. Columns count from the first figure.
    pub fn crossover(&self, columns: [usize; 2]) -> String {
        let leader = |values: &[f64]| columns[usize::from(values[columns[1]] > values[columns[0]])];
        let runs = self
            .rows
            .chunk_by(|a, b| leader(&a.1) == leader(&b.1))
            .map(|run| {
                let (name, first, last) = (
                    self.headings[1 + leader(&run[0].1)],
                    run[0].0,
                    run[run.len() - 1].0,
                );
                if first == last {
                    format!("{name} at {first}")
                } else {
                    format!("{name} from {first} to {last}")
                }
            });
        format!("Faster: {}.\n", runs.collect::<Vec<_>>().join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_change_of_the_lead_is_told() {
        let mut table = Table::new("Rates", "a card", &["Side", "Pixel", "Vertex"]);
        table.rows = vec![
            (1, vec![5.0, 9.5]),
            (2, vec![4.0, 4.126]),
            (3, vec![3.0, 2.0]),
        ];
        assert_eq!(
            table.crossover([0, 1]),
            "Faster: Vertex from 1 to 2, Pixel at 3.\n"
        );
        assert!(
            table.text().contains("|       2 |       4 |    4.13 |"),
            "{}",
            table.text()
        );
    }
}
