//! `facetry info`: what a model is.

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde::Serialize;

use super::batch::{self, Inputs};
use super::job::Params;
use super::{Status, counted, json_line};
use crate::mesh::{Buckets, Distinct};
use crate::scene::{MeshOptions, Needs, Provenance, Scene, Summary};

/// Measures the mesh of a model, and prints its assembly tree.
#[derive(Args)]
pub struct Info {
    /// Print a line of JSON for each input
    #[arg(long)]
    json: bool,
    /// Exit with status 1 unless this holds
    #[arg(long, value_name = "PROPERTY")]
    check: Option<Check>,
    #[command(flatten)]
    mesh: MeshOptions,
    #[command(flatten)]
    pub inputs: Inputs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Check {
    Closed,
}

#[derive(Serialize)]
struct Json<'a> {
    input: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    params: Option<Params>,
    #[serde(flatten)]
    summary: &'a Summary,
    units: &'a [String],
    system: Option<&'a str>,
    tree: &'a [Branch],
}

/// A line of the assembly tree, which stands for `count` siblings that are alike.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Branch {
    depth: usize,
    name: String,
    count: usize,
}

impl Info {
    pub fn run(&self) -> Result<Status> {
        self.mesh.check()?;
        self.inputs.repeat(|| self.measure())
    }

    fn measure(&self) -> Result<Status> {
        batch::run(&self.inputs, &[], |job| {
            let model = job.read()?;
            let scene = job.mesh(model, &self.mesh, Needs::default())?;
            let (summary, tree) = (job.summary(&scene), tree(&scene));
            let (input, provenance) = (job.entry().path.to_string_lossy(), &job.provenance);
            let text = if self.json {
                let (units, system) = (&provenance.units, provenance.system.as_deref());
                json_line(&Json { input: &input, params: job.params(), summary: &summary, units, system, tree: &tree })
            } else if job.in_batch() {
                format!("{}\n{}\n", job.entry().name(), table(&summary, provenance, &tree))
            } else {
                // Without the path, the text depends on the file's content alone, as a textconv's should.
                table(&summary, provenance, &tree)
            };
            job.print(&text);
            job.discard(scene);
            if self.check == Some(Check::Closed) && !summary.closed {
                job.remark(&format!("not closed: {}", counted(summary.open_edges, "open edge")));
                return Ok(Status::Unmet);
            }
            Ok(Status::Fine)
        })
    }
}

fn table(summary: &Summary, provenance: &Provenance, tree: &[Branch]) -> String {
    let [min, max] = summary.bounds;
    let size = [0, 1, 2].map(|axis| max[axis] - min[axis]);
    let scale = size.into_iter().fold(0.0, f64::max);
    let triple = |values: [f64; 3], separator| values.map(|value| decimal(value, scale)).join(separator);
    let measure = |value: f64, unit: &str| format!("{} {unit}", decimal(value, value));
    let closure =
        if summary.closed { "yes".to_owned() } else { format!("no, {}", counted(summary.open_edges, "open edge")) };
    let rows = [
        ("system", provenance.system.as_deref().map(printable)),
        ("units", Some(printable(&provenance.units.join(", "))).filter(|units| !units.is_empty())),
        ("instances", Some(summary.instances.to_string())),
        ("faces", Some(summary.faces.to_string())),
        ("triangles", Some(summary.triangles.to_string())),
        ("size", Some(triple(size, " × ") + " mm")),
        ("bounds", Some(format!("({}) to ({})", triple(min, ", "), triple(max, ", ")))),
        ("area", Some(measure(summary.area, "mm²"))),
        ("volume", summary.volume.map(|volume| measure(volume, "mm³"))),
        ("closed", Some(closure)),
        ("tolerance", summary.tolerance.map(|tolerance| measure(tolerance, "mm"))),
        ("deviation", summary.deviation.map(|deviation| measure(deviation, "mm"))),
    ];
    let mut text: String =
        rows.into_iter().filter_map(|(name, value)| Some(format!("{name:<11}{}\n", value?))).collect();
    // The one name of a plain mesh file is the file's own.
    if tree.len() > 1 || summary.tolerance.is_some() {
        for (line, branch) in tree.iter().enumerate() {
            let count = if branch.count > 1 { format!(" × {}", branch.count) } else { String::new() };
            let (heading, indent) = (if line == 0 { "tree" } else { "" }, "  ".repeat(branch.depth));
            text += &format!("{heading:<11}{indent}{}{count}\n", printable(&branch.name));
        }
    }
    text
}

/// A number with as many decimals as give `scale` six digits, less the zeros at its end.
pub fn decimal(value: f64, scale: f64) -> String {
    let decimals = (5.0 - libm::log10(scale.abs()).floor()).clamp(0.0, 20.0) as usize;
    let text = format!("{value:.decimals$}");
    let text = if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    if text == "-0" { "0" } else { text }.to_owned()
}

/// A file's text must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The nodes that hold an instance, depth first. Bodies are listed where a node has several or they have own names.
fn tree(scene: &Scene) -> Vec<Branch> {
    let count = scene.nodes.len();
    let bodies = Buckets::new(count, scene.instances.iter().map(|instance| (instance.node as u32, instance.part)));
    // Going backwards, a node's children are done before it. The last slot holds the roots.
    let mut children: Vec<Vec<Vec<Branch>>> = vec![Vec::new(); count + 1];
    for (index, node) in scene.nodes.iter().enumerate().rev() {
        let names = bodies[index].iter().rev().map(|&part| &scene.parts[part].name);
        let named = names.filter(|name| !name.is_empty() && ***name != *node.name);
        let mut below = std::mem::take(&mut children[index]);
        below.extend(named.map(|name| vec![Branch { depth: 0, name: name.clone(), count: 1 }]));
        if !below.is_empty() || !bodies[index].is_empty() {
            let own = Branch { depth: 0, name: node.name.to_string(), count: 1 };
            let deeper = merge_alike(below).into_iter().map(|branch| Branch { depth: branch.depth + 1, ..branch });
            children[node.parent.unwrap_or(count)].push([own].into_iter().chain(deeper).collect());
        }
    }
    merge_alike(std::mem::take(&mut children[count]))
}

/// Lists subtrees, given last first, with a count in place of each one's repeats.
fn merge_alike(mut subtrees: Vec<Vec<Branch>>) -> Vec<Branch> {
    subtrees.reverse();
    let distinct = Distinct::by(subtrees.len(), |index| &subtrees[index]);
    distinct.firsts.iter().for_each(|&first| subtrees[first as usize][0].count = 0);
    distinct.ids.iter().for_each(|&id| subtrees[distinct.firsts[id as usize] as usize][0].count += 1);
    distinct.firsts.iter().flat_map(|&first| std::mem::take(&mut subtrees[first as usize])).collect()
}
