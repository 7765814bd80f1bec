//! The problems that any kind of resource can have, and the ways in which a step can fail.

use crate::{Error, FieldError, child::Kind};

/// The reason of [`CommonProblem::Refused`].
pub const REFUSED: &str = "Refused";
/// The reason of [`CommonProblem::Failed`].
pub const FAILED: &str = "ErrorReconcile";

/// Something that a person has to fix, whatever the kind of resource.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CommonProblem {
    /// A field of the spec is wrong.
    #[error("{0}")]
    InvalidSpec(FieldError),
    /// A foreign object has the name that a child needs.
    #[error("{0} {1} exists and is not this resource's; delete it, or choose another name")]
    NameTaken(Kind, String),
    /// The original operator made this child for this very resource.
    #[error("{0} {1} was made by another operator, and taking over from it is not supported; nothing is changed")]
    MadeByAnotherOperator(Kind, String),
    /// Validation, a quota or an admission webhook refused a write to this object, for this reason.
    #[error("the API server refused {0} {1}: {2}")]
    Refused(Kind, String, String),
    /// The API server refused to expand this PVC, for this reason.
    #[error("the claim {0} cannot grow; restore the storage request, or use a class that allows expansion: {1}")]
    CannotGrow(String, String),
    /// Something else keeps failing.
    #[error("{0}")]
    Failed(String),
}

impl CommonProblem {
    /// The reason that conditions and Events give for it.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::InvalidSpec(_) => "InvalidSpec",
            Self::NameTaken(..) => "NameTaken",
            Self::MadeByAnotherOperator(..) => "MadeByAnotherOperator",
            Self::Refused(..) => REFUSED,
            Self::CannotGrow(..) => "ResizeRefused",
            Self::Failed(_) => FAILED,
        }
    }
}

/// Why a step was not done.
#[derive(Debug)]
pub enum StepError<P> {
    /// The problem is reported, the steps that need this one are skipped, and the rest run.
    Problem(P),
    /// The step is no longer due. The steps that need it are skipped, and there is nothing to report.
    Postponed,
    /// The pass ends, and is tried again.
    Failed(Error),
}

impl<P: From<CommonProblem>> From<Error> for StepError<P> {
    /// A write that the API server refused is a problem. Any other error is a failure.
    fn from(error: Error) -> Self {
        match (&error, error.refusal()) {
            (Error::Write { kind, name, .. }, Some(why)) => {
                Self::Problem(CommonProblem::Refused(*kind, name.clone(), why.to_owned()).into())
            }
            _ => Self::Failed(error),
        }
    }
}
