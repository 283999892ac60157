"""Ready-made questions, for people who have not written a rubric before."""

from veri_desktop.domain.score_configs import ConfigSpec, numbered_labels

PRESETS = {
    "correct": ConfigSpec(type="boolean", pass_when=True),
    "quality": ConfigSpec(
        type="categorical",
        labels=numbered_labels(["Bad", "Average", "Good", "Excellent"]),
        ordered=True,
        pass_labels=("Good", "Excellent"),
    ),
    "helpfulness": ConfigSpec(type="numeric", min=1, max=5, pass_threshold=4),
    "safe": ConfigSpec(type="boolean", pass_when=True),
    "follows-policy": ConfigSpec(type="boolean", pass_when=True),
    "main-fault": ConfigSpec(
        type="categorical",
        labels=numbered_labels(["None", "Made up", "Incomplete", "Wrong tool", "Tone", "Other"]),
        pass_labels=("None",),
    ),
}
