"""What runs in the peers' own interpreter: JOB IN.npz OUT.npz. It imports nothing of Truemark."""

import sys
import time
from pathlib import Path

import numpy as np


def boxes(starts):
    import dlib

    corners = np.concatenate([starts.min(1), starts.max(1)], 1).round().astype(int)
    return [dlib.rectangle(*box) for box in corners.tolist()]


def train_dlib(images, shapes, starts, predictor):
    """starts: (I, S, V, 2), of which dlib sees the bounding boxes."""
    import dlib

    options = dlib.shape_predictor_training_options()
    options.cascade_depth, options.num_trees_per_cascade_level, options.tree_depth = 15, 200, 3
    options.nu, options.feature_pool_size = 0.1, 800
    options.oversampling_amount, options.num_threads = 1, 0
    objects = []
    for shape, own in zip(shapes.round().astype(int).tolist(), starts, strict=True):
        parts = [dlib.point(x, y) for x, y in shape]
        objects.append([dlib.full_object_detection(box, parts) for box in boxes(own)])
    began = time.process_time()
    trained = dlib.train_shape_predictor(list(images), objects, options)
    seconds = time.process_time() - began
    trained.save(str(predictor))
    return {"seconds": seconds}


def fit_dlib(images, which, starts, predictor):
    """Only the predictor's own call is timed, not the making of boxes or the reading of points."""
    import dlib

    predict = dlib.shape_predictor(str(predictor))
    shapes, seconds = [], []
    for image, box in zip(which, boxes(starts), strict=True):
        pixels = images[image]
        began = time.perf_counter()
        found = predict(pixels, box)
        seconds.append(time.perf_counter() - began)
        shapes.append([(point.x, point.y) for point in found.parts()])
    return {"shapes": np.array(shapes, float), "seconds": seconds}


def whole_job_dlib(images, shapes, test_images, folder, oversampling):
    """A detector, and a predictor on its boxes, as ml-morph has them. Both are kept in `folder`."""
    import dlib

    kept = Path(str(folder), "detector.svm"), Path(str(folder), "predictor.dat")
    if not all(path.exists() for path in kept):
        half = np.ptp(shapes, axis=1).mean(0) / 2
        middles = (shapes.min(1) + shapes.max(1)) / 2
        frames = boxes(np.stack([middles - half, middles + half], 1))
        options = dlib.simple_object_detector_training_options()
        options.C, options.num_threads = 5, 1
        detector = dlib.train_simple_object_detector(list(images), [[b] for b in frames], options)
        detector.save(str(kept[0]))
        # The predictor learns from the detector's own boxes, each shaken a little.
        found = [
            (detector(image, 0) or [frame])[0] for image, frame in zip(images, frames, strict=True)
        ]
        middles = np.array([(box.center().x, box.center().y) for box in found])
        half = np.array([(box.width(), box.height()) for box in found])[:, None] / 2
        random = np.random.default_rng(0)
        size = half * random.uniform(0.92, 1.08, (len(shapes), int(oversampling), 1))
        middles = middles[:, None] + half * random.uniform(-0.08, 0.08, size.shape)
        train_dlib(images, shapes, np.stack([middles - size, middles + size], 2), kept[1])
    detect, predict = dlib.simple_object_detector(str(kept[0])), dlib.shape_predictor(str(kept[1]))
    found, seconds = np.full((len(test_images), *shapes.shape[1:]), np.nan), []
    for pixels, shape in zip(test_images, found, strict=True):
        began = time.process_time()
        detections = detect(pixels, 0)
        parts = predict(pixels, detections[0]).parts() if detections else None
        seconds.append(time.process_time() - began)
        if parts:
            shape[:] = [(point.x, point.y) for point in parts]
    return {"shapes": found, "seconds": seconds}


