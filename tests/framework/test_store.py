import io
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import predbench
from commands import values
from predbench.store.rows import Row, Rows
from predbench.store.shards import Writer, read

# A run in each format, and its export. They used a plugin that is installed nowhere.
STORED = Path(__file__).parent / "data" / "format-1"


@pytest.mark.slow
@pytest.mark.parametrize("stored", [STORED, STORED.with_name("format-2")], ids=lambda x: x.name)
def test_a_stored_run_still_opens_whole(cli, stored):
    assert cli("export", stored).stdout == stored.with_suffix(".csv").read_text(encoding="utf-8")
    shutil.copytree(stored, "copy")
    assert "unsteady" in cli("leaderboard", "copy").stdout
    cli("report", "copy")
    assert Path("copy/figures/sparse-risk.pdf").exists()


@pytest.mark.slow
def test_provenance(study):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", *identity, "commit", "-qm", "Start", "--allow-empty"], check=True)
    predbench.run(study(), methods="bcv", out="out", report=False)
    manifest = json.loads(Path("out/run.json").read_text(), parse_constant=pytest.fail)
    (run,), view = manifest["runs"], manifest["scenarios"]["study"]["view"]
    assert manifest["predbench_format"] == 2
    assert (
        run["git_commit"]
        == subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    )
    assert run["libraries"]["numpy"] == np.__version__
    assert (view["seed"], view["text"]) == (1, Path("study.toml").read_text())
    assert manifest["scenarios"]["study"]["methods"]["bcv"]["origin"].startswith("predbench 0.")


@pytest.mark.slow
def test_a_folder_that_is_not_a_run_is_left_alone(cli, study, write):
    for name, text in (("thesis/chapter.tex", "words"), ("other/run.json", '{"mine": 1}')):
        write(name, text)
        folder = Path(name).parent
        assert str(folder) in cli("run", study(), "--out", folder, code=2).stderr
        assert [(each.name, each.read_text()) for each in folder.iterdir()] == [
            (Path(name).name, text)
        ]
        cli("report", folder, code=2)
    cli("run", study(), "--out", "study.toml", code=2)
    assert "no such folder" in cli("leaderboard", "absent", code=2).stderr


def test_a_newer_format_and_a_damaged_file_are_named():
    shutil.copytree(STORED, "copy")
    shard = next(Path("copy").glob("rows/*/*.parquet"))
    shard.write_bytes(shard.read_bytes()[:-20])
    with pytest.raises(predbench.InputError, match=f"{shard.name}: damaged"):
        predbench.load("copy")
    Path("copy/run.json").write_text('{"predbench_format": 3, "scenarios": {}}')
    with pytest.raises(predbench.InputError, match="needs a newer predbench"):
        predbench.load("copy")


def test_many_flushes_leave_few_files_and_rows_in_order():
    writer = Writer(lambda: None)
    for i in range(200):
        metrics = ["a"] if i < 90 else ["a", "b"]
        row = Row(0, i, 0, f"m{i}", 0, [i] * len(metrics))
        writer.add(Path("rows"), ["block"], metrics, Rows.of([row], len(metrics)))
        writer.flush()
    assert len(list(Path("rows").iterdir())) <= 2 * 16
    pieces = list(read(Path("rows")))
    assert [value for piece in pieces for value in piece["value:a"]] == list(range(200))
    assert [x["message"].texts[code] for x in pieces for code in x["message"].codes] == [
        f"m{i}" for i in range(200)
    ]


@pytest.mark.slow
def test_exports_keep_every_bit(cli, study):
    table = predbench.run(
        study(), "sparse-misjudged", methods=["mle", "loocv", "sus"], out="out", report=False
    ).table
    assert np.isinf(table.value).any()
    exported = pd.read_csv(io.StringIO(cli("export", "out").stdout), converters={"value": float})
    assert list(exported.columns) == list(table.columns)
    np.testing.assert_array_equal(exported.value, table.value)
    cli("export", "out", "--parquet", "rows.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("rows.parquet"), table)


@pytest.mark.slow
@pytest.mark.parametrize("old", [True, False], ids=["format 1", "today's"])
def test_no_flipped_bit_goes_unnoticed(study, old):
    if old:
        shutil.copytree(STORED, "out")
    else:
        predbench.run(study(replications=3), methods="mle", out="out", report=False)
    shard = min(Path("out").glob("rows/*/*.parquet"))
    sound = shard.read_bytes()

    def loaded():
        cases = next(iter(predbench.load("out").scenarios.values())).cases
        return [(x.status.tobytes(), [each.tobytes() for each in x.values.values()]) for x in cases]

    expected = loaded()
    noticed = 0
    for bit in range(0, 8 * len(sound), 41):
        damaged = bytearray(sound)
        damaged[bit // 8] ^= 1 << bit % 8
        shard.write_bytes(damaged)
        try:
            assert loaded() == expected, bit
        except predbench.InputError as error:
            assert f"{shard.name}: damaged" in str(error)
            noticed += 1
    assert noticed > 100


@pytest.mark.slow
@pytest.mark.parametrize("key", ["runs", "scenarios"])
@pytest.mark.parametrize("old", [True, False], ids=["format 1", "today's"])
def test_a_manifest_that_lacks_a_part(cli, study, key, old):
    shutil.copytree(STORED if old else STORED.with_name("format-2"), "out")
    manifest = json.loads(Path("out/run.json").read_text())
    del manifest[key]
    Path("out/run.json").write_text(json.dumps(manifest))
    for words in (["report", "out"], ["run", study(), "--out", "out"]):
        assert (
            f"run.json: damaged: Object missing required field `{key}`"
            in cli(*words, code=2).stderr
        )


@pytest.mark.slow
def test_an_older_manifest_never_shows_anothers_rows(run, study):
    run(study(), methods="mle")
    older = Path("out/run.json").read_bytes()
    run(study(), methods="bayes")
    Path("out/run.json").write_bytes(older)
    assert run(study(), methods="schedule") == 40
    table = predbench.load("out").table
    assert set(table.method) == {"mle", "schedule"}
    assert values(predbench.load("out")) == values(
        predbench.run(study(), methods=["mle", "schedule"])
    )


@pytest.mark.slow
@pytest.mark.parametrize("method", ["mle", "bayes"])
def test_a_run_of_format_1_can_be_resumed(run, write, method):
    """Its own method, `unsteady`, cannot be run again, so its rows must stay."""
    shutil.copytree(STORED, "out")
    before = predbench.load("out")
    run(write("linear.toml", before.scenarios["linear"].text), methods=method, replications=10)
    after = predbench.load("out")
    assert json.loads(Path("out/run.json").read_text())["predbench_format"] == 2
    assert values(after, ["unsteady", "sus"]) == values(before, ["unsteady", "sus"])
    assert values(before).keys() < values(after).keys()
    assert after.scenarios["linear"].cases[0].of("mle", "kl_risk")[:6] == pytest.approx(
        before.scenarios["linear"].cases[0].of("mle", "kl_risk")
    )
    assert run("linear.toml", methods=method, replications=10) == 0
    assert values(predbench.load("out")) == values(after)
