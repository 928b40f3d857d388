"""Copies of a study and studies set up apart, driven at random beside a simple oracle.

The oracle knows no ids, files or merges. It sees every action wherever it happens, and keeps the
blind work in dictionaries under the true names of raters, images and landmarks.
"""

import random
import shutil
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from aam import TruemarkError
from annotate import (
    ReadOptions,
    Session,
    Template,
    add_images,
    create_study,
    find_conflicts,
    import_files,
    merge_studies,
    open_study,
    rename_rater,
    set_template,
)
from annotate.study import decisions
from annotate.study.edits import new_landmark, rename_landmark
from annotate.study.records import LabellingKey
from small_studies import files_in, write_image

IMAGES = range(3)


def true_name(name):
    """Renaming only ever adds a mark."""
    return name.rstrip("'")


class Site:
    """One folder, with the one rater who labels there."""

    def __init__(self, folder, rater):
        self.folder, self.rater = folder, rater
        self.study, self.session = open_study(folder), None

    def at_work(self):
        if self.session is None and self.study.template.landmarks:
            self.session = Session(self.study, self.rater)
        elif self.session is not None:
            self.session.requeue()
        return self.session


def seeded_ids(seed):
    chance = random.Random(f"ids {seed}")
    return patch("secrets.token_hex", lambda length: chance.randbytes(length).hex())


def set_up(home):
    """Two copies of a study, one set up apart, and two copies of one that has no images."""
    for number in IMAGES:
        write_image(home / f"ours/{number}.png", number, (8, 8))
        write_image(home / f"theirs/photo-{number}.png", number, (8, 8))
    with seeded_ids("at the start"):
        create_study(home / "ann", home / "ours", Template.of("abc"))
        create_study(home / "cy", home / "theirs", Template.of("cba"))
        create_study(home / "di", None, Template.of("bac"))
    shutil.copytree(home / "ann", home / "bob")
    shutil.copytree(home / "di", home / "ed")
    return home


