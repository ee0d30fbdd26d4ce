//! One AIR of a packed key: its sizes, its graph of expressions, its interactions and its preprocessed trace.

use openvm_stark_backend::{
    air_builders::symbolic::{
        symbolic_variable::{Entry, SymbolicVariable},
        SymbolicExpressionNode as Node,
    },
    keygen::types::TraceWidth,
    p3_field::PrimeField32,
    prover::DeviceStarkProvingKey,
};
use openvm_stark_sdk::config::baby_bear_poseidon2::F;

use super::writer::Writer;
use crate::{Backend, Error, Result};

/// The kinds of node, with the codes that a packed key gives them.
enum Kind {
    Constant = 0,
    Public = 1,
    FirstRow = 2,
    LastRow = 3,
    Transition = 4,
    Sum = 5,
    Difference = 6,
    Product = 7,
    Negative = 8,
    Column = 9,
}

pub(super) fn write(out: &mut Writer, air: &DeviceStarkProvingKey<Backend>) -> Result<()> {
    let (params, width, graph) = (&air.vk.params, &air.vk.params.width, &air.vk.symbolic_constraints);
    out.text(&air.air_name);
    out.numbers([air.vk.is_required, params.need_rot].map(usize::from));
    out.numbers([params.num_public_values, width.common_main, width.preprocessed.unwrap_or(0)]);
    out.counted(width.cached_mains.iter().copied());

    out.number(graph.constraints.nodes.len());
    for node in &graph.constraints.nodes {
        let (kind, a, b) = packed_node(node, width).ok_or_else(|| Error::UnsupportedAir(air.air_name.clone()))?;
        out.numbers([kind as usize, a, b]);
    }
    out.counted(graph.constraints.constraint_idx.iter().copied());

    out.number(graph.interactions.len());
    for interaction in &graph.interactions {
        out.numbers([interaction.bus_index.into(), interaction.count]);
        out.counted(interaction.message.iter().copied());
    }

    if let Some(preprocessed) = &air.preprocessed_data {
        out.number(preprocessed.height());
        out.columns(&preprocessed.trace);
    }
    Ok(())
}

fn packed_node(node: &Node<F>, width: &TraceWidth) -> Option<(Kind, usize, usize)> {
    Some(match *node {
        Node::Variable(variable) => packed_variable(variable, width)?,
        Node::Constant(value) => (Kind::Constant, value.as_canonical_u32() as usize, 0),
        Node::IsFirstRow => (Kind::FirstRow, 0, 0),
        Node::IsLastRow => (Kind::LastRow, 0, 0),
        Node::IsTransition => (Kind::Transition, 0, 0),
        Node::Add { left_idx, right_idx, .. } => (Kind::Sum, left_idx, right_idx),
        Node::Sub { left_idx, right_idx, .. } => (Kind::Difference, left_idx, right_idx),
        Node::Mul { left_idx, right_idx, .. } => (Kind::Product, left_idx, right_idx),
        Node::Neg { idx, .. } => (Kind::Negative, idx, 0),
    })
}

/// A packed key numbers all of an AIR's columns together: the common, then the preprocessed, then the cached.
fn packed_variable(variable: SymbolicVariable<F>, width: &TraceWidth) -> Option<(Kind, usize, usize)> {
    let (first_column, rotation) = match variable.entry {
        Entry::Public => return Some((Kind::Public, variable.index, 0)),
        Entry::Challenge => return None,
        Entry::Preprocessed { offset } => (width.common_main, offset),
        // OpenVM counts the common trace as the last of the main parts.
        Entry::Main { part_index, offset } if part_index == width.cached_mains.len() => (0, offset),
        Entry::Main { part_index, offset } => {
            let earlier: usize = width.cached_mains.get(..part_index)?.iter().sum();
            (width.common_main + width.preprocessed.unwrap_or(0) + earlier, offset)
        }
    };
    Some((Kind::Column, first_column + variable.index, rotation))
}
