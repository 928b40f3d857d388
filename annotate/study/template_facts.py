"""The facts that store a template."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from annotate.geometry.curves import Curve
from annotate.geometry.quantities import Measurement, usable
from annotate.labels import Links, name_key, tidy_name
from annotate.study.records import Fact
from annotate.study.store.journal import new_id
from annotate.study.store.ledger import Ledger
from annotate.study.template import Landmark, Template, claim_points
from annotate.text.wording import readable


def stored_template(ledger: Ledger, picture: Path | None) -> Template:
    """The template that the study's own facts describe."""
    live = {id: value for id, value in ledger.facts("landmark").items() if not value["removed"]}
    landmarks, taken = [], set()
    for id in sorted(live, key=lambda id: (live[id]["order"], id)):
        name, place = live[id]["name"], live[id]["place"]
        # Two copies of a study can each give the same name to a different landmark.
        name = f"{name} ({id[-6:]})" if name_key(name) in taken else name
        taken.add(name_key(name))
        landmarks.append(Landmark(name, live[id]["hint"], place and tuple(place), id))
    index = {landmark.id: number for number, landmark in enumerate(landmarks)}

    def links(topic: str) -> Links:
        ends = (about.split() for about, joined in ledger.facts(topic).items() if joined)
        known = (sorted((index[a], index[b])) for a, b in ends if a != b and {a, b} <= index.keys())
        return tuple(sorted((a, b) for a, b in known))

    def parts(stored: list[Any]) -> tuple[Any, ...]:
        """Names as they are, landmarks by index, and None for those that have been removed."""
        return tuple(
            part["name"] if isinstance(part, dict) else index.get(ledger.identities.landmark(part))
            for part in stored
        )

    # Copies of a study that were edited apart can leave curves and measurements that do not fit.
    curves: list[Curve] = []
    sliding: set[int] = set()
    fixed: set[int] = set()
    for value in _in_order(ledger.facts("curve")):
        start, *between, end = parts(value["points"])
        between = [point for point in between if point is not None]
        curve = Curve(value["name"], (start, *between, end), value["traced"])
        whole = None not in curve.ends and len(between) > int(curve.closed)
        if whole and claim_points(curve, sliding, fixed) is None:
            curves.append(curve)
    stored = _in_order(ledger.facts("measurement"))
    measurements = [Measurement(x["name"], x["kind"], parts(x["parts"])) for x in stored]
    fitting = usable((x for x in measurements if None not in x.parts), curves)
    return Template(tuple(landmarks), links("edge"), links("pair"), picture, tuple(curves), fitting)


def _in_order(facts: dict[str, Any]) -> list[dict[str, Any]]:
    return sorted(filter(None, facts.values()), key=lambda value: (value["order"], value["name"]))


def with_ids(template: Template, ledger: Ledger) -> Template:
    """Identify each landmark: by its id if that is stored, else by its name, else as a new one."""
    ours, stored = ledger.facts("landmark"), ledger.everyones_facts("landmark")
    ids = [ledger.identities.landmark(id) for id in template.ids]
    ids = [id if id in stored else "" for id in ids]
    unclaimed = sorted(stored.keys() - ids, key=lambda id: (id in ours, not stored[id]["removed"]))
    named = {(name_key(stored[id]["name"]), stored[id].get("among")): id for id in unclaimed}
    by_name = {name_key(stored[id]["name"]): id for id in unclaimed}
    among, landmarks = _semilandmark_counts(template), []
    for index, (landmark, id) in enumerate(zip(template.landmarks, ids, strict=True)):
        key = name_key(landmark.name)
        if not id and index in among:  # The third of 10 points is not the third of 20.
            id = named.get((key, among[index])) or named.get((key, None), "")
        elif not id:
            id = by_name.get(key, "")
        landmarks.append(replace(landmark, id=id or new_id()))
    return replace(template, landmarks=tuple(landmarks))


def template_facts(template: Template, ledger: Ledger) -> Iterator[Fact]:
    """What turns the stored template into this one, whose landmarks have their ids."""
    template.check()
    ids = template.ids
    landmarks = {id: {**value, "removed": True} for id, value in ledger.facts("landmark").items()}
    for order, landmark in enumerate(template.landmarks):
        landmarks[landmark.id] = {
            "name": _tidied(landmark.name),
            "hint": landmark.hint,
            "place": landmark.place and [float(value) for value in landmark.place],
            "order": order,
            "removed": False,
        }
    for index, among in _semilandmark_counts(template).items():
        landmarks[ids[index]]["among"] = among
    wanted: dict[str, dict[str, Any]] = {"landmark": landmarks}
    for topic, links in (("edge", template.edges), ("pair", template.pairs)):
        joined = (" ".join(sorted((ids[a], ids[b]))) for a, b in links if a != b)
        wanted[topic] = dict.fromkeys(ledger.facts(topic), False) | dict.fromkeys(joined, True)
    wanted["curve"] = dict.fromkeys(ledger.facts("curve"))
    for order, curve in enumerate(template.curves):
        wanted["curve"][name_key(curve.name)] = {
            "name": _tidied(curve.name),
            "points": [ids[point] for point in curve.points],
            "traced": curve.traced,
            "order": order,
        }
    wanted["measurement"] = dict.fromkeys(ledger.facts("measurement"))
    for order, x in enumerate(template.measurements):
        wanted["measurement"][name_key(x.name)] = {
            "name": _tidied(x.name),
            "kind": x.kind,
            "parts": [{"name": _tidied(p)} if isinstance(p, str) else ids[p] for p in x.parts],
            "order": order,
        }
    for topic, values in wanted.items():
        stored = ledger.facts(topic)
        yield from (Fact(topic, k, value) for k, value in values.items() if stored.get(k) != value)


def _semilandmark_counts(template: Template) -> dict[int, int]:
    """For each evenly spaced point, how many its curve has."""
    return {point: len(x.sliding) for x in template.curves if x.traced for point in x.sliding}


def _tidied(name: str) -> str:
    return tidy_name(readable(name))