class Lab:
    def __init__(self, home, seed, sites=5):
        self.home, self.chance = home, random.Random(seed)
        self.ids = seeded_ids(seed)
        names = ["ann", *self.chance.sample(["bob", "cy", "di", "ed"], sites - 1)]
        self.sites = [Site(home / name, name) for name in names]
        self.landmarks = list("abc")
        self.namings = set()
        """The files that give new landmarks their true names, by which the oracle knows them."""
        self.blind = {}
        """(rater, image, round): the points by landmark, of finished blind work."""
        self.looked = set()
        self.excluded = {}
        """(rater, image, round): the landmarks taken out, or None for the whole labelling."""
        self.imported = {}
        """(rater, image, round): each site's points, which are rivals."""

    def run(self, steps):
        actions = {
            self.label: 6,
            self.nudge: 2,
            self.undo: 1,
            self.look: 1,
            self.import_file: 2,
            self.add_images: 1,
            self.edit_template: 2,
            self.review: 2,
            self.rename_rater: 1,
            self.restart: 2,
            self.merge: 5,
        }
        self.ids.start()
        try:
            for action in self.chance.choices(list(actions), list(actions.values()), k=steps):
                action(self.chance.choice(self.sites))
            self.bring_together()
            self.check()
        finally:
            for site in self.sites:
                site.study.close()
            self.ids.stop()

    # Actions

    def label(self, site):
        if (session := site.at_work()) and session.task:
            for _ in range(self.chance.choice([1, 9, 9])):
                if session.state[session.current] == 0 and self.is_open(site, session.current):
                    session.place(self.point())
                    self.observe(site)
            if session.state.all():
                task = session.task
                session.finish()
                self.observe(site, task)

    def nudge(self, site):
        if (session := site.at_work()) and session.step_image(-1):
            index = self.chance.randrange(len(site.study.template))
            if self.is_open(site, index):
                session.move(index, self.point())
                self.observe(site)

    def undo(self, site):
        reviewed = any(rater == site.rater for rater, *_ in self.excluded)
        if (session := site.at_work()) and not reviewed and session.undo():
            self.observe(site)

    def look(self, site):
        """Raters visit each other, and see marks there."""
        visitor = self.chance.choice(self.sites).rater
        if site.at_work() and (images := site.study.present_images()):
            image = self.chance.choice(images)
            session = site.session if visitor == site.rater else Session(site.study, visitor)
            session.see_marks(image.id)
            self.looked.add((true_name(visitor), int(image.name[-5])))

    def import_file(self, site):
        """Always under one name, so that two sites' imports collide."""
        image, names = self.chance.choice(IMAGES), site.study.template.names
        name = next((n for n in site.study.images if n.endswith(f"{image}.png")), f"{image}.png")
        points = {landmark: self.point() for landmark in names}
        rows = "".join(f"{name},{landmark},{x},{y}\n" for landmark, (x, y) in points.items())
        (self.home / "file.csv").write_text(f"image,landmark,x,y\n{rows}")
        rivals = self.imported.setdefault(("guest", image, 1), {})
        if site.rater not in rivals:
            try:
                import_files(site.study, self.home / "file.csv", ReadOptions("guest", as_is=True))
                rivals[site.rater] = {true_name(name): xy for name, xy in points.items()}
            except TruemarkError as error:
                assert "has other points" in str(error)

    def add_images(self, site):
        add_images(site.study, site.study.root or self.home / "ours")

    def edit_template(self, site):
        study, template = site.study, site.study.template
        index, kind = self.chance.randrange(len(template)), self.chance.randrange(4)
        if kind == 0:
            added = new_landmark(study)
            set_template(study, replace(template, landmarks=(*template.landmarks, added)))
            self.landmarks.append(f"new {len(self.landmarks)}")
            before = set(site.folder.glob("labels/*"))
            rename_landmark(study, added.name, self.landmarks[-1])
            self.namings |= {path.name for path in set(site.folder.glob("labels/*")) - before}
        elif kind == 1:
            rename_landmark(study, template.names[index], f"{true_name(template.names[index])}'")
        elif kind == 2 and len(template) > 2:
            set_template(study, template.selected(v for v in range(len(template)) if v != index))
        else:
            set_template(study, template.selected(reversed(range(len(template)))))

    def review(self, site):
        for labelling in site.study.labellings():
            key = self.key(site, labelling)
            unspoilt = key in self.blind and key[:2] not in self.looked
            if unspoilt and labelling.kind == "manual" and labelling.finished:
                template = site.study.template
                labelling = labelling.led_by(template.ids)
                points = [self.chance.randrange(len(template))][: self.chance.randrange(2)]
                if key not in self.excluded and labelling.state[points].all():
                    decisions.exclude(site.study, labelling, "simulated", points=points)
                    self.excluded[key] = {true_name(template.names[v]) for v in points} or None
                    return

    def rename_rater(self, site):
        if "guest" in site.study.raters():
            rename_rater(site.study, "guest", "Guest")

    def restart(self, site):
        journal = site.study._store._journal
        if journal and self.chance.random() < 0.5:
            journal._stream.write(b'0badc0de [{"half a li')
            journal.close()
        else:
            site.study.close()
        site.study, site.session = open_study(site.folder), None

    def merge(self, site):
        other = self.chance.choice(self.sites)
        source = other.study if self.chance.random() < 0.5 else other.folder
        if self.chance.random() < 0.4:
            source = shutil.copytree(other.folder, self.home / "half synced")
            files = [path for path in source.glob("labels/*") if path.name not in self.namings]
            self.chance.choice(sorted(files)).unlink()
        before = files_in(site.folder)
        try:
            merge_studies(site.study, source)
        except TruemarkError as error:
            assert "has landmarks that" in str(error)
            assert files_in(site.folder) == before
        shutil.rmtree(self.home / "half synced", ignore_errors=True)

    # The oracle

    def point(self):
        return self.chance.uniform(0, 7), self.chance.uniform(0, 7)

    def key(self, site, labelling):
        image = site.study.images_by_id.get(labelling.image)
        return labelling.rater.lower(), image and int(image.name[-5]), labelling.round

    def is_open(self, site, index):
        """Placing a point again that a reviewer took out would rightly bring it back."""
        taken = self.excluded.get(self.key(site, site.session.labelling)) or ()
        name = true_name(site.study.template.names[index])
        return not site.session.locked[index] and name not in taken

    def observe(self, site, task=None):
        """Take down what the rater has just made, as their own screen had it."""
        image, round, kind = task or site.session.task
        work = site.study.labelling_at(LabellingKey.of(image, site.rater, round, kind))
        if work is None or kind != "manual" or (key := self.key(site, work))[:2] in self.looked:
            return
        if work.finished:
            self.blind[key] = points_of(site.study, work)
        else:
            self.blind.pop(key, None)

    def bring_together(self):
        for site in self.sites:
            for id, value in site.study._store.ledger.facts("landmark").items():
                back = replace(
                    site.study.template.landmarks[0], id=id, name=true_name(value["name"])
                )
                others = [x for x in site.study.template.landmarks if x.id != id]
                if value["removed"] or value["name"] != back.name:
                    set_template(site.study, Template((*others, back)))
            set_template(site.study, Template.of(self.landmarks))
        hub, *others = self.chance.sample(self.sites, len(self.sites))
        merge_studies(hub.study, [site.study for site in others])
        for site in others:
            merge_studies(site.study, hub.study)

    def check(self):
        self.restart(self.chance.choice(self.sites))
        studies = [site.study for site in self.sites]
        found = list(map(self.everything, self.sites))
        assert all(work == found[0] for work in found)
        assert all(len(study.images) == len(IMAGES) for study in studies)
        assert all(sorted(s.template.names) == sorted(self.landmarks) for s in studies)

        manual = {key[:3]: versions for key, versions in found[0].items() if key[3] == "manual"}
        for key, rivals in self.imported.items():
            assert unordered(manual.pop(key, [])) == unordered(rivals.values())
        for key, taken in self.excluded.items():
            versions = manual.pop(key, None)
            if taken is None:
                assert versions is None
            else:
                assert all(taken.isdisjoint(points) for points in versions)
                latest = {name: xy for name, xy in self.blind[key].items() if name not in taken}
                assert latest in versions
        expected = {key: [points] for key, points in self.blind.items() if key not in self.excluded}
        assert manual == expected

        site, other = self.chance.sample(self.sites, 2)
        before = files_in(site.folder)
        merge_studies(site.study, other.study)
        assert files_in(site.folder) == before

    def everything(self, site):
        """Each finished labelling that counts, followed by its rivals."""
        study = site.study
        rivals = {conflict.versions[0].key: conflict.versions for conflict in find_conflicts(study)}
        return {
            (*self.key(site, x), x.kind): [
                points_of(study, version)
                for version in (x, *(r for r in rivals.get(x.key, ()) if r.id != x.id))
            ]
            for x in study.labellings()
            if x.finished
        }


def points_of(study, labelling):
    names = study.facts("landmark")
    return {
        true_name(names[id]["name"]): tuple(xy.tolist())
        for id, xy in zip(labelling.landmarks, labelling.points, strict=True)
        if np.isfinite(xy).all()
    }


def unordered(versions):
    return sorted(sorted(points.items()) for points in versions)
