"""Find the columns that say which rows come from one subject.

A subject and a category look much alike: both repeat, and both may move the target. The
difference is whether new rows will have the same levels, so several signs are weighed.
"""

import re
from dataclasses import dataclass

import numpy as np

from ..tasks.arrays import Array
from . import column_names, likeness
from .columns import Column
from .subsets import other_columns
from .table import Table

_LEVEL = 1e-3  # Of each test.
_LEVEL_IF_LAID_OUT = 0.02
_LEAST_CORRELATION = 0.05
# Numbers of levels. The fewer a column has, the more signs it takes.
_FEWEST = 5
_SEVERAL = 8
_MANY = 20
_SMALL_GROUP = 30
_TREND = 0.25  # A correlation with the target that the numbering of subjects would not have.
_MOST_COMPARED = 50  # Other inputs.


@dataclass(frozen=True)
class Subjects:
    """A column that may name subjects. If it is not `certain`, the user has to say."""

    column: Column
    groups: Array
    certain: bool

    @property
    def count(self) -> int:
        return int(self.groups.max()) + 1

    def lies_within(self, other: "Subjects") -> bool:
        """Whether each of its groups is part of one group of the other, as patients of a clinic."""
        labels = likeness.codes_of(other.column.values)
        return int(likeness.combined(self.groups, labels).max()) + 1 == self.count


def find_subjects(table: Table, is_copy: Array) -> list[Subjects]:
    """The columns that name subjects or may do so, without those that add nothing to another.

    Copied rows agree in every column, so they are no evidence about any one of them.
    """
    outcomes = likeness.outcome_variables(table)
    numbers = [column for column in table.columns if column.type == "number"]
    scores = {c.name: likeness.normal_scores(c.values) for c in numbers[:_MOST_COMPARED]}
    judged = [_judge(column, is_copy, outcomes, scores) for column in other_columns(table)]
    found = sorted(filter(None, judged), key=_precedence)
    distinct: list[Subjects] = []
    for one in found:
        if not any(_adds_nothing(one, earlier) for earlier in distinct):
            distinct.append(one)
    # Whole clinics keep their patients whole too.
    return [one for one in distinct if not any(_is_covered(one, other) for other in distinct)]


def _precedence(one: Subjects) -> tuple[bool, bool, int]:
    return not one.certain, not _is_named(one.column), -one.count


def _is_named(column: Column) -> bool:
    name = column.name
    if column_names.names_a_category(name):
        return False
    return column_names.names_a_subject(name) or column_names.names_an_identifier(name)


def _adds_nothing(one: Subjects, earlier: Subjects) -> bool:
    """A column that is constant within each subject is an attribute, such as their height."""
    if not earlier.lies_within(one):
        return False
    return one.count == earlier.count or not _is_named(one.column)


def _is_covered(one: Subjects, other: Subjects) -> bool:
    return other.certain and other.count < one.count and one.lies_within(other)


def _judge(
    column: Column, is_copy: Array, outcomes: Array, scores: dict[str, Array]
) -> Subjects | None:
    if column.type == "date" or column_names.names_a_time(column.name):
        return None
    present = ~np.isnan(column.values)
    if present.mean() < 0.5:
        return None
    if not _is_named(column):
        present &= ~is_copy
    codes = likeness.codes_of(column.values[present])
    sizes = np.bincount(codes)
    if not 2 <= len(sizes) < len(codes):
        return None

    level = _level_of_tests(codes)
    shared = likeness.within_levels(outcomes[present], codes).beyond_chance(level)
    matters = shared >= _LEAST_CORRELATION
    if _is_named(column):
        certain = _judge_named(column, sizes, matters)
    elif not matters or len(sizes) < _FEWEST:
        certain = None
    elif column.reason == "identifier" and column.type != "number":
        certain = True  # It is no input, so nothing is lost by keeping its rows together.
    else:
        others = [values[present] for name, values in scores.items() if name != column.name]
        inputs = np.column_stack(others) if others else np.empty((len(codes), 0))
        signs = _signs(column, codes, outcomes[present], inputs)
        certain = _weigh(column, signs, len(sizes))
    if certain is None:
        return None
    return Subjects(column, likeness.groups_of(column.values), certain)


def _level_of_tests(codes: Array) -> float:
    """Less evidence is asked of a column whose many levels are laid out as subjects are."""
    is_laid_out = _is_together(codes) or _is_balanced(codes)
    return _LEVEL_IF_LAID_OUT if is_laid_out and codes.max() + 1 >= _MANY else _LEVEL


def _is_together(codes: Array) -> bool:
    return bool(likeness.runs(codes) <= 1.1 * (codes.max() + 1))


def _is_balanced(codes: Array) -> bool:
    sizes = np.bincount(codes)
    return bool(np.median(sizes) > 1 and np.mean(sizes == np.median(sizes)) >= 0.8)


def _is_histogram(sizes: Array) -> bool:
    """Whether the counts rise and fall smoothly from level to level, as a quantity's do."""
    counts = likeness.between_neighbours(np.log(sizes)[:, None])
    return counts.beyond_chance(_LEVEL) > 0


