import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from made import UBIQUITIN

import rsaframe
from rsaframe import InputError
from rsaframe.alphabet import AMINO_ACIDS
from rsaframe.testing import toy_chains

HERE = Path(__file__).parent


@pytest.fixture
def saved(tmp_path):
    rsaframe.train(toy_chains(), task="rsa2", encoder="blosum").save(tmp_path / "m.model")
    return tmp_path / "m.model"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    content = io.BytesIO()
    np.save(content, change(np.load(io.BytesIO(members[name]))))
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in (members | {name: content.getvalue()}).items():
            archive.writestr(member, data)


def with_manifest(path, **changes):
    rewrite(
        path, "manifest.npy", lambda old: np.frombuffer(json.dumps(json.loads(old.tobytes()) | changes).encode(), "u1")
    )


def test_another_process_predicts_the_same_without_the_files_it_was_trained_with(cli, tmp_path):
    matrix = tmp_path / "pairs.txt"
    matrix.write_text(
        " ".join(AMINO_ACIDS) + "".join(f"\n{a}" + f" {1 + k / 20}" * 20 for k, a in enumerate(AMINO_ACIDS))
    )
    model = rsaframe.train(toy_chains(), encoder="blosum", balancer="smote", descriptor={"matrix": matrix})
    model.save(tmp_path / "m.model")
    matrix.unlink()
    rows = [
        line.split("\t")
        for line in cli("predict", "input=-", "model=m.model", stdin=f">u\n{UBIQUITIN}").stdout.splitlines()
    ]
    (expected,) = model.predict(UBIQUITIN)
    assert rows[0] == ["id", "position", "residue", "state", "p_buried", "p_intermediate", "p_exposed"]
    assert [(row[3], float(row[6])) for row in rows[1:]] == list(
        zip(expected["state"], expected["p_exposed"], strict=True)
    )


@pytest.mark.parametrize("kept", [0, 0.5, 0.999])
def test_a_truncated_file_is_refused(saved, kept):
    saved.write_bytes(saved.read_bytes()[: int(kept * saved.stat().st_size)])
    with pytest.raises(InputError, match="cut short"):
        rsaframe.load(saved)


def test_a_newer_format_is_refused(saved):
    with_manifest(saved, format=2)
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        rsaframe.load(saved)


def test_a_missing_plugin_is_named_by_its_package(saved):
    with_manifest(
        saved, encoder={"name": "fancy", "package": "fancy-encoders", "version": "2.1", "options": {}, "state": {}}
    )
    with pytest.raises(InputError, match=r"encoder=fancy from fancy-encoders 2\.1"):
        rsaframe.load(saved)


def test_pickled_objects_are_never_loaded(saved):
    rewrite(saved, "biases.npy", lambda old: old.astype(object))
    with pytest.raises(InputError, match="not an rsaframe model"):
        rsaframe.load(saved)


@pytest.mark.parametrize("name", ["rsa3", "rsa", "domain"])
def test_format_1_files_predict_as_they_did(name):
    """These files were written by the first release. They must never be regenerated."""
    expected = json.loads((HERE / "format1/expected.json").read_text())[name]
    (table,) = rsaframe.load(HERE / f"format1/{name}.model").predict(UBIQUITIN)
    for column, values in expected.items():
        assert list(table[column]) == pytest.approx(values, abs=2e-3)
