import pytest

from glyphlab import evaluate
from glyphlab.evaluation.pairing import match

from .test_files import PRED, TARGET, save


def paired(preds, targets):
    return match({name: name for name in targets.split()}, {name: name for name in sorted(preds.split())}, "prediction")


@pytest.mark.parametrize(
    ("preds", "targets"),
    [
        ("b.PNG A.tif", "B.gif a.nii.gz"),
        ("pred_10.png pred_2.png", "010_mask.png 002_mask.png"),
        ("02_manual2.gif 01_manual2.gif", "02_manual1.gif 01_manual1.gif"),
        ("11-5_fused.png 11_fused.png", "11-5_label_viz.png 11_label_viz.png"),
        ("y/1.png x/1.png", "y/1.png x/1.png"),
        ("pred.nii.gz", "ref.nii.gz"),
        ("prediction.nrrd", "case7.nrrd"),
        ("run/2.png run/1.png", "a/2.png b/1.png"),
        ("c2/pred.png c1/pred.png", "c2/gt.png c1/gt.png"),
        ("ulm_2_leftImg8bit.png bonn_1_leftImg8bit.png", "ulm/ulm_2_gtFine_ids.png bonn/bonn_1_gtFine_ids.png"),
        ("cafe\u0301.png a.jpg.png", "caf\u00e9.png a.png"),
    ],
)
def test_pairs_by_name(preds, targets):
    assert paired(preds, targets) == preds.split()


@pytest.mark.parametrize(
    ("preds", "targets", "words"),
    [
        ("1.png 2.png", "1.png 2.png 3.png", "no prediction: 3.png"),
        ("1_pred.png", "1.png 2.png", "no prediction: 2.png"),
        ("1.png 2.png", "1.png", "no target: 2.png"),
        ("1.png 1.tif 2.png", "1.png 2.png", "Doubled predictions: 1.png, 1.tif"),
        ("a.png b.png", "c.png d.png", "no prediction: c.png, d.png"),
        ("a.png", "b.png", "no prediction: b.png"),
        ("c1_s1.png c1_s2.png", "c1_s1.png c2_s1.png", "no prediction: c2_s1.png"),
        ("c1_s1.png c1_s2.png", "c2_s1.png c2_s2.png", "no prediction: c2_s1.png"),
    ],
)
def test_never_guesses_or_drops(preds, targets, words):
    with pytest.raises(ValueError, match=words):
        paired(preds, targets)


def test_folders_globs_clutter_and_damage(tmp_path):
    folder = tmp_path / "set [1]"
    for number in range(3):
        save(folder / f"p/sub/{number}.png", PRED), save(folder / f"t/{number}.png", TARGET)
    for clutter in ("p/.hidden.png", "p/.git/9.png", "p/__MACOSX/0.png", "t/notes.txt", "t/Thumbs.db"):
        (folder / clutter).parent.mkdir(exist_ok=True)
        (folder / clutter).write_text("x")
    assert (
        len(evaluate(folder / "p", folder / "t").cases)
        == len(evaluate(tmp_path / "*/p/**/*.png", tmp_path / "*/t").cases)
        == 3
    )
    (folder / "p/sub/0.png").write_bytes((folder / "p/sub/0.png").read_bytes()[:50])
    (folder / "t/2.png").write_bytes(b"")
    with pytest.raises(ValueError, match=r"0.png cannot be read.*\n.*2.png cannot be read"):
        evaluate(folder / "p", folder / "t")


@pytest.mark.parametrize("name", ["2.webp", "2.npz", "2.mha", "1.2.dcm", "IM0002"])
def test_a_file_that_may_be_a_mask_is_never_left_out(tmp_path, name):
    for side, mask in (("p", PRED), ("t", TARGET)):
        save(tmp_path / side / "1.png", mask)
        (tmp_path / side / name).write_text("x")
    with pytest.raises(ValueError, match=f"not read: .*{name}.*glob"):
        evaluate(tmp_path / "p", tmp_path / "t")
    assert len(evaluate(tmp_path / "p/*.png", tmp_path / "t/*.png").cases) == 1


def test_what_a_model_writes_beside_its_masks_is_passed_over_and_named(tmp_path):
    save(tmp_path / "p/1.png", PRED), save(tmp_path / "t/1.png", TARGET)
    for name in ("1.npz", "1.pkl", "plans.json"):
        (tmp_path / "p" / name).write_text("x")
    assert "plans.json" in str(evaluate(tmp_path / "p", tmp_path / "t"))
