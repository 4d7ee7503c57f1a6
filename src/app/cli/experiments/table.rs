//! A table of measurements, printed as Markdown.

use glam::dvec2;

use super::chart::ChartCurve;

const MIN_COLUMN_WIDTH: usize = 7;

/// Measurements by some parameter, such as a picture's side.
///
/// A `column` argument counts the measured values from 0, leaving out the parameter.
pub struct ResultTable {
    title: String,
    /// The parameter's heading, and then one for each value.
    headings: Vec<&'static str>,
    rows: Vec<ResultRow>,
}

struct ResultRow {
    parameter: u32,
    values: Vec<f64>,
}

/// Formats a value with three significant digits or more, but at most three decimals.
fn format_value(value: f64) -> String {
    let decimals = if value.fract() == 0.0 {
        0
    } else {
        (2.0 - value.log10().floor()).clamp(0.0, 3.0) as usize
    };
    format!("{value:.decimals$}")
}

impl ResultTable {
    pub fn new(title: &str, machine: &str, headings: &[&'static str]) -> Self {
        Self {
            title: format!("{title}, on {machine}"),
            headings: headings.into(),
            rows: Vec::new(),
        }
    }

    pub fn add_row(&mut self, parameter: u32, values: &[f64]) {
        self.rows.push(ResultRow {
            parameter,
            values: values.into(),
        });
    }

    /// The title, and the table in Markdown.
    pub fn text(&self) -> String {
        let mut text = format!("{}\n\n", self.title);
        text += &self.format_line(&self.headings);
        text += &self.format_line(&vec!["---"; self.headings.len()]);
        for row in &self.rows {
            let mut cells = vec![row.parameter.to_string()];
            cells.extend(row.values.iter().copied().map(format_value));
            text += &self.format_line(&cells);
        }
        text
    }

    fn format_line(&self, cells: &[impl std::fmt::Display]) -> String {
        let mut line = String::new();
        for (cell, heading) in cells.iter().zip(&self.headings) {
            let width = heading.len().max(MIN_COLUMN_WIDTH);
            line += &format!("| {cell:>width$} ");
        }
        line + "|\n"
    }

    fn heading(&self, column: usize) -> &'static str {
        self.headings[1 + column]
    }

    /// One column against the parameter, for a chart.
    pub fn curve(&self, column: usize) -> ChartCurve {
        let point = |row: &ResultRow| dvec2(row.parameter.into(), row.values[column]);
        ChartCurve {
            name: self.heading(column),
            points: self.rows.iter().map(point).collect(),
        }
    }

    /// A sentence that says which of two columns has the higher rate, for each range of rows.
    pub fn crossover(&self, [first, second]: [usize; 2]) -> String {
        let faster_column = |row: &ResultRow| {
            if row.values[second] > row.values[first] {
                second
            } else {
                first
            }
        };
        let mut ranges = Vec::new();
        for rows in self
            .rows
            .chunk_by(|a, b| faster_column(a) == faster_column(b))
        {
            let name = self.heading(faster_column(&rows[0]));
            let from = rows[0].parameter;
            let to = rows[rows.len() - 1].parameter;
            if from == to {
                ranges.push(format!("{name} at {from}"));
            } else {
                ranges.push(format!("{name} from {from} to {to}"));
            }
        }
        format!("Faster: {}.\n", ranges.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_change_of_the_lead_is_told() {
        let mut table = ResultTable::new("Rates", "a card", &["Side", "Pixel", "Vertex"]);
        table.add_row(1, &[5.0, 9.5]);
        table.add_row(2, &[4.0, 4.126]);
        table.add_row(3, &[3.0, 2.0]);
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
