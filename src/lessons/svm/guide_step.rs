//! The steps of the guide, and their text: one idea, one action and one finding each.

/// A step of the guide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GuideStep {
    WidestGap,
    SupportVectors,
    Cost,
    Slack,
    Lda,
    Kernel,
    Lift,
    ManyClasses,
    Patch,
}

impl GuideStep {
    pub const ALL: [Self; 9] = [
        Self::WidestGap,
        Self::SupportVectors,
        Self::Cost,
        Self::Slack,
        Self::Lda,
        Self::Kernel,
        Self::Lift,
        Self::ManyClasses,
        Self::Patch,
    ];

    /// The title, the idea, the action and the finding.
    fn get_texts(self) -> [&'static str; 4] {
        match self {
            Self::WidestGap => [
                "Find the widest gap",
                "Many lines separate the circles from the triangles, and the safest has the widest empty street around it.",
                "Turn the line until the street is as wide as it gets.",
                "That is the line that a support vector machine (SVM) finds. The street is called its margin.",
            ],
            Self::SupportVectors => [
                "Only a few points matter",
                "The ringed points touch the street and hold it in place; they are the support vectors.",
                "Drag a point without a ring, then one with a ring.",
                "The street follows its support vectors, and ignores every point that stays out of it.",
            ],
            Self::Cost => [
                "Allow a mistake",
                "One stray circle squeezes the street, because the SVM is told that every mistake is very costly.",
                "Lower the cost until the street widens.",
                "Now the SVM gives up on the stray circle, and gains a wide street that suits all the rest.",
            ],
            Self::Slack => [
                "Measure the mistakes",
                "When classes overlap, some points must stand in the street or beyond it, and each one’s tail shows by how much.",
                "Select a point that has a tail.",
                "That shortfall is its slack. The SVM balances a wide street against C times the sum of all slack.",
            ],
            Self::Lda => [
                "Another way to draw a line",
                "Linear discriminant analysis (LDA) draws its line from the average and the spread of each class, so every point has a say.",
                "Show LDA’s line.",
                "The far group drags LDA’s line into the triangles. The SVM looks only at the points near the gap.",
            ],
            Self::Kernel => [
                "When no line will do",
                "No straight street separates a ring from its middle, but a kernel lets the street bend.",
                "Choose the RBF kernel.",
                "RBF judges a place by the support vectors near it. The street bends, and is still as wide as it can be.",
            ],
            Self::Lift => [
                "The kernel trick",
                "The kernel in effect gives each point a height, and then a flat cut is enough.",
                "Lift the points into 3D.",
                "The circles rise above the grey plane and the triangles sink below it. Where it cuts the hill is the curved boundary.",
            ],
            Self::ManyClasses => [
                "More than two classes",
                "Each class gets its own machine, which says yes to that class and no to all the rest.",
                "Let the SVM answer “none of these”.",
                "In the hatched places every machine says no. That is how a scan’s edges and odd shapes stay unknown.",
            ],
            Self::Patch => [
                "From points to scans",
                "On a scan, each small patch is measured and becomes one point among many, and six machines each give it a margin.",
                "Choose another surface for the scanner.",
                "A bar to the right is a yes, and the longest wins. Scan does this for every patch of your own file.",
            ],
        }
    }

    pub fn get_title(self) -> &'static str {
        self.get_texts()[0]
    }

    /// The one sentence that this step teaches.
    pub fn get_idea(self) -> &'static str {
        self.get_texts()[1]
    }

    /// What the student is asked to do.
    pub fn get_action(self) -> &'static str {
        self.get_texts()[2]
    }

    /// What the completed action demonstrates.
    pub(super) fn get_finding(self) -> &'static str {
        self.get_texts()[3]
    }
}
