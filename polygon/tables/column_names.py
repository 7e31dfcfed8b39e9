"""What a column's name suggests. A name is only ever one piece of evidence beside the values."""

import re

_IDENTIFIERS = {"id", "uuid", "guid", "key", "pid", "uid", "mrn", "ident", "identifier"}
_SUFFIXES = _IDENTIFIERS | {"no", "nr", "num", "number", "code", "name", "index", "idx"}
_SUBJECTS = {
    *("subject", "subj", "patient", "participant", "person", "individual", "respondent", "donor"),
    *("volunteer", "user", "customer", "client", "student", "pupil", "employee", "player"),
    *("speaker", "writer", "animal", "mouse", "rat", "specimen", "household", "session"),
}
_CATEGORIES = {
    *("sex", "gender", "race", "ethnicity", "religion", "language", "nationality", "age"),
    *("region", "neighbourhood", "neighborhood", "district", "borough", "suburb", "ward", "area"),
    *("city", "town", "county", "state", "province", "country", "continent", "zone", "location"),
    *("zip", "zipcode", "postcode", "postal", "municipality", "locality", "origin", "destination"),
    *("type", "category", "class", "subclass", "kind", "style", "genre", "grade", "level", "size"),
    *("colour", "color", "brand", "make", "manufacturer", "species", "breed", "variety"),
    *("occupation", "job", "profession", "education", "industry", "sector", "department"),
    *("status", "treatment", "dose", "diagnosis", "channel", "segment", "material", "count"),
    *("hour", "hr", "weekday", "day", "week", "month", "quarter", "season", "year", "yr"),
}
_TIMES = {"time", "t", "timestamp", "datetime", "date", "day", "week", "year", "yr", "period"}
_CYCLES = {"month", "quarter", "hour", "minute", "step"}
_AGES = {"birth", "birthday", "birthdate", "dob", "born", "built", "age"}
_EARLIER = {"lag", "lagged", "prev", "previous", "last", "prior", "past", "yesterday", "baseline"}


def words(name: str) -> list[str]:
    """The words of `patientID`, `Patient no.` or `subject#`, in lower case."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+", spaced.casefold())


def names_a_subject(name: str) -> bool:
    """Such as `patient`, `subject#` or `userid`, but not `patient_age`."""
    return any(
        "".join(words(name)) == subject + suffix
        for subject in _SUBJECTS
        for suffix in ("", *_SUFFIXES)
    )


def names_an_identifier(name: str) -> bool:
    """Such as `id` or `machine_id`."""
    return not _IDENTIFIERS.isdisjoint(words(name)[-1:])


def names_a_category(name: str) -> bool:
    """Such as `sex`, `home_region` or `category_id`: new rows will have the same levels."""
    telling = [word for word in words(name) if word not in _SUFFIXES]
    return not _CATEGORIES.isdisjoint(telling[-1:])


def names_a_time(name: str) -> bool:
    """Such as `year` or `sale_date`."""
    return not _TIMES.isdisjoint(words(name)) and not names_an_age(name)


def names_a_cycle(name: str) -> bool:
    """Such as `month`, which tells the time only where it never starts again."""
    return not _CYCLES.isdisjoint(words(name)) and not names_an_age(name)


def names_an_age(name: str) -> bool:
    """Such as `date_of_birth`, which does not say when the row was recorded."""
    return not _AGES.isdisjoint(words(name))


def is_named_after(name: str, target: str) -> bool:
    """Such as `price_eur` after `price`, but not `previous_price`."""
    own = set(words(name))
    theirs = set(words(target))
    return len("".join(theirs)) > 2 and theirs <= own and _EARLIER.isdisjoint(own)
