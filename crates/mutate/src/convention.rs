//! What a validator does with an input, and what it means by that.

/// How one call of a validator ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Response {
    /// Also false, null, and a return without a result.
    Zero,
    /// Also true, and a pointer that is not null.
    Positive,
    Negative,
    /// It ended the program on purpose, as a failed `assert` does.
    Stopped,
    Crashed,
    Looped,
}

/// The results that say that an input is valid. Those that say so less often come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValidWhen {
    Zero,
    Positive,
    NonNegative,
    NonZero,
    Returns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Convention {
    pub valid_when: ValidWhen,
    /// To stop the program is a way to reject an input, and so no crash.
    pub abort_rejects: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mistake {
    Accepts,
    Rejects,
    Crashes,
    Loops,
}

impl Response {
    /// Whether it is wrong under every convention, and costly to meet again.
    pub fn is_fatal(self) -> bool {
        matches!(self, Response::Crashed | Response::Looped)
    }
}

impl ValidWhen {
    /// What follows a result in C or Java, to say that it means valid. Nothing, if any does.
    pub fn comparison(self) -> Option<&'static str> {
        match self {
            ValidWhen::Zero => Some("== 0"),
            ValidWhen::Positive => Some("> 0"),
            ValidWhen::NonNegative => Some(">= 0"),
            ValidWhen::NonZero => Some("!= 0"),
            ValidWhen::Returns => None,
        }
    }

    /// As the command line spells it.
    pub fn name(self) -> &'static str {
        match self {
            ValidWhen::Zero => "zero",
            ValidWhen::Positive => "positive",
            ValidWhen::NonNegative => "nonnegative",
            ValidWhen::NonZero => "nonzero",
            ValidWhen::Returns => "returns",
        }
    }

    fn accepts(self, response: Response) -> bool {
        match self {
            ValidWhen::Zero => response == Response::Zero,
            ValidWhen::Positive => response == Response::Positive,
            ValidWhen::NonNegative => response != Response::Negative,
            ValidWhen::NonZero => response != Response::Zero,
            ValidWhen::Returns => true,
        }
    }
}

impl Convention {
    pub fn new(valid_when: ValidWhen, abort_rejects: bool) -> Convention {
        Convention { valid_when, abort_rejects: abort_rejects || valid_when == ValidWhen::Returns }
    }

    /// What is wrong with this response to an input that is valid, or is not.
    pub fn mistake(self, is_valid: bool, response: Response) -> Option<Mistake> {
        let accepted = match response {
            Response::Looped => return Some(Mistake::Loops),
            Response::Stopped if self.abort_rejects => false,
            Response::Stopped | Response::Crashed => return Some(Mistake::Crashes),
            returned => self.valid_when.accepts(returned),
        };
        let mistake = if accepted { Mistake::Accepts } else { Mistake::Rejects };
        (accepted != is_valid).then_some(mistake)
    }
}

impl Mistake {
    /// The kind of its finding.
    pub fn name(self) -> &'static str {
        match self {
            Mistake::Accepts => "wrongly_accepted",
            Mistake::Rejects => "wrongly_rejected",
            Mistake::Crashes => "crash",
            Mistake::Loops => "timeout",
        }
    }
}
