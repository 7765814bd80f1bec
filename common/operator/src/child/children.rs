//! The children of one resource as they were observed, and the steps that bring them into line.

use std::{collections::BTreeSet, sync::Arc};

use futures::future::try_join_all;

use super::{Desired, Kind, Live};
use crate::{
    Cache, Error, Key, Writer,
    reconcile::{CommonProblem, Step},
};

/// The children of a resource. After a live read it also holds any foreign object that has a child's name.
#[derive(Default)]
pub struct Children(Vec<Arc<Live>>);

impl Children {
    /// Returns each of them.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Live>> {
        self.0.iter()
    }

    /// Returns the object that has this name, whoever owns it.
    pub fn get(&self, kind: Kind, name: &str) -> Option<&Arc<Live>> {
        self.iter().find(|child| child.name() == name && child.kind() == kind)
    }

    /// Returns the object that has this name, if this operator made it for the resource with this UID.
    pub fn own(&self, kind: Kind, name: &str, owner_uid: &str) -> Option<&Arc<Live>> {
        self.get(kind, name).filter(|child| child.belongs_to(owner_uid))
    }

    /// Returns the step that makes a child as `desired`, if one is needed, or the problem that `owns` is false of the
    /// object that has its name.
    pub fn keep<A>(&self, desired: Desired, owns: impl Fn(&Live) -> bool) -> Result<Option<Step<A>>, CommonProblem> {
        match self.get(desired.kind(), desired.name()) {
            Some(live) if !owns(live) => Err(CommonProblem::NameTaken(live.kind(), live.name().to_owned())),
            // A child that is terminating is recreated once it is gone.
            Some(live) if live.is_terminating() || desired.is_met_by(live) => Ok(None),
            live => Ok(Some(Step::Apply(desired, live.cloned()))),
        }
    }

    /// Returns the children that this operator made for the resource with this UID, and that are not terminating.
    pub fn deletable(&self, owner_uid: &str) -> impl Iterator<Item = &Arc<Live>> {
        self.iter().filter(move |child| child.belongs_to(owner_uid) && !child.is_terminating())
    }

    /// Reports a child that another operator made for the resource with this UID.
    pub fn made_by_another_operator(&self, owner_uid: &str) -> Option<CommonProblem> {
        let foreign = self.iter().filter(|child| child.is_controlled_by(owner_uid) && !child.is_ours());
        // The choice must not depend on the order, which differs between the caches and live reads.
        let foreign = foreign.max_by_key(|child| (child.kind(), child.name()))?;
        Some(CommonProblem::MadeByAnotherOperator(foreign.kind(), foreign.name().to_owned()))
    }
}

/// The caches of a controller's children, one for each kind.
pub struct ChildCaches(pub Vec<Cache<Arc<Live>>>);

impl ChildCaches {
    /// Returns the cached children of `resource`.
    pub fn cached(&self, resource: &Key) -> Children {
        Children(self.0.iter().flat_map(|cache| cache.of(resource)).collect())
    }

    /// Reads from the API server the cached children of `resource`, and whatever has one of the `wanted` names.
    pub async fn live(
        &self,
        writer: &Writer,
        resource: &Key,
        wanted: impl IntoIterator<Item = (Kind, String)>,
    ) -> Result<Children, Error> {
        let (mut names, cached) = (BTreeSet::from_iter(wanted), self.cached(resource));
        names.extend(cached.iter().map(|child| (child.kind(), child.name().to_owned())));
        let reads = names.iter().map(|(kind, name)| writer.read_again(*kind, name, cached.get(*kind, name)));
        Ok(Children(try_join_all(reads).await?.into_iter().flatten().collect()))
    }
}

impl FromIterator<Live> for Children {
    fn from_iter<I: IntoIterator<Item = Live>>(children: I) -> Self {
        Self(children.into_iter().map(Arc::new).collect())
    }
}
