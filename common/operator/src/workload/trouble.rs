//! Reads from a pod's status why its containers do not run.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ContainerStateTerminated, ContainerStatus, PodStatus};

/// How much of the end of a termination message is kept. The cause of a crash is usually logged last.
const LAST_WORDS_BYTES: usize = 400;

/// Why a pod's containers do not run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// The scheduler finds no machine, for this reason.
    Unschedulable(String),
    /// The kubelet has not yet created a container. It reports a volume that it cannot mount only in an Event.
    Creating,
    /// An image cannot be pulled.
    Image {
        /// The image's name.
        image: String,
        /// The kubelet's message.
        why: String,
    },
    /// A container cannot be created or started, such as for lack of a Secret.
    Start {
        /// The container's name.
        container: String,
        /// The kubelet's message.
        why: String,
    },
    /// A container has exited, and is not ready again.
    Crash {
        /// The container's name.
        container: String,
        /// Its exit code and the end of its termination message.
        how: String,
        /// When it was restarted, if it is running now.
        running_since: Option<Timestamp>,
    },
}

impl Trouble {
    pub(super) fn of(status: &PodStatus) -> Option<Self> {
        let mut conditions = status.conditions.iter().flatten();
        if let Some(unscheduled) = conditions.find(|it| it.type_ == "PodScheduled" && it.status == "False") {
            return Some(Self::Unschedulable(unscheduled.message.clone().unwrap_or_default()));
        }
        let containers = || status.init_container_statuses.iter().chain(&status.container_statuses).flatten();
        let has_never_run = |it: &ContainerStatus| it.state.as_ref().is_none_or(|state| state.waiting.is_some());
        let troubles = containers().filter(|it| !it.ready).filter_map(Self::of_container);
        // A container that is down explains more than one that has been restarted.
        let trouble = troubles.min_by_key(|it| matches!(it, Self::Crash { running_since: Some(_), .. }));
        trouble.or(containers().all(has_never_run).then_some(Self::Creating))
    }

    fn of_container(status: &ContainerStatus) -> Option<Self> {
        let (state, container) = (status.state.as_ref()?, status.name.clone());
        let why = || state.waiting.as_ref().and_then(|it| it.message.clone()).unwrap_or_default();
        match state.waiting.as_ref().and_then(|waiting| waiting.reason.as_deref()) {
            Some("ErrImagePull" | "ImagePullBackOff" | "InvalidImageName" | "ErrImageNeverPull") => {
                Some(Self::Image { image: status.image.clone(), why: why() })
            }
            Some("CreateContainerConfigError" | "CreateContainerError" | "RunContainerError") => {
                Some(Self::Start { container, why: why() })
            }
            _ => {
                let exit =
                    state.terminated.as_ref().or(status.last_state.as_ref().and_then(|it| it.terminated.as_ref()));
                let running_since = state.running.as_ref().and_then(|it| Some(it.started_at.as_ref()?.0));
                Some(Self::Crash { container, how: describe(exit?), running_since })
            }
        }
    }
}

fn describe(exit: &ContainerStateTerminated) -> String {
    let mut how = format!("code {}", exit.exit_code);
    if let Some(reason) = exit.reason.as_deref().filter(|reason| !matches!(*reason, "Error" | "Completed")) {
        how += &format!(" ({reason})");
    }
    let message = exit.message.as_deref().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    match message.ceil_char_boundary(message.len().saturating_sub(LAST_WORDS_BYTES)) {
        _ if message.is_empty() => how,
        0 => format!("{how}: {message}"),
        start => format!("{how}: …{}", &message[start..]),
    }
}
