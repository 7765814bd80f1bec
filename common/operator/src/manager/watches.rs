//! Opens one watch for each type and selector, however many caches it feeds.
//!
//! kube's shared streams would keep every object whole. Here each cache gets the event and keeps only what it needs.

use std::{any::Any, fmt::Debug};

use futures::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use kube::{
    Api, Resource,
    runtime::{
        WatchStreamExt,
        watcher::{self, Event},
    },
};
use serde::de::DeserializeOwned;

use crate::writer::PAGE_SIZE;

/// An object that a watch can deliver.
pub(crate) trait Object: Resource + Clone + Debug + DeserializeOwned + Send + 'static {}

impl<W: Resource + Clone + Debug + DeserializeOwned + Send + 'static> Object for W {}

#[derive(Default)]
pub(super) struct Watches(Vec<Box<dyn AnyWatch>>);

type Handler<W> = Box<dyn FnMut(Event<W>) + Send>;

struct Watch<W> {
    api: Api<W>,
    selection: watcher::Config,
    first: Handler<W>,
    others: Vec<Handler<W>>,
}

trait AnyWatch: Any + Send {
    fn run(self: Box<Self>) -> BoxFuture<'static, ()>;
}

impl Watches {
    /// Has `handler` called with each event of the objects that `selection` picks.
    pub(super) fn subscribe<W: Object>(&mut self, api: Api<W>, selection: watcher::Config, handler: Handler<W>) {
        let mut of_type = self.0.iter_mut().filter_map(|it| (it.as_mut() as &mut dyn Any).downcast_mut::<Watch<W>>());
        match of_type.find(|watch| watch.api.resource_url() == api.resource_url() && watch.selection == selection) {
            Some(watch) => watch.others.push(handler),
            None => self.0.push(Box::new(Watch { api, selection, first: handler, others: Vec::new() })),
        }
    }

    pub(super) async fn run(self) {
        // Unlike `join_all`, this polls only the watch that was woken.
        self.0.into_iter().map(AnyWatch::run).collect::<FuturesUnordered<_>>().collect::<()>().await;
    }
}

impl<W: Object> AnyWatch for Watch<W> {
    fn run(self: Box<Self>) -> BoxFuture<'static, ()> {
        let Self { api, selection, mut first, mut others } = *self;
        let url = api.resource_url().to_owned();
        let events = watcher::watcher(api, selection.page_size(PAGE_SIZE)).default_backoff();
        let deliver = move |event: watcher::Result<Event<W>>| {
            match event {
                Ok(event) => {
                    others.iter_mut().for_each(|handler| handler(event.clone()));
                    first(event);
                }
                Err(error) => tracing::warn!(%url, %error, "watch failed"),
            }
            std::future::ready(())
        };
        events.for_each(deliver).boxed()
    }
}
