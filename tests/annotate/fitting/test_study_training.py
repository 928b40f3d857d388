from dataclasses import replace

import numpy as np
from PIL import Image

import annotate
from annotate.fitting.training import train_study
from annotate.labelling import proposals
from blob_images import draw, drawn_set


def study_of(folder, images, shapes=()):
    (folder / "images").mkdir()
    for number, image in enumerate(images):
        Image.fromarray(image).save(folder / f"images/{number:02}.png")
    study = annotate.create_study(folder / "study", folder / "images")
    rows = [
        f"{i:02}.png,AB,p{v},{x},{y}" for i, s in enumerate(shapes) for v, (x, y) in enumerate(s)
    ]
    if rows:
        (folder / "labels.csv").write_text("\n".join(["image,rater,landmark,x,y", *rows]))
        annotate.import_files(study, [folder / "labels.csv"])
    return study


def test_training_names_the_image_and_the_landmarks_of_a_mistake(tmp_path):
    images, shapes = drawn_set(10)
    shapes[4, [1, 2]] = shapes[4, [2, 1]]
    (note,) = train_study(study_of(tmp_path, images, shapes), fitters=["cascade"]).notes
    assert note.about == ("04.png",)
    assert "'p1', 'p2'" in note


def test_proposals_begin_with_the_templates_picture(tmp_path):
    images, shapes = drawn_set(3)
    study = study_of(tmp_path, images[1:])
    assert not proposals.can_propose(study)
    Image.fromarray(images[0]).save(tmp_path / "reference.png")
    landmarks = (
        annotate.Landmark(f"p{v}", place=tuple(p.tolist())) for v, p in enumerate(shapes[0])
    )
    template = annotate.Template(tuple(landmarks))
    annotate.set_template(study, replace(template, picture=tmp_path / "reference.png"))
    assert proposals.can_propose(study)
    image, truth = draw(50)
    proposal = proposals.propose(proposals.train_proposer(study), image)
    assert np.linalg.norm(proposal.shape - truth, axis=1).mean() < 1
