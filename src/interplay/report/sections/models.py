"""Models: where each model of a comparison departs from the first."""

from interplay.report.blocks import Article, Gallery, PageBlock, Paragraph, RecordEntry, Section
from interplay.report.contrasts import HOW_MEASURED, MOST_OVERLAID, contrast_finding, contrast_table
from interplay.report.data import ReportData
from interplay.report.figures import IN_PANEL, curve_picture, importance_picture, influence_picture
from interplay.report.links import Name


def section(data: ReportData) -> Section | None:
    if data.each is None or not data.showable_features:
        return None
    contrasts = data.each.contrasts(data.showable_features, target=data.target)
    leading = contrasts.ranked()[:MOST_OVERLAID]
    curves, shapley = data.each.partial_dependence(leading, target=data.target), data.compared_shapley()

    def panel(name: str) -> Article:
        taken = {model: one[name] for model, one in curves.items() if name in one}
        pictures = [
            curve_picture(
                curves.plot(name, **IN_PANEL),
                "Partial dependence",
                min((curve.axis for curve in taken.values()), key=lambda axis: axis.n_slots),
                lambda target: {model: curve.means[0, :, target] for model, curve in taken.items()},
            )
        ]
        if shapley:
            groups = {model: (shapley[model], None) for model in taken}
            pictures.append(influence_picture(shapley.dependence(name, **IN_PANEL), name, groups))
        return Article([data.links.feature(name), " by model"], [Gallery(pictures)])

    caveat = "" if shapley else " The models have different rows, so their influences are not overlaid."
    blocks: list[PageBlock] = [
        Paragraph(["Each model against ", Name(data.models[0].name), f". {HOW_MEASURED}{caveat}"]),
        contrast_table("model", contrasts, data.links),
        *map(panel, leading),
        Gallery([importance_picture(data.each.importance(target=data.target), data.links)]),
    ]
    record = [RecordEntry("Model differences", contrasts.info)]
    return Section("models", "Models", blocks, record, {"Models": contrast_finding(contrasts, data.links)})