def whole_job_sleap(paths, shapes, test_paths, minutes):
    """sleap-nn's single-instance U-Net at half size, trained for as many minutes of CPU time."""
    import lightning
    import sleap_io
    from PIL import Image
    from sleap_nn.legacy_predict import run_inference
    from sleap_nn.train import train

    # One video needs one size, so smaller frames are padded at the right and the bottom.
    images = [Image.open(path).convert("L") for path in (*paths, *test_paths)]
    width, height = np.max([image.size for image in images], 0).tolist()
    files = [str(Path(f"{number:04}.png").resolve()) for number in range(len(images))]
    for image, file in zip(images, files, strict=True):
        image.crop((0, 0, width, height)).save(file)
    video, test_video = map(
        sleap_io.Video.from_filename, (files[: len(paths)], files[len(paths) :])
    )
    skeleton = sleap_io.Skeleton(list(map(str, range(shapes.shape[1]))))
    frames = [
        sleap_io.LabeledFrame(video, number, [sleap_io.Instance.from_numpy(shape, skeleton)])
        for number, shape in enumerate(shapes)
    ]
    sleap_io.Labels(frames).save("train.slp")

    # The trainer's own limit is by the clock, which other programs can starve.
    class Budget(lightning.Callback):
        def on_train_start(self, *_):
            self.end = time.process_time() + 60 * float(minutes)

        def on_train_batch_end(self, trainer, *_):
            self.steps = trainer.global_step
            trainer.should_stop |= time.process_time() > self.end

    budget, make_trainer = Budget(), lightning.Trainer
    lightning.Trainer = lambda callbacks, **rest: make_trainer(
        callbacks=[*callbacks, budget], **rest
    )
    train(
        ["train.slp"],
        data_pipeline_fw="torch_dataset_cache_img_memory",
        scale=0.5,
        geometry_aug="rotation",
        backbone_config={
            "unet": {"filters": 16, "filters_rate": 1.5, "max_stride": 32, "output_stride": 4}
        },
        head_configs={"single_instance": {"confmaps": {"sigma": 1.5, "output_stride": 4}}},
        batch_size=2,
        min_train_steps_per_epoch=1,
        train_steps_per_epoch=100,
        max_epochs=10_000,
        trainer_accelerator="cpu",
        enable_progress_bar=False,
        save_ckpt=True,
        ckpt_dir=".",
        run_name="model",
    )
    found = np.full((len(test_paths), *shapes.shape[1:]), np.nan)
    answers = run_inference(
        input_video=test_video, model_paths=["model"], peak_threshold=0.0, device="cpu"
    )
    for frame in answers:
        if frame.instances:
            found[frame.frame_idx] = frame.instances[0].numpy()
    return {"shapes": found, "steps": budget.steps}


def menpo_image(pixels, shape):
    from menpo.image import Image
    from menpo.shape import PointCloud

    image = Image(pixels[None] / 255)
    image.landmarks["shape"] = PointCloud(shape[:, ::-1])
    return image


def iterate_menpofit(images, shapes, starts, pixels, shape_modes, appearance_modes):
    """The seconds of one iteration, as the difference between 21 and 1, from each start."""
    from menpo.shape import PointCloud
    from menpofit import aam

    labelled = list(map(menpo_image, images, shapes))

    def built(diagonal):
        model = aam.HolisticAAM(labelled, group="shape", diagonal=diagonal, scales=(1,))
        return model, model.appearance_models[0].n_features

    diagonal = 150.0
    for _ in range(3):
        model, count = built(diagonal)
        diagonal *= np.sqrt(pixels / count)
    (algorithm,) = aam.LucasKanadeAAMFitter(
        model,
        aam.SimultaneousInverseCompositional,
        n_shape=int(shape_modes),
        n_appearance=int(appearance_modes),
    ).algorithms
    algorithm.eps, seconds = -1, []
    for image, start in zip(labelled, starts, strict=False):
        taken = []
        for iterations in (1, 21):
            began = time.perf_counter()
            result = algorithm.run(image, PointCloud(start[:, ::-1]), max_iters=iterations)
            taken.append(time.perf_counter() - began)
            assert result.n_iters == iterations
        seconds.append((taken[1] - taken[0]) / 20)
    return {"pixels": count, "seconds": seconds}


def fit_menpofit(
    images, shapes, test_images, which, starts, algorithm, scales, n_shape, n_appearance
):
    """A holistic grey model with these numbers of modes at each scale, and 20 iterations in all."""
    from menpo.image import Image
    from menpo.shape import PointCloud
    from menpofit import aam

    labelled = list(map(menpo_image, images, shapes))
    model = aam.HolisticAAM(labelled, group="shape", diagonal=150, scales=scales.tolist())
    step = getattr(aam, f"{algorithm}InverseCompositional")
    fitter = aam.LucasKanadeAAMFitter(
        model, step, n_shape=n_shape.tolist(), n_appearance=n_appearance.tolist()
    )
    found, seconds = [], []
    for image, start in zip(which, starts, strict=True):
        pixels, points = Image(test_images[image][None] / 255), PointCloud(start[:, ::-1])
        began = time.perf_counter()
        found.append(fitter.fit_from_shape(pixels, points, max_iters=20).final_shape.points)
        seconds.append(time.perf_counter() - began)
    return {"shapes": np.array(found)[..., ::-1], "seconds": seconds}


if __name__ == "__main__":
    job, given, answer = sys.argv[1:]
    np.savez(answer, **globals()[job](**np.load(given)))