def _judge_named(column: Column, sizes: Array, matters: bool) -> bool | None:
    """True if it surely names subjects, False if that is unclear, and None if it does not."""
    if len(sizes) >= _MANY:
        return True
    # A few words under `subject` may be those of a timetable, and `shop_id` may list all shops.
    is_coded = column.type == "number" or _has_coded_labels(column)
    if len(sizes) >= _FEWEST and is_coded and column_names.names_a_subject(column.name):
        return True
    return False if matters else None


@dataclass(frozen=True)
class _Signs:
    """Ways in which a column is more like a subject than like a category or a quantity."""

    arbitrary: bool  # Levels that are next to each other have no more in common than others.
    coded: bool  # Its labels are like P017, or are numbers that count the levels.
    together: bool  # The rows of each level follow one another.
    balanced: bool  # The levels have the same number of rows.
    small: bool  # There are many levels, with few rows in each, and no trend along them.
    strong: bool  # There are many levels, and they account for much of the target.
    recognisable: bool  # Other inputs give the level away.
    fixed_target: bool  # The target never varies within a level, and not for lack of levels.


def _signs(column: Column, codes: Array, outcomes: Array, inputs: Array) -> _Signs:
    sizes = np.bincount(codes)
    is_number = column.type == "number"
    test = likeness.within_levels_alone if is_number else likeness.within_levels
    of_outcomes = test(outcomes, codes).beyond_chance(_LEVEL)
    of_inputs = test(inputs, codes)
    strongest = of_inputs.beyond_chance(_LEVEL)
    telling_inputs = int(np.count_nonzero(of_inputs.correlation >= 0.6))
    recognisable = strongest >= 0.9 or (strongest > 0 and telling_inputs >= 2)
    repeated = sizes[sizes > 1].sum() / len(codes)
    repeats = repeated >= 0.8 or (repeated >= 0.15 and recognisable and _is_whole(column))
    is_quantity = not repeats or (_is_histogram(sizes) and not _is_together(codes))
    of_target = likeness.within_levels(outcomes[:, :1], codes).beyond_chance(_LEVEL)
    is_many = len(sizes) >= _MANY
    is_coded = _counts_levels(column) if is_number else _has_coded_labels(column)
    # Any count or area has few rows to a value, but its size bears on the target.
    has_trend = is_number and not is_coded and _trend(codes, outcomes[:, 0]) >= _TREND
    return _Signs(
        arbitrary=not is_number or (not is_quantity and (of_outcomes > 0 or recognisable)),
        coded=is_coded,
        together=_is_together(codes),
        balanced=_is_balanced(codes),
        small=is_many and float(np.median(sizes)) <= _SMALL_GROUP and not has_trend,
        strong=is_many and of_outcomes >= 0.3,
        recognisable=recognisable,
        fixed_target=of_target > 0.999 and (is_many or is_coded or _is_balanced(codes)),
    )


def _trend(codes: Array, target: Array) -> float:
    if not np.ptp(target):
        return 0.0
    return float(abs(np.corrcoef(likeness.normal_scores(codes.astype(float)), target)[0, 1]))


def _weigh(column: Column, signs: _Signs, levels: int) -> bool | None:
    """True if it surely names subjects, False if that is unclear, and None if it does not."""
    if not signs.arbitrary:
        return None
    is_laid_out = signs.together or signs.balanced
    is_marked = signs.recognisable or signs.fixed_target
    if column_names.names_a_category(column.name):
        is_panel = signs.balanced and signs.recognisable
        # The effect of age is smooth, unless each age stands for a few people.
        is_rough = (
            signs.strong and column.type == "number" and column_names.names_an_age(column.name)
        )
        return False if levels >= _MANY and (is_panel or is_rough or signs.fixed_target) else None
    if levels < _SEVERAL:
        has_all = signs.coded and signs.together and signs.balanced and is_marked
        return False if has_all else None
    if column.type == "number" and not _is_whole(column):
        # A measurement, but one that may have been taken once for each subject.
        return False if levels >= _MANY and is_marked and is_laid_out else None
    if levels >= _MANY and signs.coded and (is_laid_out or is_marked):
        return True
    if levels >= _MANY and is_laid_out and is_marked:
        return True
    if signs.small or signs.strong or is_marked or (signs.together and signs.balanced):
        return False
    is_suggestive = signs.balanced or levels >= _MANY or (signs.together and levels > _SEVERAL)
    return False if signs.coded and is_suggestive else None


def _has_coded_labels(column: Column) -> bool:
    """Such as P017 or 9f3a1c, but not ranges such as 20-29."""
    coded = [
        re.search(r"\d", label) and not re.fullmatch(r"\W*[\d.]+ ?[-,] ?[\d.]+\W*", label)
        for label in column.levels
    ]
    return sum(map(bool, coded)) >= 0.8 * len(coded)


def _is_whole(column: Column) -> bool:
    return not np.any(column.values % 1 > 0)


def _counts_levels(column: Column) -> bool:
    values = np.unique(column.values[~np.isnan(column.values)])
    return bool(np.mean(np.diff(values) == 1) >= 0.8)
