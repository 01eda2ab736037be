"""Choose the records that are most worth a person's time, from a model's scored predictions."""

from nested_structs.scoring.review.ranking import RECORD_KEY, review

__all__ = ["RECORD_KEY", "review"]
