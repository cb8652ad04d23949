//! The way from each device in use to its socket.

use crate::engine::{Evaluator, Shown, first_greatest};
use crate::model::{EntityId, EntityKey, Quantity, RelationName, kind, metric, relation};

/// The first of these that leads anywhere gives the next device towards the socket.
const UPSTREAM: [RelationName; 3] = [relation::PCI, relation::PRIMARY, relation::PARENT];

#[derive(Clone, Debug)]
pub struct Route {
    /// Its socket, or failing that its node.
    pub hub: Option<EntityKey>,
    /// From the device up.
    pub hops: Vec<Hop>,
}

/// A disk, a network port, or a PCI function with the link above it.
#[derive(Clone, Debug)]
pub struct Hop {
    pub entity: EntityKey,
    /// The link's generation and width, or else the device's model or driver.
    pub detail: String,
    pub traffic: Option<Quantity>,
}

/// A socket.
#[derive(Clone, Debug)]
pub struct Hub {
    pub entity: EntityKey,
    pub dram: Option<Quantity>,
    /// Its links to other sockets.
    pub links: Vec<EntityKey>,
}

/// `subjects` are those of the findings. They are drawn whether or not they carry traffic.
pub fn routes(evaluator: &Evaluator<'_>, subjects: &[EntityId]) -> Vec<Route> {
    let mut routes = Vec::new();
    for (kind, is_used) in [(kind::DISK, metric::IN_USE), (kind::NIC, metric::IS_BUSY)] {
        for &device in evaluator.all(kind) {
            if evaluator.is(device, is_used) || subjects.contains(&device) {
                routes.push(route(evaluator, device, subjects));
            }
        }
    }
    let driven = evaluator.related(evaluator.run.experiment(), relation::DEVICES);
    for &function in evaluator.all(kind::PCI_DEVICE) {
        let key = evaluator.run.key(function);
        let is_wanted = subjects.contains(&function) || driven.contains(&function);
        if is_wanted && routes.iter().flat_map(|route| &route.hops).all(|hop| hop.entity != *key) {
            routes.push(route(evaluator, function, subjects));
        }
    }
    routes
}

/// A tool's own total over the sockets is left out, unless there is nothing else.
pub fn hubs(evaluator: &Evaluator<'_>) -> Vec<Hub> {
    let key = |entity| evaluator.run.key(entity).clone();
    let sockets = evaluator.all(kind::SOCKET);
    let mut hubs = Vec::new();
    for &socket in sockets {
        if sockets.len() > 1 && evaluator.is(socket, metric::IS_TOTAL) {
            continue;
        }
        hubs.push(Hub {
            entity: key(socket),
            dram: evaluator.quantity(socket, metric::BUSY_DRAM_BANDWIDTH),
            links: evaluator.related(socket, relation::SOCKET_LINKS).into_iter().map(key).collect(),
        });
    }
    hubs
}

fn route(evaluator: &Evaluator<'_>, device: EntityId, subjects: &[EntityId]) -> Route {
    let follow = |entity, relation| evaluator.related(entity, relation).pop();
    let mut chain = vec![device];
    let mut top = device;
    // A file may make devices each other's parents.
    while let Some(above) = UPSTREAM.iter().find_map(|&relation| follow(top, relation))
        && !chain.contains(&above)
    {
        chain.push(above);
        top = above;
    }
    let node = chain.iter().find_map(|&entity| follow(entity, relation::NODE));
    let hub = node.map(|node| follow(node, relation::SOCKET).unwrap_or(node));
    chain.retain(|&entity| {
        entity == device || evaluator.is(entity, metric::HAS_LINK) || subjects.contains(&entity)
    });
    let hop = |entity| Hop {
        entity: evaluator.run.key(entity).clone(),
        detail: detail(evaluator, entity),
        traffic: traffic(evaluator, entity),
    };
    Route {
        hub: hub.map(|hub| evaluator.run.key(hub).clone()),
        hops: chain.into_iter().map(hop).collect(),
    }
}

fn detail(evaluator: &Evaluator<'_>, device: EntityId) -> String {
    if let Some(generation) = evaluator.quantity(device, metric::GENERATION)
        && let Some(width) = evaluator.quantity(device, metric::LINK_WIDTH)
    {
        return format!("Gen{generation} x{width}");
    }
    for name in [metric::MODEL, metric::DRIVER] {
        if let Shown::Text(text) = evaluator.named(device, name) {
            return text;
        }
    }
    String::new()
}

/// The best result of the jobs that used only this device, or else what was measured on it.
fn traffic(evaluator: &Evaluator<'_>, device: EntityId) -> Option<Quantity> {
    let mut jobs = evaluator.related(device, relation::JOBS);
    jobs.retain(|&job| evaluator.related(job, relation::DISKS) == [device]);
    let results = jobs.into_iter().filter_map(|job| evaluator.quantity(job, metric::BANDWIDTH));
    if let Some(best) = first_greatest(results, |bandwidth| bandwidth.value) {
        return Some(best);
    }
    let measured = evaluator.quantity(device, metric::BANDWIDTH);
    measured.or_else(|| evaluator.quantity(device, metric::LOAD))
}
