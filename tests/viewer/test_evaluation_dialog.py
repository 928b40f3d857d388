import pandas as pd


def test_the_fit_panel_evaluates_the_ticked_fitters_and_saves_the_plots(user, wings, tmp_path):
    panel = user.open(wings, "Fit")
    user.push(panel.evaluate)
    dialog = panel.evaluation
    for name, box in dialog.fitters.items():
        box.value = name == "regulated"
    dialog.start.value, dialog.folds.value, dialog.subjects.value = "true-pose", 2, "wing"
    user.push(dialog.run)
    assert "Too few images or subjects" in user.message
    assert dialog.summary.value == user.message

    dialog.subjects.value = r"wing-(\d)"
    user.push(dialog.run)
    assert dialog.summary.value.startswith("2-fold test on 30 images of 4 subjects")
    assert dialog.plots.count() == 3
    dialog.save(tmp_path / "plots")
    user.wait()
    fits = pd.read_csv(tmp_path / "plots" / "evaluation-fits.csv")
    cell = dialog.table.model()
    assert cell.index(0, 0).data() == "regulated"
    assert cell.index(0, 2).data().startswith(f"{fits.mahalanobis.mean():.2f}")


def test_closing_the_window_cancels_the_evaluation(user, wings):
    panel = user.open(wings, "Fit")
    user.push(panel.evaluate)
    panel.evaluation.run.native.click()
    panel.evaluation.close()
    user.wait()
    assert panel.evaluation.found is None


def test_the_window_goes_with_its_study(user, wings, tmp_path):
    panel = user.open(wings, "Fit")
    user.push(panel.evaluate)
    closed = []
    panel.evaluation.finished.connect(closed.append)
    user.open(wings, "Fit")
    assert closed
    user.workspace.open(tmp_path / "nowhere")
    user.wait()
    assert "nowhere" in user.message
